"""What one more stage costs in small feeds: a dictionary, and a third party's step."""

from functools import partial
from typing import Any

import numpy as np

import tagstream
from benchmarks.harness import data_folder, seconds, table
from benchmarks.interfaces import read, workload
from tagstream.jit import CompiledStep, inner
from tagstream.rnn import RnnScorer


@inner
def add_bias(block: Any, scores: np.ndarray, out: np.ndarray, bias: np.ndarray) -> int:
    for step in range(len(scores)):
        for state in range(len(bias)):
            out[step, state] = scores[step, state] + bias[state]
    return len(scores)


class Bias(tagstream.Part):
    name = "bias"

    def start(self, options: Any) -> CompiledStep:
        bias = self.arrays["bias"]
        return CompiledStep(add_bias, (np.float32, len(bias)), (np.float32, len(bias)), [bias])


def with_bias(model: tagstream.Model) -> tagstream.Model:
    [at] = [i for i, part in enumerate(model.parts) if isinstance(part, RnnScorer)]
    bias = Bias(None, {"bias": np.zeros(model.parts[at].gives, np.float32)})
    return tagstream.Model(model.task, [*model.parts[: at + 1], bias, *model.parts[at + 1 :]])


def fed(model: tagstream.Model, feeds: list[str]) -> None:
    read(map(model.stream().feed, feeds))


def main() -> None:
    data, rows = data_folder(), []
    for name, stage in [("zh-words", "dictionary"), ("zh-words", "step"), ("en-names", "step")]:
        model, load = tagstream.load(name), workload(name, "text", data)
        text = load.joined()[:20_000]
        feeds = [text[at : at + load.small_feed] for at in range(0, len(text), load.small_feed)]
        entries = [entry for item in load.items if (entry := item[3:6]).isalpha()]
        other = model.using(dictionary=entries) if stage == "dictionary" else with_bias(model)
        turns = [seconds(partial(fed, each, feeds), 1) for each in (model, other) * 10]
        plain, more = min(turns[::2]), min(turns[1::2])
        rows.append(
            [f"`{name}`", stage, f"{plain / len(feeds) * 1e6:.1f} µs", f"{more / plain:.2f}×"]
        )
    table("One more stage, in small feeds", ["Model", "Stage", "A feed without", "With"], rows)


if __name__ == "__main__":
    main()
