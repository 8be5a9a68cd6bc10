"""How words are spelt in a model's units: by the user, its dictionary, its graph, or a guess."""

import re
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from tagstream.decode import WordGraph
from tagstream.errors import TagstreamError
from tagstream.pipeline.part import Part
from tagstream_plugins.tasks.speech.guessing import WORD, shipped_guesser
from tagstream_plugins.tasks.speech.labeller import SpokenWords
from tagstream_plugins.tasks.speech.spoken import spoken_words, without_accents

Ways = list[list[int]]
MAX_WAYS = 32
HISSING, VOICELESS = {"S", "Z", "SH", "ZH", "CH", "JH"}, {"P", "T", "K", "F", "TH"}
_CAPITALS = re.compile(r"\b[A-Z]{2,6}(?=s?\b)")
_NO_ONSET = re.compile("[^aeiousy][^aeiouyhlrw'][aeiouy]")  # as in "hvac" and "xbox"
_SILENT = re.compile("[ao]lm|[fs]ten")
SHORT = 4  # an unknown word of up to this many letters may be an acronym, in any case


class Lexicon:
    """With `guessing`, a word that nothing spells is guessed, and noted in `guesses`."""

    def __init__(
        self,
        graph: Part,
        labeller: Part,
        supplied: Iterable[str] | None = None,
        guessing: bool = False,
    ) -> None:
        if not isinstance(graph, WordGraph) or not isinstance(labeller, SpokenWords):
            raise TagstreamError("This model has no word graph, so its words cannot be changed.")
        self.graph, self.labeller, self.phones = graph, labeller, labeller.config.phones
        self.columns = {phone: column for column, phone in enumerate(self.phones)}
        self.supplied: dict[str, Ways] = {}
        self.found: dict[str, Ways] = {}
        self.guessing = False
        self.guesses: dict[str, list[str]] = {}
        self.capitals: set[str] = set()  # the words that `split` has seen in capitals
        for number, line in enumerate(supplied or (), 1):
            if line.strip():
                self._supply(line, number)
        self.guessing = guessing and bool(self.phones)  # not before: a mistyped phone is no word

    def _supply(self, line: str, number: int) -> None:
        written, _, sound = line.partition("=") if "=" in line else line.strip().partition(" ")
        phones = [phone.rstrip("012") for phone in sound.split()]
        if all(phone in self.columns for phone in phones):
            ways = [[self.columns[phone] for phone in phones]]
        else:
            ways = self.join(self.split(sound))
        words = self.split(re.sub(r"\(\d+\)$", "", written.strip()))
        if len(words) != 1 or not ways or not ways[0]:
            raise TagstreamError(
                f"Line {number} of the pronunciations, {line.strip()[:80]!r}, must be one word, "
                f"'=', and then known words or these phones: {' '.join(self.phones[1:]) or 'none'}."
            )
        self.supplied.setdefault(words[0], []).extend(ways)

    def split(self, text: str) -> list[str]:
        """A model without a dictionary may know its words in any spelling or script."""
        if not self.phones:
            for words in ([text.strip()], text.split()):
                if all(word.casefold() in self._graph_words for word in words):
                    return [word.casefold() for word in words]
        if " " not in text or not text.isupper():
            self.capitals.update(word.lower() for word in _CAPITALS.findall(text))
        return spoken_words(text)

    def ways(self, word: str) -> Ways:
        """Each pronunciation of a word, the usual one first; none if it is unknown."""
        if word in self.supplied:
            return self.supplied[word]
        if word not in self.found:
            self.found[word] = self._look_up(word) or self._look_up(without_accents(word))
        known = self.found[word] or self._inflected(word)
        if not self.guessing:
            return known
        if known and word not in self.capitals:
            return known + [way for way in self._as_spelt(word) if way not in known]
        if word not in self.guesses:
            self.guesses[word] = self._guess(without_accents(word), bool(known))
        return known + [way for way in map(self._columns, self.guesses[word]) if way not in known]

    def _as_spelt(self, word: str) -> Ways:
        """Many say a letter that the dictionary leaves silent, as in "almond" and "often"."""
        guesses = shipped_guesser().guess(word) if _SILENT.search(word) else []
        return [way for way in map(self._columns, guesses) if min(way) >= 0]

    def _guess(self, word: str, is_known: bool) -> list[str]:
        """From its letters, from two words that it joins, and letter by letter."""
        if not WORD.fullmatch(word):
            return []
        dictionary, guess = self.labeller.dictionary, shipped_guesser().guess
        ways = [] if is_known else guess(word)
        cuts = range(2 if word.startswith("un") else 3, len(word) - 2)
        joins = [
            (word[:at], word[at:]) for at in sorted(cuts, key=lambda at: abs(2 * at - len(word)))
        ]
        joined = [parts for parts in joins if all(part in dictionary for part in parts)]
        if joined and not is_known:
            ways.append(" ".join(dictionary[part].split(",")[0] for part in joined[0]))
        if word.isalpha() and (word in self.capitals or len(word) <= SHORT):
            ways.append(" ".join(map(self._letter, word)))
        if _NO_ONSET.match(word) and not is_known:
            ways += [f"{self._letter(word[0])} {way}" for way in guess(word[1:])[:1]]
        return [way for way in dict.fromkeys(ways) if min(self._columns(way), default=-1) >= 0]

    def _letter(self, letter: str) -> str:
        return "EY" if letter == "a" else self.labeller.dictionary.get(letter, "?").split(",")[0]

    def _columns(self, phones: str) -> list[int]:
        return [self.columns.get(phone, -1) for phone in phones.split()]

    def _look_up(self, word: str) -> Ways:
        entry = self.labeller.dictionary.get(word)
        if entry is None:
            return self._graph_words.get(word, [])
        return [self._columns(way) for way in entry.split(",")]

    @cached_property
    def _graph_words(self) -> dict[str, Ways]:
        return {word.casefold(): ways for word, ways in self.graph.spellings().items()}

    def _inflected(self, word: str) -> Ways:
        """A possessive, from its stem."""
        if word.partition("'")[2] != "s" or not {"IH", "S", "Z"} <= self.columns.keys():
            return []
        names, ways = dict(enumerate(self.phones)), []
        for way in self.ways(word[:-2]):
            last = names.get(way[-1])
            ending = ["IH", "Z"] if last in HISSING else ["S"] if last in VOICELESS else ["Z"]
            ways.append(way + [self.columns[phone] for phone in ending])
        return ways

    def join(self, words: Sequence[str]) -> Ways:
        """Ways to say words in a row. Those with the fewest unusual pronunciations are kept."""
        chosen: list[tuple[int, tuple[list[int], ...]]] = [(0, ())]
        for word in words:
            ways = self.ways(word)
            chosen = [
                (n + (k > 0), (*said, way)) for n, said in chosen for k, way in enumerate(ways)
            ]
            if len(chosen) > MAX_WAYS:
                chosen = sorted(chosen, key=lambda choice: choice[0])[:MAX_WAYS]
        return [list(chain.from_iterable(said)) for _, said in chosen]

    def missing(self, words: Iterable[str]) -> str:
        """A sentence that names the words without a pronunciation, or "" if there are none."""
        words = [word for word in dict.fromkeys(words) if not self.ways(word)]
        if not words:
            return ""
        named = ", ".join(repr(word[:40]) for word in words[:20])
        more = f" and {len(words) - 20} more" if words[20:] else ""
        example = "'zigbee = zig bee' or 'zigbee = Z IH G B IY'" if self.phones else "'new = known'"
        return f"No pronunciation for {named}{more}. Give pronunciations, as lines like {example}."


def show(guesses: dict[str, list[str]]) -> None:
    """As lines that a user can correct and give back as pronunciations."""
    for word, ways in guesses.items():
        for way in ways:
            warnings.warn(f"Guessed: {word} = {way}", stacklevel=1)
