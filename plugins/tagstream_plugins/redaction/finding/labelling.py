"""The kernel that merges the network's scores, fixed forms and later mentions into findings."""

from typing import Any

import numpy as np

from tagstream.jit import FULL, hold, inner, queued, spans_of
from tagstream_plugins.redaction.finding import forms
from tagstream_plugins.redaction.finding.memory import recall, remember
from tagstream_plugins.redaction.finding.options import KINDS
from tagstream_plugins.redaction.finding.scanner import (
    BEGINNING,
    BLANK_LINE,
    END,
    FORM,
    GAP,
    GLUED,
    HASH,
    LENGTH,
    NOTES,
    SPELLING,
    START,
)
from tagstream_plugins.redaction.finding.tables import holds, mix, short
from tagstream_plugins.redaction.finding.window import CODE, SEPARATES, UPPER, Array

#: The network's outputs: outside, then for each kind a finding's first step and its later ones.
CLASSES = 1 + 2 * len(KINDS)
PERSON, ADDRESS, BIRTH_DATE, SECRET = map(
    KINDS.index, ("PERSON", "ADDRESS", "BIRTH_DATE", "SECRET")
)
# The open finding: its steps, offsets, SURE form if it has one, and the signs since its end. Then
# the word of several pieces that is being read, as in Anne-Marie or W-6851-C: how many steps it
# has had, where those in no finding begin, and whether figures are among them.
STEPS, FROM, TO, CERTAIN, SIGNS, PIECES, LOOSE, HAS_FIGURES, LAST_HASH, HELD, STATE = range(11)
MOST_SIGNS, MOST_PIECES, MOST_STEPS = 4, 8, 40
LONGEST, LONGEST_KEY = 256, 16_384  # characters; a longer finding is cut
REMEMBERED, MENTIONED = 0.7, 0.9  # how likely a word must be to be remembered, and is after that
FAINT = 0.1  # of the threshold: enough for a word with something else against it
QUOTE, HYPHEN, UNDERSCORE, APOSTROPHE = b"\"-_'"


@inner
def _weigh(scores: Array, wanted: int) -> tuple[int, float, bool]:
    """The likeliest wanted kind, how likely any is, and whether the step goes on from the last."""
    kind, best, first, later = 0, -1.0, 0.0, 0.0
    for other in range(len(KINDS)):
        if wanted >> other & 1:
            one, two = scores[1 + 2 * other], scores[2 + 2 * other]
            begins = np.exp(one) if one > -12 else 0.0
            goes_on = np.exp(two) if two > -12 else 0.0
            first, later = first + begins, later + goes_on
            if begins + goes_on > best:
                kind, best = other, begins + goes_on
    return kind, min(first + later, 0.9999) if best >= 0 else -1.0, later > first


@inner
def _close(state: Array, votes: Array, settings: Array, out: Array, made: int) -> int:
    """`votes` has each kind's probabilities, summed over the steps."""
    if not state[STEPS]:
        return made
    kind, total = 0, 0.0
    for other in range(len(KINDS)):
        kind, total = other if votes[other] > votes[kind] else kind, total + votes[other]
    finding, mean = out[made], min(max(total / state[STEPS], 1e-4), 0.9999)
    finding.start, finding.end, finding.forced = state[FROM], state[TO], False
    if state[CERTAIN]:
        finding.tag, finding.confidence = state[CERTAIN] - forms.SURE, 1.0
    else:
        odds = settings[1] * np.log(mean / (1 - mean)) + settings[2]
        finding.tag, finding.confidence = kind, min(1 / (1 + np.exp(-odds)), 0.9999)
    state[STEPS] = state[CERTAIN] = state[SIGNS] = 0
    votes[:] = 0
    return made + 1


@inner(forceinline=True)
def _mention(note: Array, ahead: int, state: Array, memory: Array) -> Any:
    """A Chinese name is remembered by its pairs of characters."""
    if note[FORM] != forms.CHARACTER:
        return recall(memory, note[HASH])
    behind = recall(memory, mix(state[LAST_HASH], note[HASH])) if note[GAP] == GLUED else -1
    return max(behind, recall(memory, mix(note[HASH], ahead)) if ahead else -1)


@inner(forceinline=True)
def _learn(note: Array, kind: int, goes_on: bool, state: Array, memory: Array) -> None:
    if note[FORM] == forms.CHARACTER:
        if kind == PERSON and goes_on:
            remember(memory, mix(state[LAST_HASH], note[HASH]), kind)
    elif kind == PERSON:
        if note[FORM] == forms.WORD and note[LENGTH] > 1:
            remember(memory, note[HASH], kind)
    elif kind != ADDRESS and kind != BIRTH_DATE and note[LENGTH] > 5:
        remember(memory, note[HASH], kind)


@inner(forceinline=True)
def _is_everyday(note: Array, everyday: Array) -> bool:
    return note[FORM] == forms.WORD and (note[LENGTH] < 3 or holds(everyday, short(note[HASH])))


