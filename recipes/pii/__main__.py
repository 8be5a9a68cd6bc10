"""Trains `pii`: python -m recipes.pii DATA"""

import argparse
import logging
import random
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import torch

from recipes.pii import lexicon, phones, training
from recipes.pii.encoding import encode
from recipes.pii.hard_cases import HardCases
from recipes.pii.mixture import Mixture
from tagstream.pipeline.model import Model, load
from tagstream.training.network import Trainable
from tagstream_plugins.models import model_path
from tagstream_plugins.redaction.finding.parts import FindingLabeller, FormFeatures, FormTokenizer
from tagstream_plugins.redaction.finding.task import Pii

ROWS = 50_000  # of the look-up table
CREDITS = [
    "Gretel, gretel-pii-masking-en-v1 (Apache 2.0); CAPID (Ponomarenko, MIT); presidio-research "
    "(Microsoft, MIT; identities from Fake Name Generator, Corban Works, CC BY-SA 3.0 US); "
    "pii-anon-eval-data (Holla, CC0); kiji-proxy (Dataiku, Apache 2.0); Arena-Hard (LMArena, "
    "Apache 2.0)",
    "GermEval 2014 (Benikova et al.) and AnCora (Taulé et al.), CC BY 4.0; Universal NER (Mayhew "
    "et al.), CC BY-SA 4.0; POPCORN (Emvista), MIT; Europeana Newspapers, CC0",
    "The corpora, raw text and word lists of en-names and zh-names, which model-labelled the raw "
    "text: see docs/models/text-data.md",
    "Values from Faker (MIT); phone plans from libphonenumber (Google, Apache 2.0); word "
    "frequencies from wordfreq (Robyn Speer, CC BY-SA 4.0); source code: see docs/models/pii.md",
]


def first_course(data: Path, mixture: Mixture, plans: list[int], rounds: int) -> Iterator[Model]:
    """The model after each round."""
    tokenizer = FormTokenizer(None, {"plans": np.array(plans, np.int64)})
    features = FormFeatures(None, lexicon.build(data))
    documents = list(mixture.round(32_000))
    keys, counts = np.unique(encode(tokenizer, features, documents).inputs, return_counts=True)
    keys = keys[np.argsort(-counts, kind="stable")]
    features = FormFeatures(None, features.arrays | {"keys": keys[keys >= 0][:ROWS]})
    labeller = FindingLabeller(None, {"everyday": lexicon.everyday(mixture.ordinary)})
    network = Trainable(features.gives, training.LAYERS)
    texts = chain([documents], (list(mixture.round(32_000)) for _ in count()))
    return _trained(
        [tokenizer, features, network, labeller], texts, range(_first_rounds(rounds)), rounds
    )


def second_course(model: Model, mixture: Mixture, rounds: int) -> Iterator[Model]:
    random.seed(1)
    tokenizer, features, scorer, labeller = model.parts
    network, hard = Trainable(features.gives, training.LAYERS), HardCases(mixture)
    network.copy_from(scorer)
    texts = ([*mixture.round(22_000), *hard.round()] for _ in count())
    return _trained(
        [tokenizer, features, network, labeller],
        texts,
        range(_first_rounds(rounds), rounds),
        rounds,
    )


def _first_rounds(rounds: int) -> int:
    return round(0.4 * rounds)


def _trained(
    parts: list[Any], texts: Iterable[list[str]], course: range, rounds: int
) -> Iterator[Model]:
    tokenizer, features, network, labeller = parts
    encoded = (encode(tokenizer, features, documents) for documents in texts)
    info = {"licence": "CC BY-SA 4.0", "credits": CREDITS}
    for report in training.train(network, encoded, course, rounds):
        print(report, flush=True)
        yield Model(Pii(), [tokenizer, features, network.export(), labeller], info)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pii/ and text/")
    parser.add_argument("--out", type=Path, default=model_path("pii"))
    parser.add_argument("--rounds", type=int, default=11, help="each has new generated text")
    parser.add_argument("--size", type=float, default=1.0, help="of a round; less for a trial")
    parser.add_argument("--first", type=Path, help="the model after the first course, to skip it")
    given = parser.parse_args()
    logging.getLogger("faker").setLevel(logging.ERROR)
    random.seed(0)
    torch.manual_seed(0)
    numbers = phones.draw()
    mixture = Mixture(given.data, numbers, given.size)
    if not given.first:
        for model in first_course(given.data, mixture, phones.plans(numbers), given.rounds):
            model.save(given.out)
    for model in second_course(load(given.first or given.out), mixture, given.rounds):
        model.save(given.out)


if __name__ == "__main__":
    main()
