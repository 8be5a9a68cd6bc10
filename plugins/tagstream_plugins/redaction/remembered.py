"""The latest names found, so that their later mentions are redacted too."""

import re
from collections import Counter, OrderedDict
from collections.abc import Iterator

from tagstream_plugins.redaction.phrases import UNDECIDED, Key, Phrases, count_down
from tagstream_plugins.redaction.words import UNSPACED, folded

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
    def __init__(self) -> None:
        self.phrases = Phrases()
        self._names: OrderedDict[str, list[Key]] = OrderedDict()
        self._uses: Counter[Key] = Counter()
        self._tags: dict[Key, str] = {}

    def learn(self, name: str, tag: str) -> None:
        if name in self._names:
            self._names.move_to_end(name)
            return
        self._names[name] = forms = list(short_forms(name))
        for key in forms:
            self._uses[key] += 1
            self._tags[key] = tag
            self.phrases.add(key)
        if len(self._names) > MAX_NAMES:
            for key in self._names.popitem(last=False)[1]:
                if count_down(self._uses, key):
                    self.phrases.remove(key)
                    del self._tags[key]

    def mentions(
        self, text: str, at: int, stop: int, final: bool
    ) -> Iterator[tuple[int, int, str]]:
        """As `Phrases.find`, with each mention's tag."""
        for start, end, key in self.phrases.find(text, at, stop, final):
            if end == UNDECIDED:
                yield start, end, ""
            elif key[0] not in _EVERYDAY or text[start].isupper() or len(key) > 1:
                yield start, end, self._tags[key]


def short_forms(name: str) -> Iterator[Key]:
    """The ways to mention someone: by the whole name, or any part that can stand alone."""
    words = folded(name)
    parts = [word for word in words if len(word) > 1 and word.isalpha() and word not in _NO_NAMES]
    yield from ((word,) for word in parts)
    if len(words) > 1 and (parts or any(map(str.isdigit, words))):
        yield words
    if len(parts) > 1:
        yield ("".join(parts),)  # as in @MariaLopez
    for run in _RUNS.findall(name):
        yield folded(run)
        if len(run) in (3, 4):
            yield folded(run[-2:])
        if len(run) <= 3:  # one character is too common to stand alone
            yield from (folded(run[0] + title) for title in _CHINESE_TITLES)
