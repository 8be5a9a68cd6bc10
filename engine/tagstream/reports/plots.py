"""Saving the picture of an evaluation."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tagstream.errors import import_extra, unknown
from tagstream.files import PathLike, write_atomically


def picture_format(path: PathLike) -> str:
    """The format that the file's name asks for, if it can be drawn."""
    canvas = import_extra("matplotlib.backend_bases", "plot").FigureCanvasBase
    kind, kinds = Path(path).suffix[1:].lower() or "png", canvas.get_supported_filetypes()
    if kind not in kinds.keys() - {"pgf"}:  # that one needs LaTeX
        raise unknown("picture format", kind, kinds.keys() - {"pgf"})
    return kind


@contextmanager
def drawing(path: PathLike, inches: tuple[float, float]) -> Iterator[Any]:
    """A Matplotlib figure, which is saved when the block ends."""
    kind, picture = picture_format(path), io.BytesIO()
    figure = import_extra("matplotlib.figure", "plot").Figure(inches, layout="constrained")
    yield figure
    with warnings.catch_warnings(action="ignore"):  # one for each glyph that the font lacks
        figure.savefig(picture, format=kind)
    write_atomically(path, picture.getvalue())
