"""Trains `pii`: python -m recipes.pii DATA"""

import argparse
import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import torch

from recipes.pii import lexicon, phones, training
from recipes.pii.encoding import Encoded, encode
from recipes.pii.mixture import Mixture
from tagstream.pipeline.model import Model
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


def build(data: Path, rounds: int, size: float) -> Iterator[Model]:
    """The model after each round."""
    random.seed(0)
    torch.manual_seed(0)
    numbers = phones.draw()
    tokenizer = FormTokenizer(None, {"plans": np.array(phones.plans(numbers), np.int64)})
    features = FormFeatures(None, lexicon.build(data))
    mixture = Mixture(data, numbers, size)
    documents = list(mixture.round())
    keys, counts = np.unique(encode(tokenizer, features, documents).inputs, return_counts=True)
    keys = keys[np.argsort(-counts, kind="stable")]
    features = FormFeatures(None, features.arrays | {"keys": keys[keys >= 0][:ROWS]})
    labeller = FindingLabeller(None, {"everyday": lexicon.everyday(mixture.ordinary)})

    def encoded() -> Iterator[Encoded]:
        for number in count():
            yield encode(tokenizer, features, list(mixture.round()) if number else documents)

    network = Trainable(features.gives, training.LAYERS)
    info = {"licence": "CC BY-SA 4.0", "credits": CREDITS}
    for report in training.train(network, encoded(), rounds):
        print(report, flush=True)
        yield Model(Pii(), [tokenizer, features, network.export(), labeller], info)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pii/ and text/")
    parser.add_argument("--out", type=Path, default=model_path("pii"))
    parser.add_argument("--rounds", type=int, default=11, help="each has new generated text")
    parser.add_argument("--size", type=float, default=1.0, help="of a round; less for a trial")
    arguments = parser.parse_args()
    for model in build(arguments.data, arguments.rounds, arguments.size):
        model.save(arguments.out)


if __name__ == "__main__":
    main()
