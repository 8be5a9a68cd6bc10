"""N-gram language models: counted, smoothed, pruned, and held as sparse back-off arrays."""

from tagstream.ngram.counts import Counts
from tagstream.ngram.mixing import mix
from tagstream.ngram.model import Level, NGram
from tagstream.ngram.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary

__all__ = ["END", "MARKERS", "START", "UNKNOWN", "Counts", "Level", "NGram", "Vocabulary", "mix"]
