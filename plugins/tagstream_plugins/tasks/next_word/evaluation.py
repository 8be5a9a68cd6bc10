"""Perplexity, and how often the suggestions are right."""

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.ngram import END, START, UNKNOWN
from tagstream.pipeline.model import Model
from tagstream.pipeline.task import Report
from tagstream_plugins.tasks.next_word.predictor import Predictor


def evaluate(model: Model, sentences: list[list[str]]) -> Report:
    """Every word is predicted, and so is each sentence's end."""
    predictor = model.parts[-1]
    if not isinstance(predictor, Predictor):
        raise TagstreamError(f"The part {predictor.name!r} gives no probabilities to evaluate.")
    ids = predictor.words.encode_sentences(sentences)
    ids = ids[ids != START]
    # Ending a sentence first gives the suggestions for the first word too.
    forecast = predictor.start(model.options).advance(np.insert(ids, 0, END))
    logs, known = forecast.arrived[1:].astype(np.float64), ids != UNKNOWN
    hits = (forecast.following[:-1] == ids[:, None]) & known[:, None]
    return Report(
        sentences=len(sentences),
        words=len(ids) - len(sentences),
        unknown_words=int((~known).sum()),
        impossible=int(np.isinf(logs).sum()),
        perplexity=_perplexity(logs),
        perplexity_of_known=_perplexity(logs[known]),
        accuracy=float(hits[:, 0].mean()),
        top=hits.shape[1],
        accuracy_in_top=float(hits.any(axis=1).mean()),
    )


def _perplexity(logs: np.ndarray) -> float | None:
    """None if it is infinite, which JSON cannot say."""
    return float(np.exp(-logs.mean())) if np.isfinite(logs).all() else None
