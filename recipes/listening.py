"""Set what commands and wake words must meet, on the dev splits, in the shipped lexicon.

    python -m recipes.listening DATA

Run it after recipes.speech, whenever the acoustic model changes. It needs eSpeak, Flite and Piper.
"""

import copy
import itertools
import json
import pickle
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

from benchmarks import voices
from benchmarks.voices import RATE, listed_commands, near_misses, orders, wake_words
from recipes import running
from tagstream.files import write_atomically
from tagstream.pipeline import modelfile
from tagstream.pipeline.labels import Label
from tagstream.pipeline.part import Steps
from tagstream_plugins.tasks.speech import shipped
from tagstream_plugins.tasks.speech.commands.waking import Clues, Waking
from tagstream_plugins.tasks.speech.evaluation import read_clips
from tagstream_plugins.tasks.speech.labeller import SpokenWords
from tagstream_plugins.tasks.speech.task import SpeechOptions

Scored = tuple[Any, np.ndarray, Steps]  # what was said, its scores and its steps
Sets = dict[str, list[Scored]]

# Other wake words, which nobody says, give more examples of what speech is mistaken for.
WAKE_WORDS = (
    "alexa",
    "computer",
    "smart mirror",
    "hey jarvis",
    "okay nabu",
    "hey mycroft",
    "athena",
)
WEIGHTS = (3, 1, 3)  # of near misses accepted, listed commands lost, and the three sets of orders
MARGIN = 0.2  # log odds between the likeliest false wake and the threshold


def score(clips: Iterable[tuple[Any, np.ndarray]]) -> list[Scored]:
    acoustic, scored = shipped.commands().parts[:-2], []
    for truth, samples in clips:
        tokenizer, *stages = (part.start(SpeechOptions(rate=RATE)) for part in acoustic)
        block = steps = tokenizer.push(samples, True)
        for stage in stages:
            block = stage.push(block, steps)
        # Only each frame's level is needed later, and two samples can stand for that.
        frames = np.sqrt(np.square(np.diff(steps.data)).mean(axis=1, keepdims=True)) * [0, 1]
        scored.append(
            (truth, block.copy(), Steps(steps.spans, frames, steps.settled, steps.ends, True))
        )
    return scored


def score_all(speech: Path) -> Sets:
    other = [
        read_clips(speech / name / "dev.tsv.gz")
        for name in ("librispeech", "commonvoice", "commands")
    ]
    talk = itertools.chain(*other)
    clips = {
        "near": near_misses("dev", running.thinned),
        "talk": ((clip.text, clip.samples) for clip in talk),
    }
    clips |= {f"orders {noise}": orders(speech, "dev", noise) for noise in (None, 12, 6)}
    clips |= {f"wake {talk}": wake_words(speech, "dev", talk) for talk in (None, 20, 10)}
    return {name: score(own) for name, own in clips.items()}


def verdicts(clips: list[Scored], **options: Any) -> list[tuple[Any, list[Label], list[Any]]]:
    """For each clip, the labels that no threshold would hold back, and what each was judged on."""
    model = shipped.commands().using(threshold=0, **options)
    graph, commands = model.pipeline[-2], copy.copy(model.pipeline[-1])
    found = []
    for truth, scores, steps in clips:
        judged: list[Any] = []
        commands.judge = lambda *evidence, judged=judged: judged.append(evidence) or 1.0
        runs = graph.start(model.options).push(scores, steps)
        found.append((truth, list(commands.start(model.options).push(runs, steps)), judged))
    return found


