"""Rules for what has a fixed form. Each reads the window from `p` and gives an end, or 0.

Whatever a rule matches is one step. A form from SURE on is personal data wherever it stands, and
PUBLIC never is. Of the others, the network is told the form, and judges by the context.
"""

from typing import Any

import numpy as np

from tagstream.jit import inner
from tagstream_plugins.redaction.finding.options import KINDS
from tagstream_plugins.redaction.finding.window import (
    ALNUM,
    ARMOUR,
    BASE64,
    CODE,
    DIGIT,
    HAN,
    HEX,
    IN_MAILBOX,
    JOINS,
    KEY,
    LETTER,
    LOWER,
    SPACE,
    UPPER,
    Array,
    at,
    char,
    count,
    skip,
    spellings,
    spells,
)

WORD, CHARACTER, PUNCTUATION, FIGURES, MIXED, RANDOM, UUID, MAC = range(8)
LIKE_EMAIL, LIKE_IP, LIKE_CARD, LIKE_PHONE, IN_FOURS, PUBLIC, SURE = range(8, 15)
EMAIL, PHONE, CARD, ACCOUNT, IP, USERNAME, SECRET = (
    SURE + KINDS.index(kind)
    for kind in ("EMAIL", "PHONE", "CARD", "ACCOUNT", "IP", "USERNAME", "SECRET")
)
LONGEST = 256  # characters; a longer key is several steps

AT, DOT, COLON, SLASH, HYPHEN, PLUS, EQUALS, BLANK, QUOTE, ZERO, SMALL_X = b'@.:/-+= "0x'
OPENING, CLOSING, UNDERSCORE = b"[]_"
_KEY_PREFIXES = spellings(
    *"""AKIA ASIA AIza eyJ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gsk_ hf_ npm_ pypi- sk- sk_
    rk_live_ rk_test_ pk_live_ whsec_ xoxb- xoxp- xoxa- xoxr- xoxs- xapp- ya29. SG. shpat_ shpss_
    dop_v1_ sq0atp- sq0csp- dckr_pat_ hvs. GOCSPX- AGE-SECRET-KEY-""".split()  # noqa: SIM905
)
_MARKERS = spellings("://", "git@", "-----BEGIN ", "PRIVATE KEY", "-----END ", "-----")
_PLACEHOLDERS = spellings(*(f"[{kind}" for kind in KINDS))
_SCHEME, _GIT, _BEGIN, _PRIVATE, _END, _DASHES = range(len(_MARKERS))
_UUID_GROUPS, _MAC_GROUPS = np.array([8, 4, 4, 4, 12]), np.full(6, 2)


@inner
def email(w: Array, p: int) -> tuple[int, int]:
    i = skip(w, p, HAN, 4)  # more of a script without spaces is likelier the sentence's
    if i > p and char(w, i) == DOT:
        i = skip(w, skip(w, i + 1, HAN, 4), DIGIT, 4)
    is_tagged = False
    while not w[p] & HAN and i < p + 64:
        code = char(w, i)
        if not (at(w, i) & (ALNUM | IN_MAILBOX) or (is_tagged and code == EQUALS)):
            break
        is_tagged, i = is_tagged or code == PLUS, i + 1
    if char(w, i) != AT:
        return 0, 0
    host, end, form = i + 1, 0, 0
    script = HAN if at(w, host) & HAN else ALNUM | KEY
    i = skip(w, host, script, 63)
    if i == host + 2 and w[host] & DIGIT and w[host + 1] & CODE == SMALL_X:  # icon@2x.png
        return 0, 0
    while host < i < host + 120 and char(w, i) == DOT and at(w, i + 1) & (ALNUM | script):
        label = i + 1
        i = skip(w, label, HAN, 2) if w[label] & HAN else skip(w, label, ALNUM | KEY, 63)
        last = i if w[label] & HAN else skip(w, label, LETTER, 24)
        if last - label > 1:
            end, form = last, EMAIL if last - label < 4 else LIKE_EMAIL
    return end, form


