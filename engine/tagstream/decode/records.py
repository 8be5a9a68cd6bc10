"""What the beam search reads and keeps.

A path's nodes are its finished words. Its token says at which place of a prefix tree it is. The
first places are the trees' roots, and the last are "tails", one a unit: the final unit of a word.
Token state = place * 2 + silent.

Between words a token is at a junction, whose links lead to the trees of the words that may follow.
Junction 0 is the language model, after any word of which any other may follow; a grammar has more.
"""

from typing import NamedTuple

import numpy as np

Array = np.ndarray


def _record(wide: str = "", ints: str = "", floats: str = "", doubles: str = "") -> np.dtype:
    kinds = {"i8": wide, "f8": doubles, "i4": ints, "f4": floats}
    return np.dtype([(n, kind) for kind, names in kinds.items() for n in names.split()], align=True)


# `hope` is the best score further down, which is paid in advance; `best` the best here or there.
PLACE = _record(ints="unit children children_end arcs arcs_end", floats="hope best")
# A word that ends at a place, and the junction after it. At junction 0 the n-grams score it.
ARC = _record(ints="word junction", floats="score")
# `pause` silent steps end an utterance here. `exit` scores ending, or going back from a list.
JUNCTION = _record(ints="links links_end pause", floats="exit")
# A way into `junction`'s tree. If that begins a shared list, `back` is the junction after the list.
LINK = _record(ints="junction back", floats="score")
UNIT = _record(floats="stay leave bonus")

# `word` is the last one finished. In a tail, `done` is its node, which paths leaving take as tip.
# `pair` is one more than the bigram of the last two words, if trigrams begin with it, or else 0.
# `misfit` is how far this word has fallen short of the best units. `strain` is that shortfall over
# the last few steps, whatever their words, and `worst` its peak since the word before.
TOKEN = _record("tip done first", "state word pair junction back", "score misfit strain worst")
NODE = _record("first last", "word", "misfit worst")
# After each step: the newest node, the best path's last word, and its lead over any other word.
MOMENT = _record("newest", "leader", "lead")
# `released` is the first step that no run has covered; `opened` is the utterance's first root.
SEARCH = _record("step alive root newest released quiet doubt opened", doubles="beam")
RULES = _record(
    "repeats ctc silence tails max_active longest max_lag late column columns start",
    doubles="beam late_beam hesitation bias lead misfit rarity slack hush",
)

NO_WORD, SENTENCE_START, SENTENCE_END = -1, 1, 2
BETWEEN = 1  # the state of silence between words
BINS = 64  # of the histogram that keeps the tokens to `max_active`


class Graph(NamedTuple):
    """The prefix trees, what joins them, the weighted n-grams, and each unit's own scores."""

    places: Array
    arcs: Array
    junctions: Array
    links: Array
    lengths: Array
    unigram: Array
    backoff: Array
    starts: Array
    successors: Array
    scores: Array
    backoff3: Array
    starts3: Array
    successors3: Array
    scores3: Array
    units: Array


class Paths(NamedTuple):
    """All that changes. `moments`, `parents` and `nodes` are rings; those between are scratch."""

    search: Array
    tokens: Array
    moments: Array
    fresh: Array
    slots: Array
    tips: Array
    row: Array
    parents: Array
    nodes: Array

    @classmethod
    def empty(cls, max_active: int, max_lag: int, units: int) -> "Paths":
        room = 1 << max(max_active - 1, 15).bit_length()
        return cls(
            search=np.zeros(1, SEARCH),
            tokens=np.zeros(room, TOKEN),
            parents=np.zeros(4 * room, np.int64),
            nodes=np.zeros(4 * room, NODE),
            moments=np.zeros(1 << (max_lag + 2).bit_length(), MOMENT),
            fresh=np.zeros(4 * room, TOKEN),
            slots=np.zeros(8 * room, np.int32),
            tips=np.zeros(room + BINS + 1, np.int64),
            row=np.zeros(units, np.float32),
        )
