"""The filter that adds the user's lists, patterns, models and recognisers to `pii`'s own findings.

Each source says how far it has settled. Findings that overlap are resolved once all have settled
past them. With none of these options, the filter is left out.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from tagstream.pipeline.labels import Label
from tagstream.pipeline.part import Part, State, Steps
from tagstream_plugins.redaction.finding.labelling import LONGEST_KEY
from tagstream_plugins.redaction.finding.lists import Phrases
from tagstream_plugins.redaction.finding.options import KINDS
from tagstream_plugins.redaction.finding.recognisers import CONTEXT, Recogniser
from tagstream_plugins.redaction.finding.scanner import END, MAX_GAP, NOTES, START, WHOLE
from tagstream_plugins.redaction.finding.taggers import MOST_CONFIDENT, Tagger, Tagging

# Where findings overlap, the highest rank decides the tag.
OWN, SUSPECTED, OTHER_MODEL, FIXED_FORM, KNOWN, RECOGNISED, NEVER, ALWAYS = range(8)
_NO_NOTES = np.empty((0, NOTES), np.int64)
_CORE = re.compile(r"(?s)(?:\\[nrt]|%20|\W)*+(.*\w)?")


class Claim(NamedTuple):
    start: int
    end: int
    rank: int
    tag: str
    confidence: float = 1.0


class Merger(Part):
    name = "pii-merger"
    stage = "filter"

    def __init__(
        self, lists: dict[int, Phrases], recognisers: Sequence[Recogniser],
        taggers: Sequence[Tagger], wanted: Sequence[str],
    ) -> None:  # fmt: skip
        super().__init__()
        self.lists, self.recognisers, self.taggers = lists, recognisers, taggers
        self.unwanted = set(KINDS) - set(wanted)
        self.look_ahead = max((m.look_ahead + m.options.max_lag for m in self._models()), default=0)

    def _models(self) -> list[Any]:
        return [
            m for tagger in self.taggers for m in tagger.models if hasattr(m.options, "max_lag")
        ]

    def shared(self) -> list[Any]:
        inner = [
            thing for each in self.taggers for model in each.models for thing in model.shared()
        ]
        return [*self.taggers, *inner]

    def start(self, options: Any) -> "Merging":
        return Merging(self)


class Merging(State):
    def __init__(self, merger: Merger) -> None:
        self.merger, self.text, self.base = merger, "", 0
        self.began = self.given = 0  # where the text since the last flush begins, and labels end
        self.claims: list[Claim] = []
        self.held: dict[int, np.ndarray] = {}  # for each list, the steps that may begin a phrase
        self.cursors = [0] * len(merger.recognisers)
        self.taggings = [Tagging(tagger) for tagger in merger.taggers]

    def push(self, labels: Sequence[Label], steps: Steps) -> list[Label]:
        chunk = steps.data.string[self.base + len(self.text) - steps.data.base :]
        self.text += chunk
        for x in labels:
            rank = FIXED_FORM if x.confidence == 1 else OWN
            self.claims.append(Claim(x.start, x.end, rank, x.tag, x.confidence))
        settled = min([steps.settled, *self._consult(chunk, steps)])
        released = list(self._release(settled)) if self.claims else []
        self.settled = (
            max(min(settled, self.claims[0].start), self.given) if self.claims else settled
        )
        if (spent := min(self.settled, settled) - CONTEXT - self.base) > 0:
            self.text, self.base = self.text[spent:], self.base + spent
        return released

    def _consult(self, chunk: str, steps: Steps) -> Iterator[int]:
        """Add each source's claims, and yield how far it has settled."""
        merger, base = self.merger, self.base
        for rank, phrases in merger.lists.items():
            notes = steps.spans[:, : WHOLE + 1]
            if (held := self.held.pop(rank, None)) is not None:
                notes = np.concatenate([held, notes]) if len(notes) else held
            if not len(notes):
                continue
            is_over = steps.flush or steps.settled - notes.item(-1, END) >= MAX_GAP
            found, done = phrases.find(notes, is_over)
            confidence = MOST_CONFIDENT if rank == KNOWN else 1.0
            self.claims += [Claim(a, b, rank, tag, confidence) for a, b, tag in found]
            if done < len(notes):
                self.held[rank] = notes[done:].copy()
                yield notes.item(done, START)
        for index, recogniser in enumerate(merger.recognisers):
            at = max(self.cursors[index] - CONTEXT, self.began)
            spans, cursor = recogniser.find(
                self.text[at - base :], self.cursors[index] - at, steps.flush
            )
            self.claims += [Claim(at + a, at + b, RECOGNISED, tag) for a, b, tag in spans if a < b]
            self.cursors[index] = base + len(self.text) if steps.flush else at + cursor
            yield self.cursors[index]
        for tagging in self.taggings:
            notes = steps.spans if len(steps.spans) else _NO_NOTES
            both = tagging.find(chunk, notes, steps.flush, steps.settled)
            for rank, findings in zip((OTHER_MODEL, SUSPECTED), both, strict=True):
                wanted = (x for x in findings if x[2] not in merger.unwanted)
                self.claims += [Claim(a, b, rank, tag, p) for a, b, tag, p in wanted]
            yield tagging.settled
        if steps.flush:
            self.began = base + len(self.text)

    def _release(self, settled: int) -> Iterator[Label]:
        claims, done = sorted(self.claims), 0
        while done < len(claims):
            start, end, stop = claims[done].start, claims[done].end, done + 1
            while stop < len(claims) and claims[stop].start < min(end, start + LONGEST_KEY):
                end, stop = max(end, claims[stop].end), stop + 1
            if min(end, start + LONGEST_KEY) > settled:
                break
            yield from self._resolve(claims[done:stop], max(start, self.given), end)
            done, self.given = stop, max(end, self.given)
        self.claims = claims[done:]

    def _resolve(self, claims: list[Claim], start: int, end: int) -> Iterator[Label]:
        """Each character goes to the highest claim on it. `never` opens a hole only in a name."""
        kept = [claim for claim in claims if claim.rank == NEVER]
        owners: list[Claim | None] = [None] * (end - start)
        for claim in sorted(claims, key=lambda claim: (claim.rank, claim.confidence)):
            if claim.rank == NEVER:
                continue
            is_name = claim.tag == "PERSON" or claim.rank in (SUSPECTED, OTHER_MODEL)
            holes = [x for x in kept if is_name or x.start <= claim.start < claim.end <= x.end]
            holes = holes if claim.rank < NEVER else []
            for at in range(max(claim.start, start), claim.end):
                if not (holes and any(hole.start <= at < hole.end for hole in holes)):
                    owners[at - start] = claim
        for tag, run in groupby(owners, lambda owner: owner and owner.tag):
            stretch = list(run)
            first, start = start, start + len(stretch)
            if tag:
                yield from self._label(first, start, stretch)

    def _label(self, start: int, end: int, owners: list[Any]) -> Iterator[Label]:
        """What is left of a finding that was cut loses the spaces and signs at the cut."""
        core = _CORE.match(self.text, start - self.base, end - self.base)
        assert core
        is_cut_before, is_cut_after = owners[0].start < start, owners[-1].end > end
        if (is_cut_before or is_cut_after) and not core[1]:
            return
        start = self.base + core.start(1) if is_cut_before else start
        end = self.base + core.end(1) if is_cut_after else end
        confidence = max(owner.confidence for owner in owners)
        yield Label(
            self.text[start - self.base : end - self.base], owners[0].tag, start, end, confidence
        )
