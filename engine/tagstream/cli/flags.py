"""Flags from options dataclasses, and the given flags back to options."""

import dataclasses
import types
import typing
import warnings
from argparse import SUPPRESS, ArgumentError, ArgumentParser, BooleanOptionalAction, Namespace
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from tagstream.errors import TagstreamError
from tagstream.plugins.registry import PluginWarning, registry

_PREFIX = "option:"


def registered(kind: str, attribute: str) -> dict[str, type]:
    """Each task's or source's options dataclass, by its name. A broken one is left out."""
    found = {}
    for name in registry().entries[kind]:
        try:
            found[name] = getattr(registry().find(kind, name), attribute)
        except TagstreamError as error:
            warnings.warn(str(error), PluginWarning, stacklevel=2)
    return found


def add_flags(parser: ArgumentParser, owners: Mapping[str, type], title: str = "options") -> None:
    """A flag for each field of these dataclasses, under headings that say whose it is.

    A field that several share gets one flag. So does one that the parser has already.
    """
    fields: dict[str, dict[str, dataclasses.Field[Any]]] = defaultdict(dict)
    for owner, kind in owners.items():
        for field in dataclasses.fields(kind):
            fields[field.name][owner] = field
    hints = {owner: typing.get_type_hints(kind) for owner, kind in owners.items()}
    groups: dict[str, Any] = {}
    for name, shared in fields.items():
        heading = f"{title} for {', '.join(shared)}"
        if heading not in groups:
            groups[heading] = parser.add_argument_group(heading)
        owner, field = next(iter(shared.items()))
        hint = hints[owner][name]
        if typing.get_origin(hint) is typing.Literal:  # show every owner's choices
            every = [typing.get_args(hints[other][name]) for other in shared]
            hint = typing.cast(Any, typing.Literal)[sum(every, ())]
        try:
            groups[heading].add_argument(
                _flag(name),
                dest=_PREFIX + name,
                default=SUPPRESS,
                help=_help(shared).replace("%", "%%"),
                **_shape(field, hint),
            )
        except ArgumentError:
            continue


def given(
    arguments: Namespace, *kinds: type, subject: str = "this command"
) -> list[dict[str, Any]]:
    """For each dataclass, the values of the flags given for it, ready for `build_options`.

    A flag that belongs to none of them is refused.
    """
    values = {
        key.removeprefix(_PREFIX): value
        for key, value in vars(arguments).items()
        if key.startswith(_PREFIX)
    }
    names = [{field.name for field in dataclasses.fields(kind)} for kind in kinds]
    for name in values:
        if not any(name in own for own in names):
            raise TagstreamError(f"{_flag(name)} does not apply to {subject}.")
    return [{name: value for name, value in values.items() if name in own} for own in names]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _help(shared: Mapping[str, dataclasses.Field[Any]]) -> str:
    owners = defaultdict(list)
    for owner, field in shared.items():
        text = field.metadata.get("help", "")
        if type(field.default) in (int, float, str) and field.default != "":
            text += f" (default: {field.default})"
        owners[text].append(owner)
    if len(owners) == 1:
        return text
    return "; ".join(f"{', '.join(names)}: {text}" for text, names in owners.items())


def _shape(field: dataclasses.Field[Any], hint: Any) -> dict[str, Any]:
    """How argparse should take the flag. Values stay strings; `build_options` checks them."""
    if field.metadata.get("lines"):
        return {"metavar": "FILE"}
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        hint = typing.get_args(hint)[0]
    if hint is bool:
        return {"action": "store_true" if field.default is False else BooleanOptionalAction}
    if typing.get_origin(hint) is typing.Literal:
        return {"metavar": "|".join(map(str, typing.get_args(hint)))}
    repeats = typing.get_origin(hint) in (tuple, list)
    metavar = {int: "N", float: "X"}.get(hint, field.name.upper())
    return {"action": "append" if repeats else "store", "metavar": metavar}
