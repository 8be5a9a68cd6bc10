"""Guesses how an English word is said from its letters.

A small network reads the word from its end, where English decides most. For each letter it sees
those still to come and the sound that it gave the last, and chooses no phone, one or two.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from tagstream.files import read_bytes
from tagstream.pipeline import modelfile
from tagstream.pipeline.compiled import fresh
from tagstream.rnn import Network
from tagstream_plugins.models import model_path

WEIGHTS = model_path("en-letters")
LETTERS = " 'abcdefghijklmnopqrstuvwxyz"
WORD = re.compile("[a-z][a-z']{0,39}")
AHEAD = 9  # how many letters it sees, counting the one that it is at
FIRST_SOUND = AHEAD * len(LETTERS) + 2 * len(LETTERS) ** 2  # the ids before this are letters'
BEAM = 4
DOUBT = 1.5  # a second guess is kept if its log probability is this near the first's


def letter_ids(word: str) -> np.ndarray:
    """A row for each letter, the last first: it and the next few, and two pairs of them."""
    size = len(LETTERS)
    codes = np.array([*map(LETTERS.index, reversed(word)), *[0] * AHEAD], np.int32)
    ahead = codes[np.arange(len(word))[:, None] + np.arange(AHEAD)]
    pairs = ahead[:, :2] * size + ahead[:, 1:3] + [AHEAD * size, AHEAD * size + size**2]
    return np.hstack([ahead + np.arange(AHEAD) * size, pairs], dtype=np.int32)


class Guesser:
    """`sounds` names the network's outputs: "", "K", "K S" and so on."""

    def __init__(self, network: Network, sounds: Sequence[str]) -> None:
        self.network, self.sounds = network, sounds

    def guess(self, word: str) -> list[str]:
        """One or two pronunciations, the likelier first; none unless it is in English letters."""
        if not WORD.fullmatch(word):
            return []
        paths: list[tuple[float, tuple[int, ...], Any]] = [(0.0, (), fresh(self.network))]
        for letters in letter_ids(word).tolist():
            longer = []
            for score, said, state in paths:
                before = FIRST_SOUND + said[0] if said else -1
                scores = state.advance(np.array([[*letters, before]], np.int32))[0]
                best = np.argsort(-scores)[:BEAM].tolist()
                longer += [(score + scores[sound], (sound, *said), state) for sound in best]
            longer.sort(key=lambda path: -path[0])
            paths = [(score, said, state.copy()) for score, said, state in longer[:BEAM]]
        ways: dict[str, float] = {}
        for score, said, _ in paths:
            if way := " ".join(filter(None, (self.sounds[sound] for sound in said))):
                ways[way] = np.logaddexp(ways.get(way, -np.inf), score)
        ranked = sorted(ways, key=lambda way: -ways[way])
        return [way for way in ranked[:2] if ways[way] > ways[ranked[0]] - DOUBT]


@cache
def shipped_guesser() -> Guesser:
    _, parts, info = modelfile.parse(read_bytes(WEIGHTS))
    assert isinstance(parts[0], Network)
    return Guesser(parts[0], info["sounds"])
