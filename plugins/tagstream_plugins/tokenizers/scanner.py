"""The step that cuts text into words, characters or phrases."""

from typing import Any

import numpy as np

from tagstream.jit import end_sentence, inner
from tagstream_plugins.tokenizers.characters import (
    CASELESS,
    DIGIT,
    FOLDED,
    LINE_BREAK,
    LOWER,
    MARK,
    PUNCTUATION,
    SPACE,
    SYMBOL,
    UNSPACED,
    UPPER,
)

Array = np.ndarray

WORDS, BARE_WORDS, CHARACTERS, CHARACTERS_AND_RUNS, PHRASES = range(5)
CURSOR, STEPS, ENDED, BREAKS, SPACES, STOPPED, VIEW = range(7)
MAX_TOKEN = 128  # characters; a longer token is cut
MEMORY = VIEW + 2 * (MAX_TOKEN + 3)
LONG_PHRASE = 96  # characters; it takes no more words
MAX_GAP = 256  # so much white space ends a sentence, as a blank line does

DOT, COLON, SLASH, AT, HASH, QUOTE, HYPHEN, PERCENT, UNDERSCORE, CR, LF = b".:/@#'-%_\r\n"
LETTER_I, BLANK, COMMA = b"i ,"
JOINER, FIRST_FLAG, LAST_FLAG = 0x200D, 0x1F1E6, 0x1F1FF


def packed(words: str) -> Array:
    """Words of up to eight ASCII characters, each as one number."""
    return np.array([int.from_bytes(word.encode()) for word in words.split()], np.int64)


def _marks(characters: str) -> Array:
    return np.array([ord(character) for character in characters])


# A language's `rules` are a row of packed words over a row of what each is. The lowest bits are the
# length of its second part, if it is really two words.
SECOND, CLITIC, ORDINAL, ABBREVIATION = 7, 8, 16, 32
SCHEMES, DOMAINS = packed("http https ftp"), packed("com org net edu gov io cn tw hk")
WWW = int.from_bytes(b"www")
STOPS, SINGLES, CLOSERS = _marks(".!?"), _marks('"()[]{}'), _marks(".,;:!?)]}>\"'")
WIDE_STOPS, WIDE_CLOSERS = _marks("。！？"), _marks("。！？”’」』）")
DECIMAL, IN_NUMBER = _marks(".,"), _marks(".,:/")
EYES, MOUTHS, IN_ADDRESS = _marks(":;="), _marks(")("), _marks("._-+")

# Helpers take one token's view: `c` and `k` hold the plain forms and kinds of the `n` characters
# from its start to the next white space, then three of SPACE so that peeking needs no checks.


@inner
def _among(value: int, values: Array) -> bool:
    found = False
    for i in range(len(values)):
        found |= values[i] == value
    return found


@inner
def _pack(c: Array) -> int:
    word = 0
    for code in c:
        if code > 127 or len(c) > 8:
            return -1
        word = word << 8 | code
    return word


@inner
def _rule(c: Array, rules: Array) -> int:
    word, found = _pack(c), 0
    for i in range(rules.shape[1]):
        found |= rules[1, i] if rules[0, i] == word else 0
    return found


@inner
def _letters_end(k: Array, i: int) -> int:
    while k[i] <= CASELESS or k[i] == MARK:
        i += 1
    return i


@inner
def _character_end(c: Array, k: Array) -> int:
    """The end of what a reader sees as one character."""
    i = 2 if min(c[0], c[1]) >= FIRST_FLAG and max(c[0], c[1]) <= LAST_FLAG else 1
    while k[i] == MARK or (c[i - 1] == JOINER and k[i] == SYMBOL):
        i += 1
    return i


@inner
def _run_end(c: Array, k: Array) -> int:
    """The end of a run of cased letters and digits, such as 5G, 3,200 or 12.5%."""
    i = 1
    while k[i] <= DIGIT or k[i] == MARK or (_inside_number(c, k, i) and _among(c[i], DECIMAL)):
        i += 1
    return i + 1 if c[i] == PERCENT and k[i - 1] == DIGIT else i


@inner
def _inside_number(c: Array, k: Array, i: int) -> bool:
    return k[i - 1] == DIGIT and k[i + 1] == DIGIT and _among(c[i], IN_NUMBER)


