"""What training does for every method: check the data, hold some out, fit, and calibrate."""

import random
import warnings
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

from tagstream.errors import TagstreamError, unknown
from tagstream.pipeline.model import Model
from tagstream_plugins.tasks.tagging.calibration import calibrate
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.preprocessing import cut_spans, has_long_words
from tagstream_plugins.tasks.tagging.readers.example import standard_tag
from tagstream_plugins.tasks.tagging.starting import Start, find_start
from tagstream_plugins.tasks.tagging.stored import Stored

ENOUGH_TO_SPLIT = 200  # examples; with fewer, all are learnt from
MOST_HELD_OUT = 5000


def train(task: Any, data: Sequence[Example], dev: Sequence[Example], options: Any) -> Model:
    tags = {tag for example in data for _, _, tag in example.spans}
    if wanted := _wanted(task, options.tags, tags):
        data, dev = (Stored(example.only(wanted) for example in each) for each in (data, dev))
        tags &= wanted
    if not tags:
        raise TagstreamError("The training data has no labels to learn from.")
    start = find_start(task, data, tags, wanted, options)
    _check_spans(task, data, start, options)
    if start:
        data, dev = Stored(start.completed(data)), Stored(start.completed(dev))
    if options.look_ahead is None:
        options = replace(options, look_ahead=4 if has_long_words(data) else 2)

    learnt, dev = data, list(dev)
    raw_counts = options.method != "rnn" and not options.smoothing
    if not dev and not raw_counts and len(data) >= ENOUGH_TO_SPLIT:
        count = min(len(data) // 10, MOST_HELD_OUT)
        held = set(random.Random(options.seed).sample(range(len(data)), count))
        dev = [data[index] for index in sorted(held)]
        learnt = Stored(example for index, example in enumerate(data) if index not in held)
    method = import_module(f"{__package__}.{options.method}")
    info = {"method": options.method} | (start.info if start else {})
    model = calibrate(Model(task, method.fit(task, learnt, dev, options, start), info), dev)
    if options.method == "rnn" or learnt is data:
        return model
    # Counting is quick, so count the held-out examples too, and keep the calibration.
    calibration = model.parts[-1].config.calibration
    del model
    *parts, labeller = method.fit(task, data, [], options, start)
    return Model(task, [*parts, labeller.but(calibration=calibration)], info)


def _check_spans(task: Any, data: Sequence[Example], start: Start | None, options: Any) -> None:
    if any(example.by_offsets for example in data):
        front = start.model.parts if start else task.front(data, options)
        if cuts := list(cut_spans(front[0], data)):
            more = f" ({len(cuts) - 1} more spans cut tokens)" if cuts[1:] else ""
            advice = "" if start else ", or use --unit character"
            raise TagstreamError(f"{cuts[0]}{more}. Mark whole tokens{advice}.")


def _wanted(task: Any, tags: str | None, found: set[str]) -> set[str] | None:
    if tags is None:
        return None
    if task.whole:
        raise TagstreamError(f"The task {task.name!r} labels every word, so it learns all tags.")
    wanted = {standard_tag(tag.strip(), task.name) for tag in tags.split(",")} - {""}
    if not wanted & found:
        raise unknown("tag", tags, found)
    for tag in sorted(wanted - found):
        warnings.warn(str(unknown("tag", tag, found)), stacklevel=2)
    return wanted
