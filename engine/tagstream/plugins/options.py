"""Options are dataclasses. Keyword arguments, flags and server parameters derive from them."""

import dataclasses
import os
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, TypeVar

import msgspec

from tagstream.errors import TagstreamError, unknown
from tagstream.files import read_lines

T = TypeVar("T")
MAX_LAG = 10_000


def option(
    default: Any,
    help: str,
    *,
    lines: bool = False,
    within: tuple[float, float] | None = None,
    clients: bool | None = None,
    prepare: Callable[[Any], Any] | None = None,
) -> Any:
    """A field of an options dataclass.

    With `lines`, the value is a tuple of strings, which users give as such or as a file's path.
    A dictionary gives a line for each entry, with a tab in it.
    `within` is the least and the most that a number may be.
    `clients` overrules whether a server's clients may set it: True for names that are never paths.
    `prepare` turns a value as it was given into the form that is checked.
    """
    metadata = {"help": help, "lines": lines, "within": within, "clients": clients}
    return dataclasses.field(default=default, metadata=metadata | {"prepare": prepare})


def seed_option() -> Any:
    return option(0, "the same seed gives the same model", within=(0, 2**32))


def check_within(name: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise TagstreamError(f"{name} must be from {least} to {most}, not {value}.")


@dataclasses.dataclass(frozen=True)
class Options:
    """What every stream takes. A task adds its own in a subclass."""

    max_lag: int = option(16, "steps to wait for paths to agree before forcing a label")

    def __post_init__(self) -> None:
        check_within("max_lag", self.max_lag, 0, MAX_LAG)


@dataclasses.dataclass(frozen=True)
class NoOptions:
    pass


def build_options(kind: type[T], values: Mapping[str, Any]) -> T:
    """Check `values` against an options dataclass. Numbers and booleans may come as strings."""
    fields = _fields(typing.cast(Any, kind))
    checked: dict[str, Any] = {}
    for name, value in values.items():
        if name not in fields:
            raise unknown("option", name, fields)
        hint, about = fields[name]
        try:
            value = about["prepare"](value) if about.get("prepare") else value
            checked[name] = _lines(value) if about.get("lines") else _convert(value, hint)
        except (msgspec.ValidationError, TypeError) as error:
            if choices := _choices(hint):
                raise unknown(name, str(value), choices) from error
            raise TagstreamError(f"The option {name!r} is wrong: {error}.") from error
        if about.get("within"):
            check_within(name, checked[name], *about["within"])
    return kind(**checked)


@cache
def _fields(kind: Any) -> dict[str, tuple[Any, Mapping[str, Any]]]:
    hints = typing.get_type_hints(kind)
    return {field.name: (hints[field.name], field.metadata) for field in dataclasses.fields(kind)}


def _choices(hint: Any) -> list[str]:
    """The values of a Literal, which may be optional."""
    literals = (h for h in (hint, *typing.get_args(hint)) if typing.get_origin(h) is typing.Literal)
    return [str(value) for literal in literals for value in typing.get_args(literal)]


def _convert(value: Any, hint: Any) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif getattr(value, "ndim", None) == 0:  # a NumPy scalar
        value = value.item()
    return msgspec.convert(value, hint, strict=False)


def _lines(value: Any) -> tuple[str, ...] | None:
    if value is None or type(value) is _Lines:
        return value
    if isinstance(value, str | os.PathLike):
        with suppress(OSError):  # read_lines says why
            return _file_lines(os.path.abspath(value), os.stat(value).st_ctime_ns)
        value = read_lines(value)
    elif isinstance(value, Mapping):
        value = [f"{key}\t{item}" for key, item in value.items()]
    return _Lines(msgspec.convert(tuple(value), tuple[str, ...]))


class _Lines(tuple[str, ...]):
    """Already checked."""


@lru_cache(maxsize=4)
def _file_lines(path: str, changed: int) -> _Lines:
    return _Lines(read_lines(path))
