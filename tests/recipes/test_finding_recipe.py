import copy

import torch

from recipes.pii.speedups import speed_up
from tagstream.rnn import Layer
from tagstream.training.network import Trainable


def test_the_quicker_layers_have_pytorchs_gradients():
    torch.manual_seed(0)
    theirs = Trainable(50, [Layer("lookup", 8), Layer("gru", 8, residual=True), Layer("linear", 3)])
    speed_up(ours := copy.deepcopy(theirs))
    ids = torch.randint(-1, 50, (4, 9, 5), dtype=torch.int32)
    for network in (theirs, ours):
        network(ids).square().mean().backward()
    for expected, found in zip(theirs.parameters(), ours.parameters(), strict=True):
        torch.testing.assert_close(found.grad, expected.grad)
