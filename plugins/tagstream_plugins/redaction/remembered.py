"""The latest names found, so that their later mentions are redacted too."""

import re
from collections import OrderedDict
from collections.abc import Iterable

from tagstream_plugins.redaction.gate import Gate
from tagstream_plugins.redaction.phrases import UNDECIDED, Key, Phrases
from tagstream_plugins.redaction.words import UNSPACED, folded

Mention = tuple[int, int, str]
MAX_NAMES = 10_000
# Parts of names, or slips of the model, that do not point to anyone when they stand alone.
_NO_NAMES = frozenset(
    """the an and or but of in on at to for from by with as is was are be it he she we you they
    his her my me this that not no so if do hi hello dear thanks mr mrs ms miss dr prof sir jr sr
    st de del della der den di da du la le el al bin ibn von""".split()  # noqa: SIM905
)
# Names that are everyday words too. Alone, they count only with a capital.
_EVERYDAY = frozenset(
    """will may can mark bill pat sue rob bob jack nick frank grace hope joy faith rose lily art
    ray dawn summer april june august guy max chase grant miles drew rich chip cliff earl dean gene
    van young long little short small white black brown green gray grey king price rice cook baker
    hunter hill wood woods stone field fields park page bell ball banks bush day love good best
    case house church west north south strong sharp swift fox wolf bird lane street hall ford new
    man son sun song post power read rock river spring winter free wall ward waters wells""".split()  # noqa: SIM905
)
_RUNS = re.compile(f"[{UNSPACED}]{{2,}}")
_CHINESE_TITLES = ("先生", "女士", "小姐", "老师", "医生", "经理")


class Remembered:
    def __init__(self, gate: Gate) -> None:
        self._gate, self._phrases = gate, Phrases()
        self._names: OrderedDict[str, list[Key]] = OrderedDict()
        self._tags: dict[Key, str] = {}

    def learn(self, name: str, tag: str) -> None:
        if name in self._names:
            self._names.move_to_end(name)
            return
        self._names[name] = forms = short_forms(name)
        for key in forms:
            self._tags[key] = tag
            self._phrases.add(key)
            self._gate.watch_for(key[0])
        if len(self._names) > MAX_NAMES:
            for key in self._names.popitem(last=False)[1]:
                if self._phrases.remove(key):
                    del self._tags[key]

    def mentions(self, text: str, at: int, stop: int, final: bool) -> Iterable[Mention]:
        """As `Phrases.find`, with each mention's tag."""
        if not self._tags or (at := self._gate.next_phrase(text, at, stop)) == stop:
            return ()
        return (
            (start, end, "" if end == UNDECIDED else self._tags[key])
            for start, end, key in self._phrases.find(text, at, stop, final)
            if end == UNDECIDED or key[0] not in _EVERYDAY or text[start].isupper() or len(key) > 1
        )


def short_forms(name: str) -> list[Key]:
    """The ways to mention someone: by the whole name, or any part that can stand alone."""
    words = folded(name)
    parts = [word for word in words if len(word) > 1 and word.isalpha() and word not in _NO_NAMES]
    forms: list[Key] = [(word,) for word in parts]
    if len(words) > 1 and (parts or any(map(str.isdigit, words))):
        forms.append(words)
    if len(parts) > 1:
        forms.append(("".join(parts),))  # as in @MariaLopez
    for run in () if name.isascii() else _RUNS.findall(name):
        forms.append(folded(run))
        if len(run) in (3, 4):
            forms.append(folded(run[-2:]))
        if len(run) <= 3:  # one character is too common to stand alone
            forms += [folded(run[0] + title) for title in _CHINESE_TITLES]
    return forms
