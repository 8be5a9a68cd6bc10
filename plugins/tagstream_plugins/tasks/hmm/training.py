"""An HMM from tables, with as many states as their rows bear out."""

import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.files import files_in
from tagstream.hmm import HMM, checks
from tagstream_plugins.sources.readings import open_table

MOST_STATES = 8


def train(data: list[Any], options: Any) -> HMM:
    sequences, columns = read_sequences(data, options, None)
    settings = {name: getattr(options, name) for name in ("kind", "seed", "variance_floor")}
    best, least = None, np.inf
    for states in [options.states] if options.states else range(2, MOST_STATES + 1):
        model = HMM.fit(
            sequences, states, components=options.components, restarts=options.restarts, **settings
        )
        if best and model.bic(sequences) >= least:
            break
        best, least = model, model.bic(sequences)
    assert best
    best = HMM(best.start, best.transitions, best.emissions, columns=columns)
    baseline = HMM.fit(sequences, 1, restarts=1, **settings).emissions
    best.info = {
        "trained_on": list(map(fingerprint, sequences)),
        "one_state": {field: getattr(baseline, field).tolist() for field in baseline.fields},
    }
    return best


def fingerprint(rows: np.ndarray) -> int:
    """Recognises a sequence by its beginning, so that an evaluation can tell it has been seen."""
    return zlib.crc32(np.nan_to_num(rows[:40]).tobytes())


def read_sequences(
    data: list[Any], reading: Any, model: HMM | None
) -> tuple[list[np.ndarray], Sequence[str]]:
    """A sequence for each file, data frame or array, and the names of their columns."""
    columns, sequences = model.columns if model else (), []
    count = model.emissions.dimensions if model else None
    if not any(isinstance(item, str | os.PathLike) or hasattr(item, "columns") for item in data):
        data = checks.sequences(data, flat=count == 1)
    for item in data:
        if isinstance(item, str | os.PathLike):
            for path in files_in(Path(item)):
                if table := open_table(path, reading, columns, count):
                    sequences.append(np.concatenate([values for values, _ in table.blocks()]))
                    columns, count = columns or table.layout.names, sequences[0].shape[1]
            continue
        if hasattr(item, "columns"):
            given = reading.columns or reading.column
            columns = given.split(",") if given else columns or list(map(str, item.columns))
        rows = checks.numbers("observations", checks.by_name(item, columns), gaps=True)
        sequences += [rows[:, None] if rows.ndim == 1 else rows] if rows.size else []
    if not sequences:
        raise TagstreamError("There are no readings in the data.")
    return sequences, columns
