"""Train the network that guesses a word's phones from its letters.

python -m recipes.letters DATA
"""

import numba
import numpy as np

from recipes import running
from recipes.cmudict import CREDIT, Entry, is_held_out, read_entries
from tagstream.pipeline import modelfile
from tagstream.rnn import Layer
from tagstream.training.loop import Schedule, fit
from tagstream.training.network import Trainable
from tagstream_plugins.tasks.speech.guessing import FIRST_SOUND, LETTERS, WEIGHTS, letter_ids

WIDTH, EPOCHS = 256, 6
RAREST = 12  # a letter's sound must occur this often; rarer ones are abbreviations and slips


@numba.njit
def _align(letters: np.ndarray, phones: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The best two phones for each letter, 0 for none, by `scores[letter, first, second]`."""
    best = np.full((len(letters) + 1, len(phones) + 1), -np.inf)
    taken = np.zeros((len(letters) + 1, len(phones) + 1, 3), np.int64)
    best[0, 0] = 0
    for i, letter in enumerate(letters):
        for j in range(len(phones) + 1):
            for count in range(min(j, 2) + 1):
                first, second = phones[j - 2] if count == 2 else 0, phones[j - 1] if count else 0
                score = best[i, j - count] + scores[letter, first, second]
                if score > best[i + 1, j] + 1e-9:
                    best[i + 1, j], taken[i + 1, j] = score, (count, first, second)
    sounds, j = np.zeros(len(letters), np.int64), len(phones)
    for i in range(len(letters), 0, -1):
        count, first, second = taken[i, j]
        sounds[i - 1], j = first * scores.shape[1] + second, j - count
    return sounds


def align(entries: list[Entry]) -> tuple[list[np.ndarray], list[str]]:
    """Each letter's sound, by Viterbi training from the words that have a phone a letter."""
    phones = ["", *sorted({phone for _, way in entries for phone in way})]
    spelt = [np.array([LETTERS.index(letter) for letter in word]) for word, _ in entries]
    said = [np.array([phones.index(phone) for phone in way]) for _, way in entries]
    counts = np.full((len(LETTERS), len(phones) ** 2), 0.1)
    even = [pair for pair in zip(spelt, said, strict=True) if len(pair[0]) == len(pair[1])]
    np.add.at(counts, tuple(map(np.concatenate, zip(*even, strict=True))), 1)
    counts[:, 0] = counts.sum(axis=1) / 5
    for _ in range(4):
        scores = np.log(counts / counts.sum(axis=1, keepdims=True))
        scores = scores.reshape(len(LETTERS), len(phones), len(phones))
        sounds = [_align(*pair, scores) for pair in zip(spelt, said, strict=True)]
        counts[:] = 0.01
        np.add.at(counts, (np.concatenate(spelt), np.concatenate(sounds)), 1)
    return sounds, [f"{first} {second}".strip() for first in phones for second in phones]


def train(entries: list[Entry], width: int, epochs: int) -> tuple[Trainable, list[str]]:
    entries = [(word, way) for word, way in entries if len(way) <= 2 * len(word)]
    aligned, names = align(entries)
    common = np.bincount(np.concatenate(aligned)) >= RAREST
    numbers, pairs = np.cumsum(common) - 1, []
    for (word, _), sounds in zip(entries, aligned, strict=True):
        if common[sounds].all():
            targets = numbers[sounds[::-1]]
            before = np.append(-1, FIRST_SOUND + targets[:-1])
            pairs.append((np.column_stack([letter_ids(word), before]), targets))
    layers = [
        Layer("lookup", width * 3 // 4),
        Layer("linear", width, "relu"),
        Layer("gru", width, residual=True),
        Layer("linear", width, "relu"),
        Layer("linear", int(common.sum()), "softmax"),
    ]
    network = Trainable(FIRST_SOUND + int(common.sum()), layers)
    fit(network, pairs, [], Schedule(epochs=epochs, batch=1536, rate=5e-3, decay=0.05))
    return network, [names[sound] for sound in np.flatnonzero(common)]


def main() -> None:
    given = running.start(running.parser(__doc__, WEIGHTS))
    entries = running.thinned(read_entries(given.data / "speech/text/cmudict.dict.gz"))
    network, sounds = train([e for e in entries if not is_held_out(e[0])], WIDTH, EPOCHS)
    modelfile.write(
        given.output, "speech", [network.export()], {"sounds": sounds, "credits": [CREDIT]}
    )


if __name__ == "__main__":
    main()
