"""Walk forward through readings, forecasting each from those before, beside a one-state model."""

import warnings
from typing import Any

import numpy as np

from tagstream.channels import printable
from tagstream.errors import TagstreamError
from tagstream.hmm import HMM, Categorical, Gaussian
from tagstream.pipeline.task import Report
from tagstream_plugins.tasks.hmm.training import fingerprint, read_sequences


def evaluate(model: HMM, data: list[Any], reading: Any) -> "HMMReport":
    sequences, columns = read_sequences(data, reading, model)
    if set(map(fingerprint, sequences)) & set(model.info.get("trained_on", ())):
        warnings.warn(
            "The model was trained on this data, so its figures flatter it.", stacklevel=2
        )
    rows = np.concatenate(sequences)
    if np.isnan(rows).all(axis=0).any():
        raise TagstreamError("One of the columns has no readings.")
    names = list(columns) or [str(number + 1) for number in range(rows.shape[1])]
    baseline, own = _one_state(model, sequences), _figures(model, sequences, names)
    rival = _figures(baseline, sequences, names)
    rival["fitted_on"] = "the training data" if "one_state" in model.info else "this data"
    shares = np.concatenate([model.filter(x) for x in sequences]).mean(axis=0)
    return HMMReport(
        readings=len(rows),
        missing=int(np.isnan(rows).sum()),
        **own,
        baseline=rival,
        gain=own["log_likelihood"] - rival["log_likelihood"],
        states=dict(zip(model.names, shares.tolist(), strict=True)),
    )


def _one_state(model: HMM, sequences: list[np.ndarray]) -> HMM:
    """From training if it kept one. Else it sees the future, which only makes it harder to beat."""
    symbols = isinstance(model.emissions, Categorical)
    if "one_state" not in model.info:
        full = getattr(model.emissions, "full", False)
        return HMM.fit(sequences, 1, "categorical" if symbols else "full" if full else "diagonal")
    try:
        return HMM([1], [[1]], (Categorical if symbols else Gaussian)(**model.info["one_state"]))
    except TypeError as error:
        raise TagstreamError("The model's one-state baseline is damaged.") from error


def _figures(model: HMM, sequences: list[np.ndarray], names: list[str]) -> dict[str, Any]:
    rows = np.concatenate(sequences)
    # Each state's probability at each step, given only the steps before it.
    priors = np.vstack(
        [np.vstack([model.start, model.filter(x)[:-1] @ model.transitions]) for x in sequences]
    )
    expected = priors @ model.emissions.centres
    figures: dict[str, Any] = {"log_likelihood": model.score(sequences) / len(rows)}
    if isinstance(model.emissions, Categorical):
        right = (expected.argmax(axis=1) == rows[:, 0])[~np.isnan(rows[:, 0])]
        figures["accuracy"] = float(right.mean())
    else:
        errors = np.sqrt(np.nanmean((expected - rows) ** 2, axis=0))
        figures["error"] = dict(zip(names, errors.tolist(), strict=True))
    return figures | {"aic": model.aic(sequences), "bic": model.bic(sequences)}


class HMMReport(Report):
    def __str__(self) -> str:
        pair = self, self["baseline"]
        table = [
            ("", "model", "one state"),
            ("log-likelihood a reading", *(f"{each['log_likelihood']:.4f}" for each in pair)),
        ]
        if "accuracy" in self:
            table.append(("next symbol right", *(f"{each['accuracy']:.1%}" for each in pair)))
        for name in self.get("error", ()):
            table.append((f"RMS error of {name}", *(f"{x['error'][name]:.4g}" for x in pair)))
        table += [(name.upper(), *(f"{x[name]:,.1f}" for x in pair)) for name in ("aic", "bic")]
        width = max(len(row[0]) for row in table)
        lines = [
            f"{self['readings']:,} readings, each forecast from those before it; "
            f"{self['missing']:,} values missing.",
            "",
            *(f"{name:<{width}}{ours:>14}{theirs:>14}" for name, ours, theirs in table),
            "",
            "Time in each state: " + ", ".join(f"{k} {v:.1%}" for k, v in self["states"].items()),
            f"The model forecasts {'better' if self['gain'] > 0 else 'no better'} than one state "
            f"fitted to {self['baseline']['fitted_on']}.",
        ]
        return printable("\n".join(lines))
