"""Which of a dataclass's options a client may set. None of them can name a file."""

import dataclasses
import typing
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from msgspec import inspect

from tagstream.errors import TagstreamError, unknown

_KINDS = {inspect.BoolType: "boolean", inspect.IntType: "integer", inspect.FloatType: "number"}


@cache
def _kinds(options: Any) -> dict[str, str | None]:
    """Each field's kind, or None if it is free text, which its task might open as a path."""
    hints = typing.get_type_hints(options)
    kinds = {}
    for field in dataclasses.fields(options):
        overruled = field.metadata.get("clients")
        kind = "list" if overruled or field.metadata.get("lines") else _kind(hints[field.name])
        kinds[field.name] = None if overruled is False else kind
    return kinds


def _kind(hint: Any) -> str | None:
    info = inspect.type_info(hint)
    members = info.types if isinstance(info, inspect.UnionType) else [info]
    kinds = [
        "choice"
        if isinstance(member, inspect.LiteralType | inspect.EnumType)
        else _KINDS.get(type(member))
        for member in members
        if not isinstance(member, inspect.NoneType)
    ]
    return kinds[0] if kinds and all(kinds) else None


def describe(options: Any) -> list[dict[str, Any]]:
    """The settable fields of an options object. The operator's word lists stay private."""
    kinds = _kinds(type(options))  # type: ignore[arg-type]
    return [
        {
            "name": field.name,
            "kind": kinds[field.name],
            "default": None if kinds[field.name] == "list" else getattr(options, field.name),
            "help": field.metadata.get("help", ""),
        }
        for field in dataclasses.fields(options)
        if kinds[field.name]
    ]


def client_options(
    options: Any, values: Mapping[str, Any], harmless: Iterable[str] = ()
) -> dict[str, Any]:
    """`values`, made safe for `build_options`. `harmless` names free text known to be no path."""
    kinds = _kinds(options) | {name: "text" for name in harmless if name in _kinds(options)}
    safe = {}
    for name, value in values.items():
        if name not in kinds:
            raise unknown("option", name, filter(kinds.get, kinds))
        if kinds[name] is None:
            raise TagstreamError(
                f"The option {name!r} could name a file or run code, so clients cannot set it."
            )
        # A bare string would be read as a path.
        safe[name] = [value] if kinds[name] == "list" and isinstance(value, str) else value
    return safe


def from_query(query: Any) -> dict[str, Any]:
    """A URL's parameters, but for the token. One that is repeated makes a list."""
    values: dict[str, list[str]] = {}
    for name, value in query.multi_items():
        if name != "token":
            values.setdefault(name, []).append(value)
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}
