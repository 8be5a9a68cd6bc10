"""Online Viterbi: releases each decision as soon as all surviving paths agree on it."""

from tagstream.decode.graph import WordGraph
from tagstream.decode.paths import RUN
from tagstream.decode.viterbi import Viterbi

__all__ = ["RUN", "Viterbi", "WordGraph"]
