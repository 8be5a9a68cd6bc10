"""The stages that `pii` has of its own. Its network is the engine's."""

from typing import Any, Self

import numpy as np

from tagstream.jit import SPAN, CompiledStep
from tagstream.pipeline.part import Part
from tagstream_plugins.redaction.finding import extraction, labelling, memory, scanner, window
from tagstream_plugins.redaction.finding.options import KINDS
from tagstream_plugins.redaction.finding.priors import PRIORS
from tagstream_plugins.redaction.finding.tables import folded, hashes_of, table_of
from tagstream_plugins.tokenizers.characters import kinds

_NOTES = np.dtype((np.int64, (scanner.NOTES,)))


class FormTokenizer(Part):
    """Words, signs, Chinese characters and fixed forms. It sees through escapes, and cuts none.

    `plans` holds the layouts of the world's phone numbers, in order.
    """

    name = "pii-forms"
    stage = "tokenizer"

    def prepare(self) -> None:
        self.tables = kinds(), window.flagged(), folded(), self.array("plans", np.int64, None)

    def start(self, options: Any = None) -> CompiledStep:
        state = [np.zeros(window.SIZE, np.int64)]
        return CompiledStep(scanner.scan, np.uint32, _NOTES, self.tables, state)


class FormFeatures(Part):
    """`keys` lists the features that the network has rows for. Without it, keys are given as ids.

    `words` and `classes` are the lexicon: a class for each word, in two bytes.
    """

    name = "pii-features"
    stage = "features"

    def prepare(self) -> None:
        words = self.array("words", np.int32, None)
        self.lexicon = table_of(words, self.array("classes", np.uint16, len(words)))
        self.rows = np.empty(0, np.int64)
        if "keys" in self.arrays:
            keys = self.array("keys", np.int32, None)
            self.rows, self.gives = table_of(keys, np.arange(len(keys))), len(keys)

    def start(self, options: Any = None) -> CompiledStep:
        tables, grams = (folded(), self.lexicon, self.rows), np.zeros(extraction.GRAMS, np.int64)
        ids = np.int32, (extraction.WIDTH,)
        return CompiledStep(extraction.extract, _NOTES, ids, tables, [grams])


class FindingLabeller(Part):
    """Takes each step that is likely enough, not only a best path, since a miss costs most.

    `everyday` holds the keys of ordinary words, in order.
    """

    name = "pii-findings"
    stage = "labeller"
    takes = labelling.CLASSES
    look_ahead = labelling.MOST_SIGNS
    wanted: tuple[str, ...] = KINDS
    known: tuple[str, ...] = ()

    def prepare(self) -> None:
        self.everyday = self.array("everyday", np.int64, None)

    def but(self, wanted: tuple[str, ...], known: tuple[str, ...]) -> Self:
        """A twin that finds only some kinds, and begins by remembering some names."""
        twin = type(self)(self.config, self.arrays)
        twin.wanted, twin.known = wanted, known
        return twin

    def start(self, options: Any) -> CompiledStep:
        mask = sum(1 << number for number, kind in enumerate(KINDS) if kind in self.wanted)
        settings = np.array([options.threshold, *PRIORS])
        return CompiledStep(
            labelling.label,
            takes=(np.float32, (labelling.CLASSES,)),
            gives=SPAN,
            tables=(mask, settings, self.everyday, hashes_of(list(self.known))),
            state=[
                np.zeros(labelling.STATE, np.int64),
                np.zeros(len(KINDS)),
                np.zeros(memory.SIZE, np.int32),
            ],
            growing=[np.zeros((8, scanner.NOTES), np.int64)],
            holds=2,
            tags=KINDS,
            failure="The labeller of findings needs the tokenizer 'pii-forms'.",
        )
