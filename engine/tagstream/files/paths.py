"""Which files a path stands for, and whether they can be used."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tagstream.errors import TagstreamError

PathLike = str | os.PathLike[str]
_LITTER = re.compile(r"\..*|.*~|__MACOSX|(?i:thumbs\.db|desktop\.ini|stats\.xml|eval\.log)")
_NOTES = re.compile(
    r"(LICEN[SC]E|CHANGELOG).*|(?i:readme.*|(licen[sc]e|contributing|changelog)(\.(md|txt|rst))?)"
)


def visible(folder: Path) -> list[Path]:
    """What is in a folder, in order, but for hidden files and what programs leave there."""
    try:
        return sorted(path for path in folder.iterdir() if not _LITTER.fullmatch(path.name))
    except OSError as error:
        raise TagstreamError(f"Cannot read {folder}: {reason(error)}.") from error


def files_in(path: Path) -> Iterator[Path]:
    """The file itself, or the data files under a folder."""
    if not os.path.isdir(path):
        yield path
        return
    for child in visible(path):
        is_note = child.is_file() and _NOTES.fullmatch(child.name)
        leads_back = child.is_dir() and path.resolve().is_relative_to(child.resolve())
        if not is_note and not leads_back:
            yield from files_in(child)


def check_readable(path: PathLike) -> None:
    try:
        os.stat(path)  # not opened: that would end a named pipe
    except OSError as error:
        raise TagstreamError(f"Cannot read {path}: {reason(error)}.") from error


def check_writable(path: PathLike, sparing: Iterable[PathLike] = ()) -> None:
    """Refuse, before long work, a path that cannot take its result or that holds its input."""
    target = Path(path)
    if target.is_dir():
        raise TagstreamError(f"Cannot write {path}: it is a folder.")
    if not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise TagstreamError(f"Cannot write {path}: its folder is missing or read-only.")
    if any(Path(other).resolve() == target.resolve() for other in sparing):
        raise TagstreamError(f"Cannot write {path}: it is also an input.")


def reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
