"""Finds listed phrases among the tokenizer's steps, so whatever their case, accents or escapes."""

from collections.abc import Iterable

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.part import Part, Text
from tagstream_plugins.redaction.finding.recognisers import Found
from tagstream_plugins.redaction.finding.scanner import BEGINNING, END, GAP, MAX_GAP, START, WHOLE

MOST_STEPS = 64
Key = tuple[int, ...]


def keys_of_phrases(tokenizer: Part, phrases: list[str]) -> list[Key]:
    """The hashes of each phrase's words and signs."""
    keys: list[Key] = []
    cutting, base, between = tokenizer.start(None), 0, " " * MAX_GAP
    for at in range(0, len(phrases), 100):
        some = phrases[at : at + 100]
        text = between.join(some)
        notes = cutting.push(Text.of(text, base), True).spans
        edges = base + np.cumsum([len(phrase) + MAX_GAP for phrase in some[:-1]], dtype=int)
        hashes = np.split(notes[:, WHOLE], np.searchsorted(notes[:, START], edges))
        keys += [tuple(filter(None, each.tolist())) for each in hashes]
        base += len(text)
    return keys


class Phrases:
    def __init__(self, tagged: Iterable[tuple[Key, str]]) -> None:
        self._tags = {key: tag for key, tag in tagged if key}
        if any(len(key) > MOST_STEPS for key in self._tags):
            raise TagstreamError(f"A listed phrase can have at most {MOST_STEPS} words and signs.")
        self._beginnings = {key[:length] for key in self._tags for length in range(1, len(key))}
        self._firsts = {key[0] for key in self._tags}

    def find(self, notes: np.ndarray, final: bool) -> tuple[list[Found], int]:
        """The longest phrase at each step, and how many steps are done with."""
        found: list[Found] = []
        hashes = notes[:, WHOLE].tolist()
        if self._firsts.isdisjoint(hashes):
            return [], len(hashes)
        for first in (step for step, hashed in enumerate(hashes) if hashed in self._firsts):
            key: Key = ()
            longest = None
            for step in range(first, len(hashes)):
                is_over = key not in self._beginnings or notes[step, GAP] == BEGINNING
                if key and hashes[step] and is_over:
                    break
                key += (hashes[step],) if hashes[step] else ()
                if key in self._tags:
                    longest = notes.item(first, START), notes.item(step, END), self._tags[key]
            else:
                if not final:  # its last word may have another piece, or a longer phrase may follow
                    return found, first
            found += [longest] if longest else []
        return found, len(hashes)
