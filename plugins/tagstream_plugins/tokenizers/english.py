"""How Universal Dependencies cuts English, and whether a text is English."""

import re
from collections.abc import Iterable
from itertools import chain, islice

CLITICS = "'s 're 've 'll 'd 'm n't"
ORDINALS = "st nd rd th s"
ABBREVIATIONS = (
    "mr mrs ms dr prof st jr sr inc corp ltd co vs mt gen sen rep gov lt col capt sgt rev dept ave "
    "jan feb aug sept oct nov dec approx ext"
)
CONTRACTIONS = (
    "i|m that|s what|s there|s he|s she|s do|nt ca|nt wo|nt did|nt does|nt is|nt was|nt are|nt "
    "were|nt have|nt has|nt could|nt would|nt should|nt ai|nt gon|na wan|na got|ta out|ta i|ve "
    "you|re they|re you|ve can|not a|lot"
)
# Common in English, and not in its neighbours. They make up about a fifth of its words.
_TELLING = re.compile(
    r"the|and|to|you|that|it|with|this|have|from|my|what|are|be|not|she|they|please|.*(n't|'ll|'re)"
)


def is_english(texts: Iterable[str]) -> bool:
    found = (re.findall(r"[\w']+", text.lower().replace("’", "'")) for text in texts)
    words = list(islice(chain.from_iterable(found), 50_000))
    return sum(bool(_TELLING.fullmatch(word)) for word in words) > 0.03 * len(words)
