"""The step kernel against plain NumPy and against PyTorch on the same weights."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from tagstream import TagstreamError
from tagstream.rnn import Layer, Network, RnnScorer
from tagstream.training import loop
from tagstream.training.network import Trainable

OUTPUTS = {
    "softmax": lambda z: np.exp(z) / np.exp(z).sum(),
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "linear": lambda z: z,
}


def mixed_layers(size):
    return [
        Layer("window", before=1, after=1),
        Layer("linear", size, "relu"),
        Layer("gru", size, residual=True),
        Layer("norm"),
        Layer("gru", size + 3),
        Layer("window", after=2),
        Layer("linear", 7, "softmax"),
    ]


def transformer_twin(before, after):
    block = Layer("transformer", 21, before=before, after=after, heads=2)
    layers = [Layer("gru", 16), block, Layer("window", after=1), Layer("linear", 16, "gelu"), block]
    twin = Trainable(5, [*layers, Layer("linear", 3)]).eval()
    for index in (1, 4):
        torch.nn.init.normal_(twin.stack[index].distance_bias)
    return twin


@pytest.mark.parametrize("g", OUTPUTS)
@pytest.mark.parametrize("one_hot", [True, False])
def test_the_elman_cell_follows_its_equations(g, one_hot):
    random = np.random.default_rng(0)
    wx, wh, wy, b, c = (
        random.normal(0, 0.3, shape).astype(np.float32)
        for shape in [(11, 6), (11, 11), (3, 11), 11, 3]
    )
    ids = random.integers(0, 6, 300)
    x = np.eye(6)[ids] if one_hot else random.normal(size=(300, 6))
    a, expected = np.zeros(11), []
    for row in x:
        a = np.tanh(wh @ a + wx @ row + b)
        expected.append(OUTPUTS[g](wy @ a + c))

    first = Layer("lookup" if one_hot else "linear", 11)
    arrays = {"0.weight": wx.T if one_hot else wx, "0.bias": np.zeros(11, np.float32)}
    arrays |= {"1.recurrent": wh, "1.recurrent_bias": b, "2.weight": wy, "2.bias": c}
    network = Network.of(6, [first, Layer("elman"), Layer("linear", 3, g)], arrays)
    assert network.run(ids[:, None] if one_hot else x) == pytest.approx(
        np.array(expected), abs=3e-5
    )


@pytest.mark.parametrize("size", [1, 21, 64])
def test_stacked_grus_match_torch(size):
    torch.manual_seed(size)
    gru, x = torch.nn.GRU(5, size, num_layers=2), torch.randn(2000, 5)
    names = {"weight": "weight_ih", "bias": "bias_ih"}
    names |= {"recurrent": "weight_hh", "recurrent_bias": "bias_hh"}
    arrays = {
        f"{i}.{ours}": getattr(gru, f"{theirs}_l{i}").detach().numpy()
        for i in range(2)
        for ours, theirs in names.items()
    }
    found = Network.of(5, [Layer("gru", size)] * 2, arrays).run(x.numpy())
    assert np.abs(found - gru(x)[0].detach().numpy()).max() < 2e-5


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.05)])
@pytest.mark.parametrize("size", [9, 32, 50])
def test_an_exported_network_gives_its_twins_scores(size, int8, tolerance):
    torch.manual_seed(size)
    twin, x = Trainable(13, mixed_layers(size)).eval(), torch.randn(1, 60, 13)
    expected = twin(x).log_softmax(-1)[0].detach().numpy()
    assert np.abs(twin.export(int8).run(x[0].numpy()) - expected).max() < tolerance


@pytest.mark.parametrize(("before", "after"), [(0, 0), (9, 2), (2, 5)])
@pytest.mark.parametrize("steps", [1, 4, 50])
def test_a_transformer_matches_torchs_own(before, after, steps):
    torch.manual_seed(steps)
    theirs = torch.nn.TransformerEncoderLayer(16, 2, 21, 0.0, "gelu", norm_first=True)
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    x, biases = torch.randn(steps, 16), torch.randn(2, before + 1 + after)
    mask = torch.full((2, steps, steps), -torch.inf)
    for t in range(steps):
        for other in range(max(0, t - before), min(steps, t + after + 1)):
            mask[:, t, other] = biases[:, other - t + before]
    names = {"attention_norm.": "norm1.", "project.": "self_attn.in_proj_", "feed_norm.": "norm2."}
    names |= {"merge.": "self_attn.out_proj.", "expand.": "linear1.", "contract.": "linear2."}
    arrays = {
        f"0.{ours}{kind}": theirs.state_dict()[name + kind].numpy()
        for ours, name in names.items()
        for kind in ("weight", "bias")
    }
    block = Layer("transformer", 21, before=before, after=after, heads=2)
    network = Network.of(16, [block], arrays | {"0.distance_bias": biases.numpy()})
    assert network.look_ahead == after
    assert network.run(x.numpy()) == pytest.approx(theirs(x, mask).detach().numpy(), abs=3e-4)


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.05)])
def test_exported_transformers_give_their_twins_scores_in_any_blocks(int8, tolerance):
    torch.manual_seed(0)
    twin, x, lengths = transformer_twin(6, 2), torch.randn(4, 30, 5), [30, 1, 3, 17]
    expected = twin(x, torch.tensor(lengths)).detach()
    rows, expected = (
        np.concatenate([one[:length] for one, length in zip(batch, lengths, strict=True)])
        for batch in (x.numpy(), expected.numpy())
    )
    network, ends = twin.export(int8), np.cumsum(lengths)
    whole, state = network.start().advance(rows, ends), network.start()
    assert np.abs(whole - expected).max() < tolerance
    steps = [state.advance(row[None], ends[ends == t]) for t, row in enumerate(rows, 1)]
    assert np.array_equal(np.concatenate(steps), whole)


@pytest.mark.parametrize(("width", "heads"), [(6, 2), (21, 3), (40, 2)])
def test_heads_of_any_size_give_their_twins_scores(width, heads):
    torch.manual_seed(width)
    block = Layer("transformer", 8, before=20, after=3, heads=heads)
    twin, x = Trainable(width, [block, Layer("linear", 3)]).eval(), torch.randn(1, 70, width)
    expected = twin(x)[0].detach().numpy()
    assert twin.export(False).run(x[0].numpy()) == pytest.approx(expected, abs=1e-4)


def test_heads_must_share_the_width_evenly():
    with pytest.raises(TagstreamError, match="uneven heads"):
        Trainable(13, [Layer("transformer", 8, heads=2)]).export()


def test_int8_products_are_exact_for_inputs_that_seven_bits_hold():
    random = np.random.default_rng(1)
    weights = random.choice([-127, 127, -3, 50], (70, 200)).astype(np.int8)
    x = random.choice([0, 127, 127, 5], (20, 200)).astype(np.float32)
    arrays = {"0.weight": weights, "0.weight_scale": np.ones(70, "f"), "0.bias": np.zeros(70, "f")}
    found = Network.of(200, [Layer("linear", 70)], arrays).run(x)
    assert found == pytest.approx(x @ weights.T.astype(float), rel=1e-6)


def test_a_single_sigmoid_scores_zero_and_one():
    arrays = {"0.weight": np.array([[2]], "f"), "0.bias": np.array([-1], "f")}
    scores = RnnScorer.of(1, [Layer("linear", 1, "sigmoid")], arrays).run(np.array([[1.0]]))
    one = 1 / (1 + np.exp(-1))
    assert np.exp(scores[0]) == pytest.approx([1 - one, one], abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_blocks_and_earlier_sentences_change_no_bit(seed):
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = Trainable(40, [Layer("lookup", 13), *mixed_layers(21)]).export()
    ids = random.integers(-1, 40, (50, 3))
    ends = np.unique([*random.integers(1, 50, 8), 50])
    expected = np.concatenate([network.run(part) for part in np.split(ids, ends[:-1])])
    state, found, at = network.start(), [], 0
    for to in [*np.unique(random.integers(1, 50, 15)), 50]:
        found.append(state.advance(ids[at:to], ends[(ends > at) & (ends <= to)]))
        at = to
    assert np.array_equal(np.concatenate(found), expected)


def test_wrong_inputs_and_weights_are_refused():
    network = Trainable(4, [Layer("lookup", 8), Layer("linear", 2)]).export()
    with pytest.raises(ValueError, match="beyond the end"):
        network.run(np.array([[4]]))
    with pytest.raises(TagstreamError, match="shape"):
        Trainable(4, [Layer("linear", 2)]).export().run(np.zeros((1, 5)))
    with pytest.raises(TagstreamError, match=r"0\.weight"):
        RnnScorer.of(5, network.config.layers, network.arrays)


def test_a_processor_without_avx2_gives_the_same_products(tmp_path):
    generic = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    program = """
