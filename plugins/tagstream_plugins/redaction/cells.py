"""Where a finding is cut, so that lines, quotes and a table's columns stay as they were."""

import re

CONTEXT = 512  # characters before a finding that show whether it is in a table

_CUT = re.compile(r'[\t\n\r\v\f\x85\u2028\u2029,;|]|[{\[\\]{0,8}"')
_PEM = re.compile(r"-----BEGIN [^\"]*")
_OPEN_CELL = re.compile(r'[\n\t,;|]"(?![\r\n\t,;|])(?:[^"]|"")*+\Z')
_UNSPACED = {sign: re.compile(rf"\{sign}\S") for sign in ",;|"}


def in_quoted_cell(before: str) -> bool:
    return _OPEN_CELL.search(before) is not None


def next_cut(finding: str, at: int, tag: str, before: str, opening: str) -> tuple[int, int]:
    """The first thing in `finding[at:]` that must stay, or its end.

    `before` is the output just before it, and `opening` is how the output began.
    """
    if pem := _PEM.match(finding, at):  # its lines mean nothing apart
        return pem.end(), pem.end()
    for cut in _CUT.finditer(finding, at):
        sign, (start, end) = cut[0], cut.span()
        if sign not in _UNSPACED:
            return start, end
        if in_quoted_cell(before):
            continue
        beside = finding[start - 1 : start] + finding[end : end + 1]
        if _is_header(opening, sign) or (sign == "|" and tag != "SECRET"):
            return start, end
        if not finding.startswith(" ", end):
            may_belong = tag == "SECRET" or beside.isdigit()  # as in 4111,1111,1111,1111
            if not may_belong or _UNSPACED[sign].search(before):
                return start, end
    return len(finding), len(finding)


def _is_header(opening: str, sign: str) -> bool:
    """Whether the first line names columns, with this between them."""
    line, ended, _ = opening.partition("\n")
    names = line.rstrip().split(sign)
    return (
        bool(ended)
        and len(names) > (1 if _UNSPACED[sign].search(line) else 2)
        and all(len(name.split()) <= 4 for name in names)
        and not names[-1].endswith((".", "?", "!", ":"))
        and not line.lstrip().startswith(("{", "["))
    )
