"""The `rnn` method: a one-way network that waits a few steps, and a decoder for legal paths."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from tagstream.errors import TagstreamError
from tagstream.pipeline.part import Part
from tagstream.rnn import Layer
from tagstream.training import loop
from tagstream.training.network import Trainable
from tagstream_plugins.tasks.tagging import preprocessing
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.labeller import SpanLabeller
from tagstream_plugins.tasks.tagging.scheme import Scheme
from tagstream_plugins.tasks.tagging.starting import Start

# A path this far behind (in nats) next to never wins, and dropping it saves a step or two of delay.
BEAM = 7.0
STEP_BUDGET = 4_000_000  # by default, train on about this many steps in all


def fit(
    task: Any, train: Sequence[Example], dev: list[Example], options: Any, start: Start | None
) -> list[Part]:
    parent: Any = start and start.model.parts
    tokenizer, features = parent[:2] if parent else task.front(train, options)
    if start and (rehearsed := start.rehearsal(train, options.seed)):
        train = random.Random(options.seed).sample(
            [*train, *rehearsed], len(train) + len(rehearsed)
        )
    train = list(preprocessing.running_text(train, options.seed))
    features = preprocessing.learn(tokenizer, features, train)
    scheme = preprocessing.find_scheme(tokenizer, train, task.whole)
    if start:
        known, body = parent[4].config.scheme, parent[2].config.layers[:-1]
        scheme = scheme.with_tags_of(known, start.kept)
    elif options.cell == "elman":
        body = elman_layers(options.size, options.look_ahead)
        scheme = Scheme.of_marks(scheme.tags[0], task.whole) if len(scheme.tags) == 1 else scheme
    else:
        body = gru_layers(64, options.size, options.size, options.look_ahead, dropout=0.2)

    torch.manual_seed(options.seed)
    network = make_network(features, body, scheme)
    pairs = preprocessing.encode(tokenizer, features, scheme, train)
    schedule = _schedule(sum(len(states) for _, states in pairs), options)
    if pairs[0][0].dtype.kind != "i":
        network = Trainable(network.inputs, [replace(body[0], type="linear"), *network.layers[1:]])
        schedule = replace(schedule, forget=0.0)
    if parent:
        places = {state: place for place, state in enumerate(known.states)}
        outputs = [-1 if known.binary else places.get(state, -1) for state in scheme.states]
        network.copy_from(parent[2], None if scheme == known else outputs)
        schedule = replace(schedule, rate=schedule.rate / 4, forget=0.02)
    held_out = preprocessing.encode(tokenizer, features, scheme, dev)
    fit = loop.fit_seen_rows if parent and body[0].type == "lookup" else loop.fit
    fit(network, pairs, held_out, schedule, judge=loop.error_rate)
    scorer = network.export(int8=options.cell == "gru")
    return [tokenizer, features, scorer, *back_end(scheme, train)]


def gru_layers(width: int, size: int, head: int, look_ahead: int, dropout: float) -> list[Layer]:
    """The GRU adds to its input, so the head sees each step's own features beside their context.

    With a `head` of 0 the output layer reads the window directly.
    """
    widen = [Layer("linear", size, dropout=dropout)] if width != size else []
    return [
        Layer("lookup", width),
        *widen,
        Layer("gru", size, residual=True, dropout=0.0 if widen else dropout),
        Layer("window", after=look_ahead),
        *([Layer("linear", head, "relu", dropout=dropout)] if head else []),
    ]


def elman_layers(size: int, look_ahead: int) -> list[Layer]:
    return [Layer("lookup", size), Layer("elman"), Layer("window", after=look_ahead)]


def make_network(features: Part, body: list[Layer], scheme: Scheme) -> Trainable:
    if not features.gives:
        raise TagstreamError(f"The features {features.name!r} must say how many values they give.")
    # The loss applies the softmax. The decoder needs none: it only compares a step's scores.
    classes = Layer("linear", len(scheme.states))
    output = Layer("linear", 1, "sigmoid") if scheme.binary else classes
    return Trainable(features.gives, [*body, output])


def back_end(scheme: Scheme, train: list[Example]) -> list[Part]:
    unspaced = scheme.whole and preprocessing.words_are_unspaced(train)
    return [scheme.decoder(BEAM), SpanLabeller.of(scheme, unspaced)]


def _schedule(steps: int, options: Any) -> loop.Schedule:
    """Small data gets small batches and more epochs, so that it has some hundreds of updates."""
    batch = min(max(steps // 64, 32), 1024)
    epochs = max(min(STEP_BUDGET // steps, 30), 3, min(400 * batch // steps, 400))
    return loop.Schedule(
        options.epochs or epochs, batch, 6e-3, patience=max(epochs // 3, 3), forget=0.05,
        seed=options.seed,
    )  # fmt: skip
