"""The kernel that merges the network's scores, fixed forms and later mentions into findings."""

from typing import Any

import numpy as np

from tagstream.jit import FULL, hold, inner, queued, spans_of
from tagstream_plugins.redaction.finding import forms
from tagstream_plugins.redaction.finding.memory import recall, remember
from tagstream_plugins.redaction.finding.options import KINDS
from tagstream_plugins.redaction.finding.priors import ONWARD, prior
from tagstream_plugins.redaction.finding.scanner import (
    BEGINNING,
    BLANK_LINE,
    END,
    FORM,
    GAP,
    GLUED,
    HASH,
    LENGTH,
    NEW_LINE,
    NOTES,
    ONE_SPACE,
    SPELLING,
    START,
)
from tagstream_plugins.redaction.finding.tables import holds, mix, short
from tagstream_plugins.redaction.finding.window import CODE, SEPARATES, UPPER, Array

#: The network's logits: outside, then for each kind a finding's first step and its later ones.
CLASSES = 1 + 2 * len(KINDS)
PERSON, ADDRESS, PHONE, CARD, BIRTH_DATE, SECRET = map(
    KINDS.index, ("PERSON", "ADDRESS", "PHONE", "CARD", "BIRTH_DATE", "SECRET")
)
# The open finding: its steps, size, offsets, SURE form if any, and the signs since its end. Then
# the word of several pieces that is being read, as in Anne-Marie or W-6851-C: how many steps it
# has had, where those in no finding begin, and whether figures are among them.
STEPS, SIZE, FROM, TO, CERTAIN, SIGNS = range(6)
PIECES, LOOSE, HAS_FIGURES, LAST_HASH, FOREIGN, HELD, LAST_FORM, STATE = range(6, 14)
THRESHOLD = 0  # the first of the settings; the others are the priors
MOST_SIGNS, MOST_PIECES, MOST_STEPS = 4, 8, 40
LONGEST, LONGEST_KEY = 256, 16_384  # characters; a longer finding is cut
REMEMBERED, MENTIONED = 0.85, 0.9  # how likely a word must be to be remembered, and is after that
FAINT = 0.1  # of the threshold: enough for a word with something else against it
NEGLIGIBLE = 9.0  # nats behind the best class
# A finding with fewer digits or letters than this is none of its kind.
_DIGITS = {"PHONE": 6, "CARD": 4, "ACCOUNT": 4, "ID": 4, "SECRET": 1, "EMAIL": 4}
_FEWEST = np.array([_DIGITS.get(kind, 0) for kind in KINDS])
QUOTE, HYPHEN, UNDERSCORE, APOSTROPHE, ZERO, ONE = b"\"-_'01"


@inner(forceinline=True)
def _best_inside(scores: Array) -> Any:
    best = scores[1]
    for i in range(2, CLASSES):
        best = scores[i] if scores[i] > best else best
    return best


@inner
def _weigh(scores: Array, wanted: int) -> tuple[int, float, bool]:
    """The likeliest wanted kind, how likely any is, and whether the step goes on from the last."""
    top = max(scores[0], _best_inside(scores))
    kind, best, first, later, total = 0, -1.0, 0.0, 0.0, np.float64(np.exp(scores[0] - top))
    for other in range(len(KINDS)):
        one, two = scores[1 + 2 * other] - top, scores[2 + 2 * other] - top
        begins = np.exp(one) if one > -NEGLIGIBLE else 0.0
        goes_on = np.exp(two) if two > -NEGLIGIBLE else 0.0
        total += begins + goes_on
        if wanted >> other & 1:
            first, later = first + begins, later + goes_on
            if begins + goes_on > best:
                kind, best = other, begins + goes_on
    return kind, min((first + later) / total, 0.9999) if best >= 0 else -1.0, later > first


@inner
def _close(state: Array, votes: Array, out: Array, made: int) -> int:
    """`votes` has each kind's probabilities, summed over the steps."""
    if not state[STEPS]:
        return made
    kind, total = 0, 0.0
    for other in range(len(KINDS)):
        kind, total = other if votes[other] > votes[kind] else kind, total + votes[other]
    finding = out[made]
    finding.start, finding.end, finding.forced = state[FROM], state[TO], False
    if state[CERTAIN]:
        finding.tag, finding.confidence = state[CERTAIN] - forms.SURE, 1.0
    else:
        finding.tag, finding.confidence = kind, min(total / state[STEPS], 0.9999)
    is_kept = state[CERTAIN] or state[SIZE] >= _FEWEST[kind] or votes[PERSON] > 0
    state[STEPS] = state[CERTAIN] = state[SIGNS] = 0
    votes[:] = 0
    return made + (is_kept != 0)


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
def _is_foreign(code: int) -> bool:
    """The network has met these scripts only in names, so it would take their prose for names."""
    return code >= 0x370 and not (0x1E00 <= code < 0x1F00 or 0x3400 <= code < 0xA000)