@inner
def credentials(w: Array, p: int) -> tuple[int, int]:
    """In scheme://user:password@host: where the user ends, and where the password does."""
    colon = last = 0
    for i in range(p, p + 160 if spells(w, p - 3, _MARKERS[_SCHEME]) else p):
        code = char(w, i)
        if at(w, i) & SPACE or code == QUOTE or (code == SLASH and (last or not colon)):
            break
        if code == SLASH and count(w, colon + 1, i, DIGIT) == i - colon - 1:  # a port
            break
        colon = i if code == COLON and not colon else colon
        last = i if code == AT and colon else last
    return colon, last if last > colon + 1 else 0


@inner
def public_host(w: Array, p: int, after_password: bool) -> int:
    """A host's name with its at sign, where that makes no e-mail address; in a URL, its path."""
    if after_password and w[p] & CODE == AT:
        end = p + 1
    elif spells(w, p, _MARKERS[_GIT]):
        end = p + 4
    else:
        return 0
    if not at(w, end) & LETTER:
        return 0
    while end < p + 100:
        is_joint = char(w, end) == DOT or (after_password and at(w, end) & JOINS != 0)
        if not (at(w, end) & KEY or (is_joint and at(w, end + 1) & KEY)):
            break
        end += 1
    return end


@inner
def key_end(w: Array, p: int) -> Any:
    end = skip(w, p, KEY, LONGEST)
    while end < p + LONGEST and char(w, end) == DOT and skip(w, end + 1, KEY, 8) == end + 9:
        end = skip(w, end + 1, KEY, p + LONGEST - end)
    return end


@inner
def key(w: Array, p: int) -> int:
    for prefix in _KEY_PREFIXES:
        if w[p] & CODE == prefix[0] and spells(w, p, prefix):
            end = key_end(w, p)
            digits, capitals = count(w, p + 3, end, DIGIT), count(w, p + 3, end, UPPER)
            if end - p >= 20 and (digits > 2 or capitals + digits > 5):
                return end
    return 0


@inner
def armour(w: Array, p: int) -> tuple[int, int]:
    """A line of a PEM private key, and the next ARMOUR: 0 outside, 2 after a full line, else 1."""
    if spells(w, p, _MARKERS[_END]) if w[ARMOUR] else spells(w, p, _MARKERS[_BEGIN]):
        is_private = False
        for i in range(p + 9, p + 48):
            is_private = is_private or spells(w, i, _MARKERS[_PRIVATE])
            if is_private and spells(w, i, _MARKERS[_DASHES]):
                return i + 5, 0 if w[ARMOUR] else 1
    elif w[ARMOUR]:
        end = skip(w, p, BASE64, LONGEST)
        is_full, end = end - p >= 16, _padded(w, end)
        if is_full or w[ARMOUR] == 2:
            return end if end > p else 0, 2 if is_full else 1
        if w[p] & UPPER and char(w, skip(w, p, KEY, 16)) == COLON:  # Proc-Type: 4,ENCRYPTED
            end = skip(w, p, KEY, 16) + 2
            while end < p + 100 and not at(w, end) & SPACE:
                end += 1
            return min(end, p + 100), 1
    return 0, 0


@inner(forceinline=True)
def _padded(w: Array, end: int) -> int:
    for _ in range(2):
        end += char(w, end) == EQUALS
    return end


@inner
def random_run(w: Array, p: int) -> int:
    """Base 64 whose case changes too often for words."""
    end, changes = skip(w, p, BASE64, LONGEST), 0
    if end - p < 20 or not count(w, p, end, LOWER) or not count(w, p, end, UPPER):
        return 0
    for i in range(p + 1, end):
        changes += not w[i] & w[i - 1] & (LOWER | UPPER | DIGIT) and w[i] & (UPPER | DIGIT) != 0
    return _padded(w, end) if 4 * changes > end - p else 0


