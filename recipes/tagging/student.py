"""Trains the shipped network on varied copies of the gold and model-labelled examples."""

import multiprocessing
import random
from dataclasses import replace

from recipes.running import scaled, seed_of
from recipes.tagging.recipe import Recipe
from recipes.tagging.tuning import Student
from tagstream.pipeline.model import Model
from tagstream.training import loop
from tagstream_plugins.tasks.tagging import preprocessing
from tagstream_plugins.tasks.tagging.calibration import calibrate
from tagstream_plugins.tasks.tagging.corpus import Example

_make_copy = None  # set before forking, so that workers inherit the data instead of unpickling it


def train(recipe: Recipe, labelled: list[Example]) -> Model:
    global _make_copy
    tokenizer, examples = recipe.tokenizer, recipe.gold + labelled

    def varied(seed: int) -> list[Example]:
        return list(
            preprocessing.running_text(recipe.vary(examples, random.Random(seed_of(seed))), seed)
        )

    def encoded(seed: int) -> list[loop.Pair]:
        return student.encode(varied(seed), seed, recipe.strangers)

    features = recipe.features(examples)
    features = preprocessing.learn(tokenizer, features, varied(0), limit=recipe.rows)
    scheme = preprocessing.find_scheme(tokenizer, recipe.gold, recipe.task.whole)
    student, _make_copy = Student(tokenizer, features, recipe.layers, scheme), encoded
    with multiprocessing.get_context("fork").Pool() as pool:
        pairs = [pair for copy in pool.imap(_copy, range(scaled(recipe.copies))) for pair in copy]
    loop.fit(
        student.network, pairs, [], replace(recipe.schedule, epochs=scaled(recipe.schedule.epochs))
    )
    if recipe.finish:
        last = [e for seed in (0, 1) for e in recipe.finish(labelled, random.Random(seed_of(seed)))]
        pairs = student.encode(list(preprocessing.running_text(last, 0)), 0)
        loop.fit(student.network, pairs, [], loop.Schedule(1, 4096, 2e-3, forget=0.03))
    return calibrate(student.model(recipe.task.name, recipe.gold, recipe.credits), recipe.dev)


def _copy(seed: int) -> list[loop.Pair]:
    return _make_copy(seed)