@inner
def _address_end(c: Array, k: Array, n: int, i: int) -> int:
    """The end of a web or e-mail address whose first letters end at `i`; 0 if it is neither."""
    word = _pack(c[:i])
    if (c[i] == COLON and c[i + 1] == SLASH and _among(word, SCHEMES)) or (
        word == WWW and c[i] == DOT
    ):
        while n > i and _among(c[n - 1], CLOSERS):
            n -= 1
        return n
    while k[i] <= DIGIT or _among(c[i], IN_ADDRESS):
        i += 1
    if c[i] != AT or k[i + 1] > DIGIT:
        return 0
    i += 1
    while k[i] <= DIGIT or (_among(c[i], IN_ADDRESS) and k[i + 1] <= DIGIT):
        i += 1
    return i


@inner
def _domain_end(c: Array, k: Array, i: int) -> int:
    """The end of a bare domain name, such as example.com, whose first letters end at `i`; or 0."""
    end = 0
    while (c[i] == DOT or c[i] == HYPHEN) and k[i + 1] <= DIGIT:
        dot, i = i, _letters_end(k, i + 1)
        end = i if c[dot] == DOT and _among(_pack(c[dot + 1 : i]), DOMAINS) else end
    return end


@inner
def _number_end(c: Array, k: Array, rules: Array) -> int:
    i = 1
    while k[i] == DIGIT or k[i] == MARK or _inside_number(c, k, i):
        i += 1
    unit = i
    while k[unit] <= UPPER:
        unit += 1
    is_unit = k[unit] != DIGIT and not _rule(c[i:unit], rules) & ORDINAL
    return i if is_unit else _letters_end(k, i)  # 5|pm, but 1st and 3f9a


@inner
def _spelt_word_end(c: Array, k: Array, i: int, rules: Array) -> int:
    """The end of a word whose first letters end at `i`."""
    while (c[i] == QUOTE or c[i] == UNDERSCORE) and k[i + 1] <= CASELESS:
        after = _letters_end(k, i + 1)
        if c[i] == QUOTE and _rule(c[i:after], rules) & CLITIC:
            return i
        if c[i] == QUOTE and _rule(c[i - 1 : after], rules) & CLITIC:  # n't
            return i - 1 if i > 1 else after
        i = after
    rule = _rule(c[:i], rules)
    if c[i] == DOT and c[i + 1] != DOT:
        if rule & ABBREVIATION:
            return i + 1
        if i == 1:
            while k[i + 1] <= UPPER and k[i + 2] > DIGIT and c[i] == DOT:
                i += 2
            is_initial = i > 1 or (k[0] == UPPER and c[0] != LETTER_I)
            return i + 1 if is_initial and c[i] == DOT else i
    return i - (rule & SECOND)


@inner
def _word_end(c: Array, k: Array, n: int, may_be_handle: bool, rules: Array) -> int:
    one: Any = np.int64(1)  # a literal would compile each helper a second time
    if k[0] <= CASELESS:
        i = _letters_end(k, one)
        address = _address_end(c, k, n, i) if i < n else 0
        if address:
            return address
        return _number_end(c, k, rules) if k[0] == DIGIT else _spelt_word_end(c, k, i, rules)
    i = one
    if k[0] == UNSPACED:
        while k[i] == UNSPACED or k[i] == MARK:
            i += 1
        return i
    if c[0] == QUOTE and _rule(c[: _letters_end(k, one)], rules) & CLITIC:
        return _letters_end(k, one)
    if (c[0] == AT or c[0] == HASH) and k[1] <= UPPER and may_be_handle:
        while k[i] <= CASELESS or k[i] == MARK or c[i] == UNDERSCORE:
            i += 1
        return i
    if _among(c[0], EYES):
        mouth = 2 if c[1] == HYPHEN else 1
        if _among(c[mouth], MOUTHS):
            return mouth + 1
    if (k[0] == PUNCTUATION or c[0] < 128) and not _among(c[0], SINGLES):
        while i < n and (c[i] == c[0] or (_among(c[0], STOPS) and _among(c[i], STOPS))):
            i += 1
    return max(i, _character_end(c, k))


