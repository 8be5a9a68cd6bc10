"""Turns marked documents into the network's inputs and targets."""

from dataclasses import dataclass

import numpy as np

from recipes.pii.marks import CLOSE, FIRST_MARK, TAGS, bare
from tagstream.pipeline.part import Part, Text, code_points
from tagstream.training import IGNORED
from tagstream_plugins.redaction.finding import forms, scanner
from tagstream_plugins.redaction.finding.options import KINDS

_BETWEEN = "\n\n" + " " * scanner.MAX_GAP  # ends a sentence
_AT_ONCE = 200  # documents


@dataclass
class Encoded:
    """All steps end to end. `inputs` holds keys, until the features have a dictionary."""

    inputs: np.ndarray
    targets: np.ndarray
    starts: np.ndarray  # of documents


def encode(tokenizer: Part, features: Part, documents: list[str]) -> Encoded:
    cutting, describing = tokenizer.start(None), features.start(None)
    inputs, targets, firsts, base = [], [], [], 0
    for at in range(0, len(documents), _AT_ONCE):
        marked = _BETWEEN.join(documents[at : at + _AT_ONCE])
        steps = cutting.push(Text.of(text := bare(marked), base), True)
        inputs.append(describing.push(steps, steps))
        targets.append(_targets(marked, steps.spans, base))
        firsts.append(steps.spans[:, scanner.GAP] == scanner.BEGINNING)
        base += len(text)
    return Encoded(
        np.concatenate(inputs), np.concatenate(targets), np.flatnonzero(np.concatenate(firsts))
    )


def _targets(marked: str, notes: np.ndarray, base: int) -> np.ndarray:
    codes = code_points(marked).astype(np.int64)
    places = np.flatnonzero((codes >= FIRST_MARK) & (codes <= ord(CLOSE)))
    # The text falls into stretches at its marks. A step takes the stretch that its middle is in.
    edges = np.append(0, places - np.arange(len(places))) + base
    tags = np.append(ord(CLOSE), codes[places]) - FIRST_MARK
    middles = (notes[:, scanner.START] + notes[:, scanner.END] - 1) // 2
    stretches = np.searchsorted(edges, middles, "right") - 1
    kinds, goes_on = tags[stretches], np.append(False, np.diff(stretches) == 0)
    targets = np.where(kinds < len(KINDS), 1 + 2 * kinds + goes_on, 0)
    targets[kinds == TAGS.index("UNSURE")] = IGNORED
    targets[(targets == 0) & (notes[:, scanner.FORM] >= forms.SURE)] = IGNORED
    return targets.astype(np.int8)
