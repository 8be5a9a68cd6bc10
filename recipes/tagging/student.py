"""Trains the shipped network on varied copies of the gold and model-labelled examples."""

import multiprocessing
import random

import numpy as np
import torch

from recipes.tagging.recipe import Recipe
from tagstream.pipeline.model import Model
from tagstream.pipeline.part import Part
from tagstream.training import loop
from tagstream.training.network import Trainable
from tagstream_plugins.tasks.tagging import preprocessing, rnn
from tagstream_plugins.tasks.tagging.calibration import calibrate
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.scheme import Scheme

COMMON = 6000  # ids, which are in order of frequency
_make_copy = None  # set before forking, so that workers inherit the data instead of unpickling it


def train(recipe: Recipe, labelled: list[Example]) -> Model:
    global _make_copy
    tokenizer, examples = recipe.tokenizer, recipe.gold + labelled

    def varied(seed: int) -> list[Example]:
        return list(
            preprocessing.running_text(list(recipe.vary(examples, random.Random(seed))), seed)
        )

    features = recipe.features(examples)
    features = preprocessing.learn(tokenizer, features, varied(0), limit=recipe.rows)
    scheme = preprocessing.find_scheme(tokenizer, recipe.gold, recipe.task.whole)

    def encoded(seed: int) -> list[loop.Pair]:
        pairs = preprocessing.encode(tokenizer, features, scheme, varied(seed))
        chance = np.random.default_rng(seed)
        for ids, _ in pairs:  # the first two templates are the word as written and in plain form
            ids[(ids[:, 1] > COMMON) & (chance.random(len(ids)) < recipe.strangers), :2] = -1
        return pairs

    _make_copy = encoded
    with multiprocessing.get_context("fork").Pool() as pool:
        pairs = [pair for copy in pool.imap(_copy, range(recipe.copies)) for pair in copy]

    torch.manual_seed(0)
    network = rnn.make_network(features, recipe.layers, scheme)
    loop.fit(network, pairs, [], recipe.schedule)
    return finish(recipe, labelled, features, network, scheme)


def finish(
    recipe: Recipe, labelled: list[Example], features: Part, network: Trainable, scheme: Scheme
) -> Model:
    if recipe.finish:
        examples = [e for seed in (0, 1) for e in recipe.finish(labelled, random.Random(seed))]
        pairs = preprocessing.encode(
            recipe.tokenizer, features, scheme, preprocessing.running_text(examples, 0)
        )
        loop.fit(network, pairs, [], loop.Schedule(1, 4096, 2e-3, forget=0.03))
    parts = [recipe.tokenizer, features, network.export(), *rnn.back_end(scheme, recipe.gold)]
    info = {"method": "rnn", "licence": "CC BY-SA 4.0", "credits": recipe.credits}
    return calibrate(Model(recipe.task, parts, info), recipe.dev)


def _copy(seed: int) -> list[loop.Pair]:
    return _make_copy(seed)