@inner(forceinline=True)
def _judge(
    note: Array, ahead: int, scores: Array, wanted: int, settings: Array, everyday: Array,
    state: Array, memory: Array,
) -> tuple[int, float, bool, bool]:  # fmt: skip
    """A step's kind and probability, whether it goes on from the last, and whether it is found."""
    form, threshold = note[FORM], settings[THRESHOLD]
    is_sure = form >= forms.SURE
    mentioned = -1 if is_sure or form == forms.PUNCTUATION else _mention(note, ahead, state, memory)
    kind, p, goes_on = 0, -1.0, False
    is_open = state[STEPS] or mentioned >= 0 or is_sure or not threshold
    if is_open or scores[0] - _best_inside(scores) < NEGLIGIBLE:
        kind, p, goes_on = _weigh(scores, wanted)
    if is_sure:
        return form - forms.SURE, 1.0, goes_on, wanted >> (form - forms.SURE) & 1 != 0
    if form == forms.PUBLIC or (form == forms.UUID and not (kind == SECRET and p > 0.9)):
        return kind, 0.0, False, False
    if form <= forms.CHARACTER:
        was_foreign, state[FOREIGN] = state[FOREIGN], _is_foreign(note[SPELLING] & CODE)
        may_begin = not was_foreign and note[GAP] < NEW_LINE
        if state[FOREIGN] and not (0 < state[STEPS] < MOST_PIECES or may_begin):
            p = min(p, 0.0)
    if p >= max(threshold, REMEMBERED):
        _learn(note, kind, goes_on, state, memory)
    if p > 0:
        is_plain = not note[SPELLING] & UPPER and _is_everyday(note, everyday)
        odds = p / (1 - p) * prior(note, state[LAST_HASH], ahead, kind, is_plain, settings)
        odds *= settings[ONWARD] if kind == ADDRESS and goes_on and state[STEPS] else 1.0
        p = odds / (1 + odds)
    if mentioned >= 0 and p < threshold:
        may_be_name = note[SPELLING] & UPPER != 0 and p >= threshold / 3
        if may_be_name or not _is_everyday(note, everyday):
            return mentioned, MENTIONED, goes_on, True
    return kind, p, goes_on, p >= threshold


@inner(forceinline=True)
def _size(note: Array, kind: int) -> Any:
    """Roughly how many digits it stands for. The ones and zeros of a matrix tell nothing."""
    if note[FORM] <= forms.CHARACTER:
        return 1 if kind in (PHONE, CARD) else note[LENGTH]  # a digit's name
    if note[FORM] == forms.PUNCTUATION:
        return 0
    return 0 if note[LENGTH] == 1 and (note[SPELLING] & CODE) in (ZERO, ONE) else note[LENGTH]


@inner(forceinline=True)
def _take(
    note: Array, ahead: int, scores: Array, wanted: int, settings: Array, everyday: Array,
    state: Array, votes: Array, memory: Array, out: Array, made: int,
) -> int:  # fmt: skip
    """One step. `ahead` is the hash of the next if no space comes between, or else 0."""
    form, gap, first, threshold = note[FORM], note[GAP], note[SPELLING], settings[THRESHOLD]
    kind, p, goes_on, is_found = _judge(
        note, ahead, scores, wanted, settings, everyday, state, memory
    )
    if gap != GLUED:
        state[PIECES] = 0
    is_sure, is_key = form >= forms.SURE, form == state[CERTAIN] == forms.SECRET
    is_long = note[END] - state[FROM] > (LONGEST_KEY if is_key else LONGEST)
    is_over = not is_key and (gap == BLANK_LINE or state[STEPS] >= MOST_STEPS)
    if gap == BEGINNING or is_long or is_over:
        made = _close(state, votes, out, made)
    code, in_password = first & CODE, is_found and kind == SECRET and p > 0.5
    if form == forms.PUNCTUATION and not (in_password and not first & SEPARATES):
        is_joint = code in (HYPHEN, UNDERSCORE, APOSTROPHE) and note[LENGTH] == 1
        state[PIECES] = state[PIECES] + 1 if is_joint and state[PIECES] and ahead else 0
        state[SIGNS] += 1
        if code == QUOTE or state[SIGNS] >= MOST_SIGNS or not (is_found or state[PIECES]):
            made = _close(state, votes, out, made)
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

    is_short = state[SIZE] < _FEWEST[kind] or (kind == PERSON and state[STEPS] + state[SIGNS] == 1)
    is_short = is_short and votes[kind] > 0 and gap <= ONE_SPACE
    continues = is_key or goes_on or is_short or (is_joined and not state[SIGNS])
    if kind == PHONE and form == forms.FIGURES and gap == GLUED and state[LAST_FORM] == forms.WORD:
        continues &= state[SIZE] < 10  # the next cell, after a whole number in words
    if state[CERTAIN]:  # only a key's next line, or a phone's extension
        is_extension = form < forms.UUID and (form != forms.FIGURES or state[STEPS] == 2)
        continues = is_key or (goes_on and state[CERTAIN] == forms.PHONE and is_extension)
    if not (is_found and continues) or (is_sure and (votes[kind] < 0.1 or state[SIGNS])):
        made = _close(state, votes, out, made)
    if not is_joined:
        state[LOOSE], state[HAS_FIGURES], state[PIECES] = note[START], 0, 0
    if is_found:
        if not state[STEPS]:
            takes_loose = not (kind == PERSON and state[HAS_FIGURES]) and state[LOOSE] > state[TO]
            state[FROM], state[SIZE] = state[LOOSE] if takes_loose else note[START], 0
        state[STEPS], state[TO], state[SIGNS] = state[STEPS] + 1, note[END], 0
        state[SIZE] += _size(note, kind)
        state[CERTAIN], state[LOOSE] = form if is_sure else state[CERTAIN], note[END]
        votes[kind] += p
        state[LAST_FORM] = form
    state[HAS_FIGURES] |= form != forms.WORD
    state[PIECES] = state[PIECES] + 1 if is_piece and ahead else 0
    return made


@inner
def label(
    block: Any, scores: Array, out: Array, wanted: int, settings: Array, everyday: Array,
    known: Array, state: Array, votes: Array, memory: Array, held: Array,
) -> int:  # fmt: skip
    """`held` holds the steps not yet scored."""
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
        return _close(state, votes, out, made)
    block.settled = state[LOOSE] if state[PIECES] else held[0, START]
    if state[STEPS]:
        block.settled = state[FROM]
    return made