@inner
def _token_length(
    codes: Array,
    at: int,
    mode: int,
    flush: bool,
    kinds: Array,
    plain: Array,
    rules: Array,
    view: Array,
) -> int:
    """The length of the token at `at`, or 0 if text that is yet to come could change it."""
    c, k, n = view[: MAX_TOKEN + 3], view[MAX_TOKEN + 3 :], 0
    while n < MAX_TOKEN and at + n < len(codes) and kinds[codes[at + n]] < SPACE:
        code = codes[at + n]
        c[n], k[n] = plain[code] if code < FOLDED else code, kinds[code]
        n += 1
    for i in range(n, n + 3):
        c[i], k[i] = 0, SPACE
    is_open = n < MAX_TOKEN and at + n == len(codes) and not flush
    if mode < CHARACTERS:
        may_be_handle = mode == WORDS and (at == 0 or kinds[codes[at - 1]] > CASELESS)
        return 0 if is_open else _word_end(c, k, n, may_be_handle, rules)
    is_run = mode == CHARACTERS_AND_RUNS and k[0] <= DIGIT
    length = _run_end(c, k) if is_run else _character_end(c, k)
    undecided = is_run and k[length - 1] == DIGIT and _among(c[length], DECIMAL)
    reach = length
    while is_run and reach < n and codes[at + reach] < 128:  # an address ends with the ASCII
        reach += 1
    if is_open and max(length + undecided, reach) >= n:
        return 0
    if reach > length:
        for i in range(reach, reach + 3):
            c[i], k[i] = 0, SPACE
        return max(length, _address_end(c, k, reach, length) or _domain_end(c, k, length))
    return length


@inner(forceinline=True)
def _may_stop(code: int, kinds: Array) -> bool:
    return kinds[code] > MARK and code != COMMA


@inner(forceinline=True)
def _phrase_length(rest: Array, one_word: bool, flush: bool, kinds: Array) -> int:
    """The length of the phrase that `rest` begins with, or 0 if more text could change it."""
    n, stopped = min(len(rest), MAX_TOKEN), False
    for i in range(n):
        code = rest[i]
        kind = kinds[code]
        if kind <= DIGIT and not stopped:
            continue
        if stopped and not _among(code, WIDE_CLOSERS):
            return i
        if kind >= SPACE:
            if one_word or code != BLANK or i >= LONG_PHRASE or _may_stop(rest[i - 1], kinds):
                return i
            if i + 1 == n:
                return i if flush else 0
            if kinds[rest[i + 1]] != LOWER:
                return i
        elif kind == UNSPACED and one_word and i:
            return i
        elif code > 127:
            stopped |= _among(code, WIDE_STOPS)
    return n if flush or n == MAX_TOKEN else 0


@inner
def scan(
    block: Any, codes: Array, out: Array, mode: int, kinds: Array, plain: Array, rules: Array,
    state: Array,
) -> int:  # fmt: skip
    """A word is complete at the next white space, a character at the next character."""
    base, flush = block.base, block.flush > 0
    at, made = state[CURSOR] - base, 0
    while at <= len(codes):
        if at == len(codes) or kinds[codes[at]] >= SPACE:
            if at < len(codes):
                second_half = codes[at] == LF and at > 0 and codes[at - 1] == CR
                state[BREAKS] += kinds[codes[at]] == LINE_BREAK and not second_half
                state[SPACES] += 1
            over = state[BREAKS] > 1 or state[SPACES] >= MAX_GAP or (flush and at == len(codes))
            if over and state[ENDED] < state[STEPS]:
                state[ENDED] = state[STEPS]
                end_sentence(block, state[STEPS])
            if at == len(codes):
                break
            at += 1
            continue

        length = 0
        if mode == PHRASES:
            # A word that may begin a sentence goes alone, so that the one before need not wait.
            first = state[STOPPED] > 0 or state[BREAKS] > 0 or state[ENDED] == state[STEPS]
            length = _phrase_length(codes[at:], first, flush, kinds)
            if not length:
                break
            state[STOPPED] = _may_stop(codes[at + length - 1], kinds)
        elif mode >= CHARACTERS and at + 1 < len(codes):
            # Most characters are a token alone, and are followed by a plain one.
            alone = kinds[codes[at]] > DIGIT or mode == CHARACTERS
            if alone and kinds[codes[at + 1]] != MARK and kinds[codes[at + 1]] != SYMBOL:
                length = 1
        if not length:
            length = _token_length(codes, at, mode, flush, kinds, plain, rules, state[VIEW:])
        if not length:
            break
        out[made, 0], out[made, 1] = base + at, base + at + length
        made, at = made + 1, at + length
        state[STEPS] += 1
        state[BREAKS] = state[SPACES] = 0
    block.settled = state[CURSOR] = base + at
    return made
