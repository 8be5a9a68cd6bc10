"""Which phone each 10 ms frame belongs to, learnt from the transcripts alone.

Viterbi training from a flat start: one Gaussian a state at first, then a small network.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba
import numpy as np
import scipy.fft
import torch

from recipes.acoustic.corpus import FRAME, Clip, Corpus
from recipes.acoustic.spectra import BANDS, WINDOW, Spectra
from recipes.cmudict import Pronunciations
from recipes.running import scaled

_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
PHONES = sorted(f"{_VOWELS} {_CONSONANTS}".split())
# State 0 is silence, phone p (from 1) has states 3p-2 to 3p, and the last is any unknown word.
UNKNOWN = 1 + 3 * len(PHONES)
CEPSTRA = 20
CONTEXT = np.array([-6, -4, -2, -1, 0, 1, 2, 4, 6])

States = TypeVar("States", np.ndarray, torch.Tensor)
Scorer = Callable[[torch.Tensor], torch.Tensor]


def phone_of(states: States) -> States:
    return (states + 2) // 3


def transcript_graph(text: str, lexicon: Pronunciations) -> tuple[np.ndarray, ...]:
    """Each node's state, whether it opens a word, and the arcs (from, to) besides self-loops."""
    states, opens, arcs, exits = [0], [False], [], [0]
    for word in text.split():
        spellings = [
            [
                1 + 3 * PHONES.index(phone.rstrip("012")) + part
                for phone in phones
                for part in range(3)
            ]
            for phones in lexicon.get(word, [])
        ]
        entries, exits = exits, []
        for spelling in spellings or [[UNKNOWN] * 2 * len(word)]:
            first, last = len(states), len(states) + len(spelling) - 1
            arcs += [(entry, first) for entry in entries]
            arcs += [(node, node + 1) for node in range(first, last)]
            states += spelling
            opens += [True] + [False] * (len(spelling) - 1)
            exits.append(last)
        arcs += [(node, len(states)) for node in exits]
        exits.append(len(states))
        states.append(0)
        opens.append(False)
    return np.array(states), np.array(opens), np.array(arcs), np.array(exits)


@numba.njit(nogil=True)
def best_path(
    scores: np.ndarray, states: np.ndarray, arcs: np.ndarray, exits: np.ndarray
) -> np.ndarray:
    back = np.empty((len(scores), len(states)), np.int16)
    best = np.full(len(states), -1e30)
    best[0] = 0.0
    for frame in range(len(scores)):
        before = best.copy()
        for node in range(len(states)):
            back[frame, node] = node
        for arc in range(len(arcs)):
            if before[arcs[arc, 0]] > best[arcs[arc, 1]]:
                best[arcs[arc, 1]] = before[arcs[arc, 0]]
                back[frame, arcs[arc, 1]] = arcs[arc, 0]
        for node in range(len(states)):
            best[node] += scores[frame, states[node]]
    path = np.empty(len(scores), np.int64)
    node = exits[best[exits].argmax()]
    for frame in range(len(scores) - 1, -1, -1):
        path[frame] = node
        node = back[frame, node]
    return path


class StateNetwork(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.prior = torch.zeros(UNKNOWN)
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(len(CONTEXT) * CEPSTRA, 256),
            torch.nn.ReLU(),
            torch.nn.Linear(256, 256),
            torch.nn.ReLU(),
            torch.nn.Linear(256, UNKNOWN),
        )

    def forward(self, cepstra: torch.Tensor, frames: torch.Tensor) -> torch.Tensor:
        return self.layers(cepstra[frames[:, None] + torch.from_numpy(CONTEXT)].flatten(1))