import numpy as np
from tagstream.rnn import Layer, Network
w = np.resize(np.array([127, 127, -127, -127, 9], np.int8), (40, 64))
x = np.resize(np.array([127, 127, 0], "f"), (2, 64))
arrays = {"0.weight": w, "0.weight_scale": np.ones(40, "f"), "0.bias": np.zeros(40, "f")}
print(np.allclose(Network.of(64, [Layer("linear", 40)], arrays).run(x), x @ w.T, 1e-6))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | generic, capture_output=True, text=True
    )
    assert done.stdout == "True\n", done.stderr


def test_training_learns_what_only_memory_can_tell():
    random = np.random.default_rng(0)
    sequences = [random.integers(0, 2, (12, 1)).astype(np.int32) for _ in range(300)]
    pairs = [(x, np.append([0, 0], x[:-2, 0]).astype(np.int64)) for x in sequences]
    torch.manual_seed(0)
    twin = Trainable(2, [Layer("lookup", 16), Layer("elman"), Layer("linear", 1, "sigmoid")])
    loop.fit(twin, pairs[:-20], pairs[-20:-10], loop.Schedule(epochs=10, batch=128, rate=0.02))
    network = twin.export(int8=False)
    assert all(np.array_equal(network.run(x).argmax(1), y) for x, y in pairs[-10:])
