"""Recurrent networks that advance one step at a time."""

from tagstream.rnn.layers import Layer, quantise
from tagstream.rnn.network import Network
from tagstream.rnn.scorer import RnnScorer

__all__ = ["Layer", "Network", "RnnScorer", "quantise"]