class Aligner:
    """Fills in a corpus's `states` and `opens`."""

    def __init__(self, corpus: Corpus, lexicon: Pronunciations) -> None:
        self.clips, self.lexicon = corpus.clips, lexicon
        self.states, self.opens = corpus.states, corpus.opens
        self.cepstra = torch.zeros(len(corpus.audio) + CONTEXT.max(), CEPSTRA)
        spectra = Spectra()
        cosines = torch.tensor(scipy.fft.dct(np.eye(BANDS), norm="ortho")[:, :CEPSTRA]).float()
        for clip in corpus.clips:
            wave = torch.from_numpy(corpus.audio[clip.start : clip.end]).float().view(1, -1)
            starts = torch.arange(clip.end - clip.start) * FRAME - (WINDOW - FRAME) // 2
            bands = spectra(wave, starts.clamp(min=0)[None])[0]
            cepstra = torch.logaddexp(bands, bands.max() - 14) @ cosines
            self.cepstra[clip.start : clip.end] = cepstra - cepstra.mean(0)
        self.cepstra /= self.cepstra.std(0)

    def learn(self) -> None:
        read = [clip for clip in self.clips if clip.source == "librispeech"]
        sample = sorted(read, key=lambda clip: clip.end - clip.start)[:600]
        for clip in sample:
            self.spread_evenly(clip)
        for _ in range(12):
            self.realign(sample, self.fit_gaussians(sample))
        network = StateNetwork()
        for clips in (sample, self.clips[::8], self.clips[1::4], self.clips[2::4], self.clips):
            self.fit_network(network, sample)
            self.apply(network, clips)
            sample = clips

    def apply(self, network: StateNetwork, clips: Sequence[Clip]) -> None:
        # Less than the whole prior is divided out, or phones would spread into the pauses.
        self.realign(clips, lambda frames: network(self.cepstra, frames) - 0.8 * network.prior)

    def spread_evenly(self, clip: Clip) -> None:
        states = transcript_graph(clip.text, self.lexicon)[0]
        loud = np.flatnonzero(self.cepstra[clip.start : clip.end, 0] > -0.7) + clip.start
        spoken = states[states > 0]
        self.states[loud] = spoken[np.arange(len(loud)) * len(spoken) // len(loud)]

    def known_frames(self, clips: Sequence[Clip]) -> tuple[torch.Tensor, torch.Tensor]:
        frames = np.concatenate([np.arange(clip.start, clip.end) for clip in clips])
        frames = frames[self.states[frames] != UNKNOWN]
        return torch.from_numpy(frames), torch.from_numpy(self.states[frames]).long()

    def fit_gaussians(self, clips: Sequence[Clip]) -> Scorer:
        def moments(frames: torch.Tensor) -> torch.Tensor:
            before, now, after = (self.cepstra[frames + shift, :13] for shift in (-2, 0, 2))
            rows = torch.cat([now, after - before, after + before - 2 * now], 1)
            return torch.cat([rows, rows.square()], 1)

        frames, states = self.known_frames(clips)
        rows = moments(frames)
        sums = rows.mean(0).repeat(UNKNOWN, 1).index_add(0, states, rows)
        mean, square = (sums / (states.bincount(minlength=UNKNOWN)[:, None] + 1)).chunk(2, 1)
        variance = square - mean.square()
        weights = torch.cat([mean / variance, -0.5 / variance], 1).T
        bias = -0.5 * (mean.square() / variance + variance.log()).sum(1)
        return lambda frames: moments(frames) @ weights + bias

    def fit_network(self, network: StateNetwork, clips: Sequence[Clip]) -> None:
        frames, states = self.known_frames(clips)
        optimiser = torch.optim.Adam(network.parameters())
        for step, batch in enumerate(torch.randint(len(frames), (updates := scaled(1500), 256))):
            optimiser.param_groups[0]["lr"] = 3e-3 * (1 - step / updates)
            optimiser.zero_grad()
            logits = network(self.cepstra, frames[batch])
            torch.nn.functional.cross_entropy(logits, states[batch]).backward()
            optimiser.step()
        network.prior = (states.bincount(minlength=UNKNOWN) + 10).log()

    def realign(self, clips: Sequence[Clip], scorer: Scorer) -> None:
        @torch.no_grad()
        def align(clip: Clip) -> None:
            scores = scorer(torch.arange(clip.start, clip.end))
            scores = torch.cat([scores, scores[:, 1:].amax(1, keepdim=True) - 2.5], 1)
            states, opens, arcs, exits = transcript_graph(clip.text, self.lexicon)
            path = best_path(scores.numpy(), states, arcs, exits)
            self.states[clip.start : clip.end] = states[path]
            self.opens[clip.start : clip.end] = opens[path] & (np.diff(path, prepend=-1) != 0)

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(align, clips))
