"""Turns a grammar's words into commands, if they were surely said."""

import copy
import math
from typing import Any

from tagstream.decode import WordGraph
from tagstream.decode.grammar import strain_of
from tagstream.ngram import END, UNKNOWN
from tagstream.pipeline.labels import Label
from tagstream.pipeline.part import Part
from tagstream_plugins.tasks.speech.commands.grammar import WILDCARD, Grammar
from tagstream_plugins.tasks.speech.commands.parsing import Parser, Reading
from tagstream_plugins.tasks.speech.labeller import Allowance, Heard, Timing, logit, sigmoid

MAX_STEPS, MAX_WORDS = 1000, 100  # in an utterance
SHORT = 14  # the phones of a command up to which its allowance does not grow
ALONE = 3.0  # times the allowance for a word alone, which has no others to hide a bad fit among
SURE = 1.6  # the log odds of a word under which it counts as strained
STEEP = 12.0  # log odds between no strain and all that is allowed


class Commands(Part):
    """A label for each command.

    Unless it looks `within` other speech, it holds an utterance's words to its end, and gives
    nothing if any part of it is other speech or is under the threshold.
    """

    name = "commands"
    stage = "labeller"

    def __init__(
        self,
        grammar: Grammar,
        graph: WordGraph,
        allowance: Allowance,
        threshold: float,
        within: bool,
    ) -> None:
        super().__init__()
        self.nodes, self.first = grammar.known, grammar.start
        self.listed = {word for onward in self.nodes.values() for word in onward.words}
        self.words, self.phones = graph.words, graph.lengths
        self.allowance, self.threshold, self.within = allowance, threshold, within
        self.takes, self.look_ahead = len(self.words), MAX_STEPS

    def judge(self, words: list[Heard], gap: float, slots: int) -> float:
        """How sure it is of a command with these words and slots, and the strain `gap` after it.

        Together the words must sound right, and none may be strained beyond the allowance. That
        grows with the command, as among many words one is likely to be slurred, and with its
        slots, whose values have already beaten the others that might have been meant.
        """
        base, of_slot, of_phone = self.allowance
        phones = sum(int(self.phones[heard.word]) for heard in words)
        allowed = base + of_slot * slots + of_phone * max(phones - SHORT, 0)
        allowed *= ALONE if len(words) == 1 else 1
        strain = max(gap, *map(self._strain, words))
        odds = sum(logit(heard.confidence) for heard in words) / len(words)
        return sigmoid(odds) * sigmoid(STEEP * (1 - strain / allowed))

    def _strain(self, heard: Heard) -> float:
        # A word that fits poorly throughout, but nowhere very badly, shows only in its odds.
        doubt = max(SURE - logit(heard.confidence), 0) if self.phones[heard.word] > 2 else 0
        return strain_of(heard.background) + doubt

    def start(self, options: Any) -> "Hearing":
        chosen = getattr(options, "threshold", None)
        return Hearing(self, self.threshold if chosen is None else chosen)


class Hearing(Timing):
    part: Any

    def __init__(self, part: Commands, threshold: float) -> None:
        super().__init__(part, threshold)
        self.held: list[Heard] = []
        self.spoilt = False

    def held_since(self) -> float:
        return self.held[0].start if self.held else math.inf

    def take(self, heard: Heard) -> list[Label]:
        within = self.part.within
        if heard.word == END:
            self.spoilt = False
            return self._release(heard)
        overlong = len(self.held) == MAX_WORDS or (
            bool(self.held) and heard.last - self.held[0].last > MAX_STEPS
        )
        labels = []
        if heard.word == UNKNOWN or overlong:
            labels = self._release(None) if within else []
            self.held, self.spoilt = [], not within
        if heard.word > END and not self.spoilt:
            self.held.append(heard)
            if within and not self._may_go_on():
                labels += self._release(None)
        return labels

    def _parser(self) -> Parser:
        part = self.part
        return Parser(part.nodes, part.first, [part.words[heard.word] for heard in self.held])

    def _may_go_on(self) -> bool:
        parser = self._parser()
        parser.commands()
        return parser.may_go_on

    def _release(self, end: Heard | None) -> list[Label]:
        if not self.held:
            return []
        parser, held, part = self._parser(), self.held, self.part
        found, labels, self.held = parser.commands(), [], []
        for first, last, reading in found:
            ends = end is not None and last == len(held) and not part.within
            dictated = {
                at
                for one in reading.filled
                if one.slot.start == WILDCARD
                for at in range(one.start, one.end)
            }
            own = [held[at] for at in range(first, last) if at not in dictated] or held[first:last]
            slots = sum(one.slot.start != WILDCARD for one in reading.filled if one.slot.name)
            confidence = part.judge(own, strain_of(end.background) if end and ends else 0.0, slots)
            if confidence >= self.threshold:
                labels.append(_label(held, parser.words, first, last, reading, confidence))
        whole = len(labels) == len(found) and sum(b - a for a, b, _ in found) == len(held)
        return labels if whole or part.within else []


def _label(
    held: list[Heard], words: Any, first: int, last: int, reading: Reading, confidence: float
) -> Label:
    command, extra = reading.meaning, dict[str, Any]()
    text = command.text or " ".join(words[first:last])
    if command.slots is not None:
        slots, written = dict(command.slots), list(words)
        for slot, value, start, end in reading.filled:
            if slot.name:
                slots[slot.name] = " ".join(words[start:end]) if value.out is None else value.out
            if value.written:
                written[start:end] = [value.written, *[""] * (end - start - 1)]
        extra["slots"] = copy.deepcopy(slots)
        if (spelt := " ".join(filter(None, written[first:last]))).casefold() != text:
            extra["written"] = spelt
    forced = any(heard.forced for heard in held[first:last])
    return Label(
        text, command.tag, held[first].start, held[last - 1].end, confidence, forced, extra
    )
