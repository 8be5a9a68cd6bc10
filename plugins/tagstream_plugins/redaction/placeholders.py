"""What a placeholder looks like, as it is written and as a language model rewrites it."""

import re
from functools import lru_cache

#: The tag, the number, and which spelling it is, after the first.
PLACEHOLDER = re.compile(r"\[([A-Z][A-Z0-9_]{0,39}?)_([0-9]{1,9})(?:_([0-9]{1,9}))?\]")

_REST = r"(?:[A-Z0-9_]|\\{1,2}(?=_)){0,60}"  # Markdown escapes an underscore, and JSON the escape
_NEW_WORD = r"(?:(?<![A-Za-z0-9_].)|(?<=\\[nrt].))"  # said of the letter just read
#: [PERSON_1], [Person_1], \[PERSON\_1\], [PERSON 1] and PERSON_1.
ANY_FORM = re.compile(
    rf"(\\{{0,2}})\[(?:(?ai:[A-Z]{_REST})_|[A-Z]{_REST} )[0-9]{{1,9}}\1\]"
    rf"|[A-Z]{_NEW_WORD}{_REST}_[0-9]{{1,9}}(?![A-Za-z0-9_])"
)
#: What could still become one of those, or a longer one, at the end of the text.
UNFINISHED = re.compile(
    rf"(?:\\{{0,2}}\[(?ai:[A-Z]{_REST}(?: ?[0-9]{{0,9}}))?|[A-Z]{_NEW_WORD}{_REST}[0-9]{{0,10}}|\\)"
    r"\\{0,2}\Z"
)
LONGEST = 200  # of any form, with all its escapes
LOOK_BACK = 2  # characters before a form that tell whether it is one

_PLAIN = str.maketrans(" ", "_", "[]\\")


def name_of(form: str) -> str:
    """PERSON_1, for any form of it."""
    return form.translate(_PLAIN).upper()


@lru_cache(maxsize=256)
def plain_tag(tag: str) -> str:
    """A model's tag as a placeholder can hold it."""
    return re.sub(r"^[^A-Z]+", "", re.sub(r"[^A-Z0-9]", "_", tag.upper()))[:40] or "NAME"
