"""EM for left-to-right word models whose states all share one covariance.

Three takes give a state about ten frames: enough for a mean, but not for variances of its own.
"""

from typing import NamedTuple

import numpy as np

from tagstream.hmm import Gaussian
from tagstream.hmm.chain import Chain
from tagstream.hmm.learning import Data, baum_welch

FRAMES_A_STATE = 3.5
ROUNDS, ITERATIONS = 2, 2


class Frames(NamedTuple):
    """A take's features, and the frames where its word seems to start and end."""

    rows: np.ndarray
    start: int
    end: int


class Learnt(NamedTuple):
    whitening: np.ndarray  # [d, d]: rows times this have unit covariance about their state's mean
    words: list[np.ndarray]  # each word's whitened means, [states, d]
    rest: np.ndarray  # the whitened frames outside the words


def learn(words: list[list[Frames]]) -> Learnt:
    """`words` holds two or more takes of each word."""
    rows = [[take.rows.astype(np.float64) for take in takes] for takes in words]
    # Each state's share in each frame of each take. The first and last states are not the word's.
    shares = [_even_shares(takes) for takes in words]
    for _ in range(ROUNDS):
        whitening = _whitening(rows, shares)
        shares = [
            _realign([x @ whitening for x in xs], own) for xs, own in zip(rows, shares, strict=True)
        ]
    whitening = _whitening(rows, shares)
    means = [_means(xs, own)[1:-1] @ whitening for xs, own in zip(rows, shares, strict=True)]
    outside = np.concatenate([share[:, 0] + share[:, -1] > 0.5 for own in shares for share in own])
    return Learnt(whitening, means, np.vstack([x for xs in rows for x in xs])[outside] @ whitening)


def _even_shares(takes: list[Frames]) -> list[np.ndarray]:
    lengths = [take.end - take.start for take in takes]
    states = max(3, int(np.median(lengths) / FRAMES_A_STATE))
    paths = (
        np.clip((np.arange(len(take.rows)) - take.start) * states // length, -1, states) + 1
        for take, length in zip(takes, lengths, strict=True)
    )
    return [np.eye(states + 2)[path] for path in paths]


def _means(takes: list[np.ndarray], shares: list[np.ndarray]) -> np.ndarray:
    rows, weights = np.vstack(takes), np.vstack(shares) + 1e-9
    return weights.T @ rows / weights.sum(axis=0)[:, None]


def _realign(takes: list[np.ndarray], shares: list[np.ndarray]) -> list[np.ndarray]:
    """The shares after some steps of EM. Takes are whitened, and no variance may fall under 1."""
    means = _means(takes, shares)
    states, size = means.shape
    # A take may begin on its word's first sound.
    start = np.r_[0.9, 0.1, np.zeros(states - 2)]
    moves = 0.7 * np.eye(states) + 0.3 * np.eye(states, k=1)
    chain, emissions, _ = baum_welch(
        Chain(start, moves / moves.sum(axis=1, keepdims=True)),
        Gaussian(means, np.ones_like(means)),
        Data.of(takes, 1)._replace(floor=np.ones(size)),
        ITERATIONS,
        0,
    )
    shares = [np.empty((len(take), states)) for take in takes]
    for take, share in zip(takes, shares, strict=True):
        chain.smooth(emissions, take, share)
    return shares


def _whitening(rows: list[list[np.ndarray]], shares: list[list[np.ndarray]]) -> np.ndarray:
    """From how far each take lies from the means of the others, as a new take will."""
    gaps = []
    for takes, own in zip(rows, shares, strict=True):
        sums = [share.T @ take for take, share in zip(takes, own, strict=True)]
        counts = [share.sum(axis=0) for share in own]
        all_sums, all_counts = sum(sums), sum(counts)
        for take, share, total, count in zip(takes, own, sums, counts, strict=True):
            others = all_counts - count
            others[[0, -1]] = 0
            path = share.argmax(axis=1)
            seen = others[path] > 0.5
            gaps.append(take[seen] - (all_sums - total)[path[seen]] / others[path[seen], None])
    gap = np.vstack(gaps)
    frames, size = gap.shape
    covariance = gap.T @ gap / max(frames, 1)
    share = 5 * size / (5 * size + frames)  # the fewer the frames, the less correlations count
    covariance = (1 - share) * covariance + share * np.diag(covariance.diagonal() + 1e-4)
    return np.linalg.inv(np.linalg.cholesky(covariance)).T
