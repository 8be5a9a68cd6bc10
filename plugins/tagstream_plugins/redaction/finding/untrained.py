"""`pii` without a network of its own: the fixed forms, and names from en-names."""

import numpy as np

from tagstream.pipeline.model import Model
from tagstream.rnn import Layer, RnnScorer
from tagstream_plugins.redaction.finding.labelling import CLASSES
from tagstream_plugins.redaction.finding.parts import FindingLabeller, FormFeatures, FormTokenizer


def model() -> Model:
    none, zeros = np.empty(0, np.int64), np.zeros((CLASSES, 2), np.float32)
    lexicon: dict[str, np.ndarray] = {
        "words": none.astype(np.int32),
        "classes": none.astype(np.uint16),
    }
    layers = [Layer("lookup", 1), Layer("window", after=1), Layer("linear", CLASSES)]
    bias = np.array([0] + [-20] * (CLASSES - 1), np.float32)
    parts = [
        FormTokenizer(None, {"plans": none}),
        FormFeatures(None, lexicon | {"keys": np.zeros(1, np.int32)}),
        RnnScorer.of(1, layers, {"0.weight": zeros[:1, :1], "2.weight": zeros, "2.bias": bias}),
        FindingLabeller(None, {"everyday": none}),
    ]
    return Model("pii", parts).using(models=["en-names"])
