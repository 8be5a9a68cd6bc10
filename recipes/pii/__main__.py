"""Trains `pii`: python -m recipes.pii DATA"""

import argparse
import logging
from pathlib import Path
from typing import Any

import numpy as np

from recipes import running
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
    "frequencies from wordfreq (Robyn Speer, CC BY-SA 4.0); places from GeoNames (CC BY 4.0); "
    "source code: see docs/models/pii.md",
]


def untrained(data: Path, mixture: Mixture, plans: list[int], texts: list[str]) -> list[Any]:
    """The parts, with a row in the network for each of the commonest features of `texts`."""
    tokenizer = FormTokenizer(None, {"plans": np.array(plans, np.int64)})
    features = FormFeatures(None, lexicon.build(data))
    keys, counts = np.unique(encode(tokenizer, features, texts).inputs, return_counts=True)
    keys = keys[np.argsort(-counts, kind="stable")]
    features = FormFeatures(None, features.arrays | {"keys": keys[keys >= 0][:ROWS]})
    labeller = FindingLabeller(None, {"everyday": lexicon.everyday(mixture.ordinary)})
    return [tokenizer, features, None, labeller]


def arguments() -> argparse.Namespace:
    parser = running.parser(__doc__, model_path("pii"))
    parser.add_argument("--rounds", type=int, default=14, help="each has new generated text")
    parser.add_argument("--rate", type=float, default=6e-3, help="of learning, at its highest")
    parser.add_argument("--start", type=Path, help="a model to go on from")
    return running.start(parser)


def main() -> None:
    given = arguments()
    logging.getLogger("faker").setLevel(logging.ERROR)
    numbers = phones.draw()
    mixture = Mixture(given.data, numbers, given.size)
    hard = HardCases(mixture)

    def texts() -> list[str]:
        return [*mixture.round(22_000), *hard.round()]

    tokenizer, features, scorer, labeller = (
        load(given.start).parts
        if given.start
        else untrained(given.data, mixture, phones.plans(numbers), texts())
    )
    network = Trainable(features.gives, training.LAYERS)
    if scorer:
        network.copy_from(scorer)
    settings = given.rounds, given.rate, given.size, given.seed, given.start
    sources = given.data / "pii", given.data / "text", Path(__file__).parent
    checkpoint = running.kept("pii.pt", *settings, *sources)
    for report in training.train(
        network, lambda: encode(tokenizer, features, texts()), given.rounds, given.rate, checkpoint
    ):
        print(report, flush=True)
    info = {"licence": "CC BY-SA 4.0", "credits": CREDITS}
    Model(Pii(), [tokenizer, features, network.export(), labeller], info).save(given.output)


if __name__ == "__main__":
    main()
