"""Makes a tagger's confidence mean what it says, by Platt's method on held-out examples."""

import numpy as np

from tagstream.pipeline.model import Model
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.labeller import SpanLabeller

ENOUGH_LABELS = 100


def calibrate(model: Model, dev: list[Example]) -> Model:
    """`model` must not be calibrated yet."""
    labeller = model.parts[-1]
    stated, right = [], []
    for example in dev:
        gold = set(map(tuple, example.spans))
        for label in model.tag(example.text):
            stated.append(label.confidence)
            right.append((label.start, label.end, label.tag) in gold)
    if len(stated) < ENOUGH_LABELS or not isinstance(labeller, SpanLabeller):
        return model
    confidence = np.array(stated)
    x = np.column_stack([np.log(confidence / (1 - confidence)), np.ones(len(stated))])
    unchanged = np.array([1.0, 0.0])
    fitted = np.zeros(2)
    for _ in range(25):  # Newton's method, held gently to no change
        p = 1 / (1 + np.exp(-x @ fitted))
        gradient = x.T @ (p - right) + fitted - unchanged
        fitted -= np.linalg.solve((x.T * p * (1 - p)) @ x + np.eye(2), gradient)
    labeller = labeller.but(calibration=tuple(fitted.round(4).tolist()))
    return Model(model.task, [*model.parts[:-1], labeller], model.info)
