"""Goes on from a trained tagger, with no large teacher: minutes on one core."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch

from recipes.running import seed_of
from tagstream.pipeline.model import Model
from tagstream.pipeline.part import Part
from tagstream.rnn import Layer
from tagstream.training import loop
from tagstream_plugins.tasks.tagging import preprocessing, rnn
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.scheme import Scheme

#: No scheme has this tag, so nothing is learnt about the steps of a span that has it.
UNSURE = "?"
COMMON = 6000  # ids, which are in order of frequency


@dataclass
class Student:
    """A network in training, with the parts around it. `features` have their dictionary."""

    tokenizer: Part
    features: Part
    layers: list[Layer]
    scheme: Scheme

    def __post_init__(self) -> None:
        torch.manual_seed(seed_of(0))
        self.network = rnn.make_network(self.features, self.layers, self.scheme)

    @classmethod
    def like(cls, parent: Model, dropout: float) -> "Student":
        tokenizer, features, scorer, _, labeller = parent.parts
        layers = [replace(one, dropout=one.dropout and dropout) for one in scorer.config.layers]
        student = cls(tokenizer, features, layers[:-1], labeller.scheme)
        student.network.copy_from(scorer)
        return student

    def inherit(self, parent: Model) -> None:
        """Take the rows of the features that `parent` knows, and its layers but for the last.
        Where a layer has grown, the new inputs start with no weight."""
        _, features, scorer, *_ = parent.parts
        old = rnn.make_network(features, scorer.config.layers[:-1], parent.parts[-1].scheme)
        old.copy_from(scorer)
        keys = (part.arrays["keys"] for part in (self.features, features))
        _, ours, theirs = np.intersect1d(*keys, return_indices=True)
        (table, *rest), (old_table, *old_rest) = self.network.parameters(), old.parameters()
        table.data[ours] = old_table.data[theirs]
        for new, known in zip(rest[:-2], old_rest, strict=False):
            new.data[: len(known)] = 0
            new.data[tuple(map(slice, known.shape))] = known.data

    def encode(self, examples: list[Example], seed: int, strangers: float = 0) -> list[loop.Pair]:
        """`strangers` is the share of uncommon words that pass for new ones."""
        pairs = preprocessing.encode(self.tokenizer, self.features, self.scheme, examples)
        chance = np.random.default_rng(seed)
        for ids, _ in pairs:  # the first two templates are the word as written and in plain form
            ids[(ids[:, 1] > COMMON) & (chance.random(len(ids)) < strangers), :2] = -1
        return pairs

    def study(
        self,
        vary: Callable[[random.Random], Iterable[Example]],
        seeds: Iterable[int],
        schedule: loop.Schedule,
        strangers: float = 0,
    ) -> None:
        """Learn from a varied copy of the examples for each seed."""
        pairs = [
            pair
            for seed in seeds
            for pair in self.encode(list(vary(random.Random(seed_of(seed)))), seed, strangers)
        ]
        loop.fit(self.network, pairs, [], schedule)

    def model(self, task: str, gold: list[Example], credits: list[str]) -> Model:
        """Not calibrated yet."""
        back_end = rnn.back_end(self.scheme, gold)
        info = {"method": "rnn", "licence": "CC BY-SA 4.0", "credits": credits}
        return Model(task, [self.tokenizer, self.features, self.network.export(), *back_end], info)


def in_runs(examples: Iterable[Example], chance: random.Random) -> Iterable[Example]:
    return preprocessing.running_text(list(examples), chance.getrandbits(32))


def labelled_by(model: Model, texts: Iterable[str], sure: float) -> list[Example]:
    """A label with less confidence than `sure` is UNSURE."""
    texts = list(texts)
    return [
        Example(
            text,
            [(one.start, one.end, one.tag if one.confidence >= sure else UNSURE) for one in labels],
            "model-labelled",
        )
        for text, labels in zip(texts, model.tag_many(texts, jobs=1), strict=True)
    ]
