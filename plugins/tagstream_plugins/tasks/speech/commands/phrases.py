"""A list of phrases is the simplest grammar."""

import re
from collections.abc import Sequence

from tagstream.errors import TagstreamError
from tagstream_plugins.tasks.speech.commands.grammar import Command, Grammar
from tagstream_plugins.tasks.speech.lexicon import Lexicon

MAX_PHRASES, MAX_WORDS = 50_000, 40
_TEMPLATE = re.compile(r"\{.*\}|\[.*\]|<.*>|\(.*[|;].*\)")


def read_phrases(phrases: Sequence[str], lexicon: Lexicon, tag: str | None = None) -> Grammar:
    """Each gives a label as it is written, tagged "word" or "phrase" unless `tag` is given."""
    if len(phrases) > MAX_PHRASES:
        raise TagstreamError(f"There may be up to {MAX_PHRASES:,} phrases, not {len(phrases):,}.")
    said: dict[tuple[str, ...], str] = {}
    for number, line in enumerate(phrases, 1):
        if phrase := " ".join(line.split()):
            said.setdefault(_words_of(phrase, number, lexicon), phrase)
    if not said:
        raise TagstreamError(f"The list of {'wake words' if tag else 'phrases'} is empty.")
    grammar, starts = Grammar(lexicon.split), []
    for words, phrase in said.items():
        command = Command(tag or ("phrase" if " " in phrase else "word"), phrase)
        starts.append(grammar.words(words, grammar.ending(command)))
    grammar.start = grammar.any_of(starts)
    return grammar


def _words_of(phrase: str, number: int, lexicon: Lexicon) -> tuple[str, ...]:
    words = lexicon.split(phrase) if len(phrase) <= 40 * MAX_WORDS else []
    named = f"Phrase {number}, {phrase[:80]!r},"
    if not 1 <= len(words) <= MAX_WORDS:
        raise TagstreamError(f"{named} must have from 1 to {MAX_WORDS} words.")
    if _TEMPLATE.search(phrase):
        raise TagstreamError(f"{named} is a template. Put it in a grammar (--grammar FILE).")
    return tuple(words)