@inner
def _hex_groups(w: Array, p: int, sizes: Array) -> int:
    between = char(w, p + sizes[0])
    for index in range(len(sizes)):
        if skip(w, p, HEX, sizes[index]) != p + sizes[index]:
            return 0
        p += sizes[index] + 1
        if index < len(sizes) - 1 and not (
            char(w, p - 1) == between and between in (COLON, HYPHEN)
        ):
            return 0
    return 0 if at(w, p - 1) & ALNUM else p - 1


@inner
def ipv4(w: Array, p: int) -> tuple[int, int]:
    """Loopback, masks and what may be a version are left to the network."""
    i, first = p, 0
    for part in range(4):
        end, value = skip(w, i, DIGIT, 4), 0
        for place in range(i, end):
            value = 10 * value + (w[place] & CODE) - ZERO
        if end == i or value > 255 or (part < 3 and char(w, end) != DOT):
            return 0, 0
        i, first = end + 1, first if part else value
    if at(w, end) & ALNUM or (char(w, end) == DOT and at(w, i) & DIGIT and first < 10):
        return 0, 0
    return end, LIKE_IP if first in (0, 127, 255) or (first < 10 and end - p < 11) else IP


@inner
def ipv6(w: Array, p: int) -> int:
    i, groups, shortened = skip(w, p, HEX, 5), 1, False
    first, end = i - p, i
    while first < 5 and groups < 8 and char(w, i) == COLON:
        doubled = char(w, i + 1) == COLON and not shortened
        start = i + 1 + doubled
        i = skip(w, start, HEX, 5)
        if not start < i < start + 5:
            break
        end, groups, shortened = i, groups + 1, shortened or doubled
    is_whole = (groups == 8 and end - p > 23) or (shortened and first == 4)
    return end if is_whole and count(w, p, end, DIGIT) and not at(w, end) & ALNUM else 0


@inner
def iban(w: Array, p: int) -> int:
    if skip(w, p, UPPER | LOWER, 3) != p + 2 or skip(w, p + 2, DIGIT, 2) != p + 4:
        return 0
    front = 0
    for i in range(p, p + 4):
        front = _appended(front, w[i])
    i, size, rest, end = p + 4, 4, 0, 0
    while size < 34:
        i += size % 4 == 0 and char(w, i) in (BLANK, HYPHEN)
        if not at(w, i) & ALNUM:
            break
        rest, i, size = _appended(rest, w[i]) % 97, i + 1, size + 1
        if size >= 15 and (rest * 1_000_000 + front) % 97 == 1 and not at(w, i) & ALNUM:
            # Any long hash passes one time in 97, so small letters count only in groups.
            end = i if not count(w, p, i, LOWER) or size < 29 else end
            break
    return end


@inner(forceinline=True)
def _appended(number: int, value: int) -> int:
    return 10 * number + (value & 15) if value & DIGIT else 100 * number + (value & 31) + 9


@inner
def placeholder(w: Array, p: int) -> int:
    """What an earlier redaction wrote, such as [PERSON_1]."""
    for kind in _PLACEHOLDERS[: len(KINDS) * (w[p] & CODE == OPENING)]:
        if spells(w, p, kind):
            end = p + 1
            while end < p + len(kind) and kind[end - p]:
                end += 1
            end = skip(w, end + 1, DIGIT, 5) if char(w, end) == UNDERSCORE else end
            return end + 1 if char(w, end) == CLOSING else 0
    return 0


@inner
def fixed_form(w: Array, p: int) -> tuple[int, int]:
    """The end and form of what begins with the letter or digit at `p`, but for figures."""
    end, form = email(w, p)
    if end or w[p] & HAN:
        return end, form
    if w[p] & HEX:
        end = _hex_groups(w, p, _UUID_GROUPS)
        if end:
            return end, UUID
        end = ipv6(w, p)
        if end:
            return end, IP
        end = _hex_groups(w, p, _MAC_GROUPS)
        if end:
            return end, MAC
    if w[p] & DIGIT:
        end, form = ipv4(w, p)
    else:
        end, form = key(w, p), SECRET
        if not end:
            end, form = iban(w, p), ACCOUNT
    return (end, form) if end else (random_run(w, p), RANDOM)
