"""Finds plugins, and what they register, by name."""

import inspect
import pkgutil
import threading
import warnings
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any

import pluggy

from tagstream.errors import TagstreamError, unknown
from tagstream.plugins import hooks

KINDS = ("parts", "tasks", "models", "sources", "formats", "commands", "recognisers")
_ENGINE_PARTS = {
    "hmm-emissions": "tagstream.hmm.parts:EmissionScorer",
    "hmm-chain": "tagstream.hmm.parts:Tracker",
    "hmm-observations": "tagstream.hmm.parts:Observations",
    "hmm-states": "tagstream.hmm.parts:StateLabeller",
    "link": "tagstream.pipeline.chain:Link",
    "rnn": "tagstream.rnn.scorer:RnnScorer",
    "viterbi": "tagstream.decode.viterbi:Viterbi",
}


class PluginWarning(UserWarning):
    """A plugin, or something it registers, was left out."""


@dataclass(frozen=True)
class Entry:
    thing: Any
    summary: str
    plugin: str


class Registry:
    def __init__(self) -> None:
        self.plugins: list[str] = []
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self.entries["parts"] = {k: Entry(v, "", "tagstream") for k, v in _ENGINE_PARTS.items()}
        self.entries["tasks"]["chain"] = Entry(
            "tagstream.pipeline.task:ChainTask", "one model's labels, read by another", "tagstream"
        )

    def discover(self) -> None:
        # Ours come first, so that a clash never takes a built-in name away.
        for point in sorted(
            entry_points(group="tagstream"),
            key=lambda point: (not point.dist or point.dist.name != "tagstream", point.name),
        ):
            try:
                self.add(point.load(), point.name)
            except (Exception, SystemExit) as error:
                _warn(f"The plugin {point.name!r} was left out: {type(error).__name__}: {error}")

    def add(self, plugin: Any, name: str) -> None:
        """Take all that a plugin registers or, if it fails, nothing."""
        offers = _collect(plugin, name)
        clashes = []
        for kind, key, entry in offers:
            holder = self.entries[kind].setdefault(key, entry)
            if holder != entry:
                clashes.append(f"{kind[:-1]} {key!r} (kept from {holder.plugin!r})")
        if clashes:
            _warn(f"The plugin {name!r} uses names already taken: {', '.join(clashes)}")
        if name not in self.plugins:
            self.plugins.append(name)

    def find(self, kind: str, name: str) -> Any:
        entry = self.entries[kind].get(name)
        if entry is None:
            raise unknown(kind[:-1], name, self.entries[kind])
        if not isinstance(entry.thing, str):
            return entry.thing
        try:
            return pkgutil.resolve_name(entry.thing)
        except Exception as error:
            raise TagstreamError(
                f"The plugin {entry.plugin!r} cannot load its {kind[:-1]} {name!r}: {error}"
            ) from error


def _collect(plugin: Any, name: str) -> list[tuple[str, str, Entry]]:
    # A manager to itself, so that one plugin's fault is known by name and spoils no other.
    manager = pluggy.PluginManager("tagstream")
    manager.add_hookspecs(hooks)
    manager.register(plugin, name)
    manager.check_pending()
    offers = []
    for kind in KINDS:

        def register(key: str, thing: Any, summary: str = "", kind: str = kind) -> None:
            offers.append((kind, key, Entry(thing, summary, name)))

        hook = getattr(manager.hook, f"register_{kind}")
        for implementation in hook.get_hookimpls():
            # pluggy 1.6 would silently use the default in place of the real value.
            for argument in inspect.signature(implementation.function).parameters.values():
                if argument.default is not argument.empty:
                    raise TagstreamError(f"{hook.name} gives {argument.name!r} a default value")
        hook(register=register)
    if not offers:
        raise TagstreamError("it registers nothing; does each hook have @tagstream.hookimpl?")
    return offers


def _warn(message: str) -> None:
    warnings.warn(" ".join(message.split()), PluginWarning, stacklevel=3)


_lock = threading.RLock()
_registry: Registry | None = None


def registry() -> Registry:
    """This process's registry. Installed plugins load on first use."""
    global _registry
    with _lock:
        if _registry is None:
            _registry = Registry()
            _registry.discover()
        return _registry


def register(plugin: Any, name: str | None = None) -> None:
    """Add a plugin without packaging it: a module or object with `@hookimpl` functions."""
    name = name or str(getattr(plugin, "__name__", type(plugin).__name__))
    try:
        registry().add(plugin() if inspect.isclass(plugin) else plugin, name)
    except (pluggy.PluginValidationError, TagstreamError) as error:
        raise TagstreamError(f"The plugin {name!r} is not valid: {error}") from error
