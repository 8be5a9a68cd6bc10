"""A gate that hears nothing but wake words, and after each of them one utterance."""

import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tagstream.ngram import END, UNKNOWN
from tagstream.pipeline.labels import Label
from tagstream.pipeline.part import NO_ENDS, Part, State, Steps
from tagstream_plugins.tasks.speech.commands.labeller import MAX_STEPS, Commands
from tagstream_plugins.tasks.speech.labeller import logit, sigmoid

TAG = "wake"
# In seconds: how long it waits for speech, the pause that ends it, and the least that counts.
WAIT, PAUSE, BRIEF = 5.0, 0.7, 0.2
# Seconds around a wake word that should be quieter than it, but for edges that may be its own.
BEFORE, AFTER, EDGE = 0.4, 0.22, 0.08
CONTRAST = 25.0  # decibels; any more tells nothing
DELIBERATE = 0.7  # seconds. Speech that only sounds like a wake word is mostly quicker.
KEPT = 200  # steps of the past
_SPOTTING = SimpleNamespace(max_lag=40, threshold=0.0)


class Clues(NamedTuple):
    """That a wake word was meant. People set one apart, even where others talk on."""

    bias: float
    match: float  # the log odds that its sound gives
    before: float  # by how much it is louder than what came before, from 0 to 1
    after: float
    duration: float  # the log of its share of DELIBERATE


class WakeGate(Part):
    """It takes scores, in place of a decoder and its labeller, which it holds as `listener`."""

    name = "wake-gate"
    stage = "labeller"

    def __init__(
        self, spotter: tuple[Any, Any], listener: tuple[Any, Any], weights: tuple[float, ...]
    ) -> None:
        super().__init__()
        self.spotter, self.listener, self.weights = spotter, listener, weights
        self.takes, self.look_ahead = listener[0].takes, MAX_STEPS

    def start(self, options: Any) -> "Waking":
        return Waking(self, options)


class _Ear(State):
    """A decoder and its labeller, which are given one step at a time."""

    def __init__(self, search: State, labeller: State, since: float) -> None:
        self.search: Any = search
        self.labeller = labeller
        self.steps, self.settled = 0, since
        self.sound, self.last_sound = 0, 0  # the steps that held words, and the last of them

    def hear(self, rows: np.ndarray, spans: np.ndarray, end: bool) -> list[Label]:
        self.steps += len(rows)
        ends = np.array([self.steps]) if end else NO_ENDS
        steps = Steps(spans, None, float(spans[-1, 0]) if len(spans) else self.settled, ends)
        runs = self.search.push(rows, steps)
        for first, last, word, *_ in runs.tolist():
            if word >= UNKNOWN and word != END:
                self.sound, self.last_sound = self.sound + last + 1 - first, last
        labels = list(self.labeller.push(runs, steps))
        self.settled = max(self.settled, self.labeller.settled)
        return labels


class Waking(State):
    def __init__(self, gate: WakeGate, options: Any) -> None:
        self.gate, self.options = gate, SimpleNamespace(**vars(options))
        search, labeller = (part.start(_SPOTTING) for part in gate.spotter)
        self.spotter = _Ear(search.alone, labeller, 0.0)
        # Each wake starts this anew, with as much room as the last one came to need.
        self.program = gate.listener[0].start(options).alone.program
        self.listener: _Ear | None = None
        # Of each step: start, end and decibels. They run ahead of the scores.
        self.heard, self.rows = np.empty((0, 3)), np.empty((0, gate.takes or 0), np.float32)
        self.candidates: list[Label] = []
        self.held: list[Label] = []  # the listener's, until no wake word can turn out to lie there
        self.woke = self.settled = 0.0

    def push(self, rows: np.ndarray, steps: Steps) -> list[Label]:
        decibels = 10 * np.log10(np.square(np.diff(steps.data)).mean(axis=1) + 1e-10)
        self.heard = np.concatenate([self.heard, np.column_stack([steps.spans, decibels])])
        old, self.rows = len(self.rows), np.concatenate([self.rows, rows])
        labels = []
        for at in range(old, len(self.rows)):
            labels += self._step(at, at + 1, False)
        if steps.flush:
            labels += self._step(len(self.rows), len(self.rows), True)
        spent = max(len(self.rows) - KEPT, 0)
        self.heard, self.rows = self.heard[spent:].copy(), self.rows[spent:].copy()
        waiting = [self.listener.settled] if self.listener else []
        waiting += [label.start for label in (*self.candidates, *self.held)]
        self.settled = max(self.settled, min([self.spotter.settled, *waiting]))
        return labels

    def _step(self, start: int, stop: int, end: bool) -> list[Label]:
        rows, spans = self.rows[start:stop], self.heard[start:stop, :2]
        past, labels = slice(max(stop - KEPT, 0), stop), []
        self.candidates += self.spotter.hear(rows, spans, end)
        self._listen(rows, spans, end)
        while self.candidates and (end or self.candidates[0].end + AFTER <= spans[0, 1]):
            found = self.candidates.pop(0)
            confidence = sigmoid(float(np.dot(self.gate.weights, self.clues(found, past))))
            if confidence >= self.options.wake_threshold:
                labels += [label for label in self.held if label.end <= found.start]
                labels.append(Label(found.text, TAG, found.start, found.end, confidence))
                self._wake(found, past, end)
        clear = min([self.spotter.settled, *(label.start for label in self.candidates)])
        while self.held and (end or self.held[0].end <= clear):
            labels.append(self.held.pop(0))
        return labels

    def clues(self, found: Label, past: slice) -> Clues:
        starts, ends, decibels = self.heard[past].T

        def loudest(start: float, end: float) -> float:
            return decibels[(ends > start) & (starts < end)].max(initial=-math.inf)

        own = max(loudest(found.start, found.end), -100)
        before = own - loudest(found.start - BEFORE, found.start - EDGE)
        after = own - loudest(found.end + EDGE, found.end + AFTER)
        before, after = (min(max(side / CONTRAST, 0.0), 1.0) for side in (before, after))
        share = min(max(found.end - found.start, 0.01) / DELIBERATE, 1.0)
        return Clues(1.0, logit(found.confidence), before, after, math.log(share))

    def _wake(self, found: Label, past: slice, end: bool) -> None:
        """Go back to just after the wake word, which was certain only later."""
        self.held, self.woke = [], found.end
        self.listener = _Ear(
            self.program.start(), self.gate.listener[1].start(self.options), found.end
        )
        later = self.heard[past, 0] >= found.end
        self._listen(self.rows[past][later], self.heard[past, :2][later], end)

    def _listen(self, rows: np.ndarray, spans: np.ndarray, end: bool) -> None:
        if (ear := self.listener) is None:
            return
        end = end or ear.steps >= MAX_STEPS
        labels = ear.hear(rows, spans, end)
        self.held, self.program = self.held + labels, ear.search.program
        step = (spans[-1, 1] - self.woke) / ear.steps if len(spans) else 0.0
        spoke = ear.sound * step >= BRIEF
        until = self.woke + (ear.last_sound * step + PAUSE if spoke else WAIT)
        labeller = self.gate.listener[1]
        whole = isinstance(labeller, Commands) and not labeller.within
        if end or ear.settled >= until or (labels and whole):
            self.listener = None