def fit_allowance(sets: Sets, speech: Path) -> tuple[float, float, float]:
    """The one with the lowest sum of error rates: near misses, listed commands and orders."""
    listed, grammar = listed_commands("dev"), speech / "coffee/grammar.yaml"
    near = verdicts(sets["near"], phrases=listed)
    ordered = [
        v for name in sets if "orders" in name for v in verdicts(sets[name], grammar=grammar)
    ]
    judges = [
        copy.copy(shipped.commands().using(**o).pipeline[-1])
        for o in ({"phrases": listed}, {"grammar": grammar})
    ]

    def errors(allowance: tuple[float, float, float]) -> list[float]:
        def kept(judge: Any, labels: list[Label], judged: list[Any]) -> list[Label]:
            judge.allowance = allowance
            return labels if all(judge.judge(*e) >= judge.threshold for e in judged) else []

        heard = [(said, [label.text for label in kept(judges[0], *rest)]) for said, *rest in near]
        slots = [
            (said, [label.extra["slots"] for label in kept(judges[1], *rest)])
            for said, *rest in ordered
        ]
        return [
            np.mean([bool(texts) for said, texts in heard if said not in listed]),
            np.mean([texts != [said] for said, texts in heard if said in listed]),
            np.mean([found != [said] for said, found in slots]),
        ]

    grid = itertools.product((2.5, 3.0, 3.5, 4.0, 5.0), (1.5, 2.0, 2.5), (0.1, 0.25, 0.5))
    best = min(grid, key=lambda allowance: np.dot(errors(allowance), WEIGHTS))
    print(f"allowance {best}: accepted, lost, orders wrong", np.round(errors(best), 3))
    return best


class _Noting(Waking):
    """Never wakes, but notes the clues of each candidate."""

    noted: list[tuple[str, Clues]]

    def clues(self, found: Label, past: slice) -> Clues:
        self.noted.append((found.text, super().clues(found, past)))
        return Clues(0, 0, 0, 0, 0)


def candidates(clips: list[Scored]) -> list[tuple[str, list[tuple[str, Clues]]]]:
    model, found = shipped.commands().using(wake=WAKE_WORDS, wake_threshold=1), []
    for said, scores, steps in clips:
        state = _Noting(model.pipeline[-1], model.options)  # type: ignore[arg-type]
        state.noted = []
        state.push(scores, steps)
        found.append((said, state.noted))
    return found


def fit_waking(sets: Sets) -> tuple[float, ...]:
    """Logistic regression, moved so that nothing else in the dev splits wakes."""
    said = {name: candidates(sets[name]) for name in sets if "wake" in name}
    own = {
        name: [[c for text, c in noted if text == word] for word, noted in clips]
        for name, clips in said.items()
    }
    true = np.array([max(clues) for clips in own.values() for clues in clips if clues])
    # A quarter count again as if a command followed without a pause.
    true = np.vstack([true, true[::4] * Clues(1, 1, 1, 0, 1)])
    talk = [
        (text if isinstance(text, str) else "", *rest)
        for name in ("talk", "orders None")
        for text, *rest in sets[name]
    ]
    false = np.array(
        [c for text, noted in candidates(talk) for word, c in noted if word not in text]
    )
    x = np.vstack([true, -false])
    weights = minimize(lambda w: np.logaddexp(0, -x @ w).sum() + w @ w / 20, np.zeros(5)).x
    weights[0] -= (false @ weights).max() + MARGIN
    for name, clips in own.items():
        print(f"{name}: missed", np.mean([all(c @ weights < 0 for c in clues) for clues in clips]))
    return tuple(weights.round(2).tolist())


def main() -> None:
    given = running.start(running.parser(__doc__, shipped.LEXICON))
    speech = given.data / "speech"
    material = speech, Path(voices.__file__), voices.NEAR_MISSES
    scored = running.kept("scores.pickle", shipped.ACOUSTIC, *material, given.size)
    if not scored.exists():
        write_atomically(scored, pickle.dumps(score_all(speech)))
    sets = pickle.loads(scored.read_bytes())
    fitted = {"allowance": fit_allowance(sets, speech), "wake_weights": fit_waking(sets)}
    print(json.dumps(fitted))
    _, (graph, labeller), info = modelfile.parse(shipped.LEXICON.read_bytes())
    labeller = SpokenWords(replace(labeller.config, **fitted), labeller.arrays)
    modelfile.write(given.output, "speech", [graph, labeller], info)


if __name__ == "__main__":
    main()