@inner(forceinline=True)
def _take(
    note: Array, ahead: int, scores: Array, wanted: int, settings: Array, everyday: Array,
    state: Array, votes: Array, memory: Array, out: Array, made: int,
) -> int:  # fmt: skip
    """One step. `ahead` is the hash of the next if no space comes between, or else 0."""
    form, gap, first, threshold = note[FORM], note[GAP], note[SPELLING], settings[0]
    is_sign, is_sure = form == forms.PUNCTUATION, form >= forms.SURE
    mentioned = -1 if is_sign or is_sure else _mention(note, ahead, state, memory)
    kind, p, goes_on = 0, -1.0, False
    if state[STEPS] or mentioned >= 0 or is_sure or -scores[0] >= FAINT * threshold:
        kind, p, goes_on = _weigh(scores, wanted)
    is_found = is_new = p >= threshold
    if is_sure:
        kind, p, is_new = form - forms.SURE, 1.0, False
        is_found = wanted >> kind & 1 != 0
    elif form == forms.PLACEHOLDER or (form == forms.UUID and not (kind == SECRET and p > 0.9)):
        is_found = is_new = False
    elif mentioned >= 0 and not is_found:
        may_be_name = first & UPPER != 0 and p >= FAINT * FAINT
        if may_be_name or not _is_everyday(note, everyday):
            kind, p, is_found = mentioned, MENTIONED, True

    if gap != GLUED:
        state[PIECES] = 0
    is_key = form == state[CERTAIN] == forms.SECRET
    is_long = note[END] - state[FROM] > (LONGEST_KEY if is_key else LONGEST)
    if (
        gap == BEGINNING
        or is_long
        or (not is_key and (gap == BLANK_LINE or state[STEPS] >= MOST_STEPS))
    ):
        made = _close(state, votes, settings, out, made)
    code = first & CODE
    if is_sign and not (is_found and kind == SECRET and p > 0.5 and not first & SEPARATES):
        is_joint = code in (HYPHEN, UNDERSCORE, APOSTROPHE) and note[LENGTH] == 1
        state[PIECES] = state[PIECES] + 1 if is_joint and state[PIECES] and ahead else 0
        state[SIGNS] += 1
        if code == QUOTE or state[SIGNS] >= MOST_SIGNS or not (is_found or state[PIECES]):
            made = _close(state, votes, settings, out, made)
        return made

    # A finding takes the other pieces of its word, unless they are plain words: anti-, -era, 's.
    is_piece = form <= forms.RANDOM and form != forms.CHARACTER and (ahead or state[PIECES]) != 0
    if is_piece and not is_found:
        is_capital = first & UPPER != 0 and (note[LENGTH] > 1 or ahead != 0 or kind != PERSON)
        is_piece = is_capital or p >= FAINT * threshold > 0 or not _is_everyday(note, everyday)
    is_joined = is_piece and 0 < state[PIECES] < MOST_PIECES
    if is_joined and state[STEPS] and not is_found:
        is_found = goes_on = form == forms.WORD or votes[PERSON] < 0.1
        p = max(p, 0.0)
    if (
        not (is_found and (is_key or goes_on or (is_joined and not state[SIGNS])))
        or (state[CERTAIN] and not is_key and (is_sure or kind != state[CERTAIN] - forms.SURE))
        or (is_sure and votes[kind] < 0.1)
    ):
        made = _close(state, votes, settings, out, made)
    if not is_joined:
        state[LOOSE], state[HAS_FIGURES], state[PIECES] = note[START], 0, 0
    if is_found:
        if is_new and p >= REMEMBERED:
            _learn(note, kind, state[STEPS] > 0, state, memory)
        if not state[STEPS]:
            takes_loose = not (kind == PERSON and state[HAS_FIGURES]) and state[LOOSE] > state[TO]
            state[FROM] = state[LOOSE] if takes_loose else note[START]
        state[STEPS], state[TO], state[SIGNS] = state[STEPS] + 1, note[END], 0
        state[CERTAIN] = form if is_sure else state[CERTAIN]
        state[LOOSE] = note[END]
        votes[kind] += p
    state[HAS_FIGURES] |= form != forms.WORD
    state[PIECES] = state[PIECES] + 1 if is_piece and ahead else 0
    return made


@inner
def label(
    block: Any, scores: Array, out: Array, wanted: int, settings: Array, everyday: Array,
    known: Array, state: Array, votes: Array, memory: Array, held: Array,
) -> int:  # fmt: skip
    """`settings` holds the threshold and the calibration; `held`, the steps not yet scored."""
    notes, count = spans_of(block), state[HELD]
    total = count + len(notes)
    if (len(notes) and notes.shape[1] != NOTES) or len(scores) > total:
        raise ValueError("These are not the steps of the tokenizer of forms.")
    if total - len(scores) > len(held):
        return FULL
    if not state[TO]:  # a new stream
        state[TO] = -1
        for hashed in known:
            remember(memory, hashed, np.int64(PERSON))
    made: Any = np.int64(0)  # a literal would compile each helper a second time
    for row in range(len(scores)):
        note = held[row] if row < count else notes[row - count]
        is_glued = row + 1 < total and queued(held, count, notes, row + 1, GAP) == GLUED
        ahead = queued(held, count, notes, row + 1, HASH) if is_glued else 0
        made = _take(
            note, ahead, scores[row], wanted, settings, everyday, state, votes, memory, out, made
        )
        state[LAST_HASH] = note[HASH]
    state[HELD] = hold(held, count, notes, len(scores))
    if not state[HELD]:  # the network waits for later steps, unless the sentence has ended
        return _close(state, votes, settings, out, made)
    block.settled = state[LOOSE] if state[PIECES] else held[0, START]
    if state[STEPS]:
        block.settled = state[FROM]
    return made
