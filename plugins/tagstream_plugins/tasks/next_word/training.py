"""Training the `rnn` method's network."""

from typing import Any

import numpy as np
import torch

from tagstream.ngram import END, Vocabulary
from tagstream.rnn import Layer
from tagstream.training import loop
from tagstream.training.network import Trainable
from tagstream_plugins.tasks.next_word.rnn import RnnPredictor

USUAL_VOCABULARY = 5_000  # the softmax is most of the work
ENOUGH_TO_SPLIT = 400  # sentences; with fewer, all are learnt from
STEP_BUDGET = 1_200_000  # by default, train on about this many words in all


def train_rnn(train: list[list[str]], dev: list[list[str]], options: Any) -> RnnPredictor:
    words = Vocabulary.of(train, options.vocabulary or USUAL_VOCABULARY)
    pairs, held_out = _pairs(words, train), _pairs(words, dev)
    if not held_out and len(pairs) >= ENOUGH_TO_SPLIT:
        held_out = pairs[::20]
        del pairs[::20]
    targets = np.concatenate([following for _, following in pairs])

    torch.manual_seed(options.seed)
    size, dropout = options.size, 0.3
    layers = [
        Layer("lookup", size),
        Layer("gru", size, dropout=dropout),
        Layer("linear", len(words), "softmax", dropout=dropout),
    ]
    network = Trainable(len(words), layers)
    table, _, output = network.stack
    # A word has one vector, going in and coming out; and the network starts as a unigram model.
    output.weight = table.weight
    counts = np.bincount(targets, minlength=len(words)) + 0.1
    output.bias = torch.nn.Parameter(torch.tensor(np.log(counts / counts.sum())).float())

    batch = min(max(len(targets) // 64, 32), 256)
    epochs = max(min(STEP_BUDGET // len(targets), 20), 1, min(400 * batch // len(targets), 400))
    schedule = loop.Schedule(options.epochs or epochs, batch, 8e-3, decay=0.1, seed=options.seed)
    loop.fit(network, pairs, held_out, schedule)
    scorer = network.export()
    return RnnPredictor(scorer.config, scorer.arrays | {"words": words.to_array()})


def _pairs(words: Vocabulary, sentences: list[list[str]]) -> list[loop.Pair]:
    """For each sentence: its words after START, and the same words before END."""
    ids = words.encode_sentences(sentences).astype(np.int64)
    marked = np.split(ids, np.flatnonzero(ids == END) + 1)[:-1]
    return [(sentence[:-1, None], sentence[1:]) for sentence in marked]
