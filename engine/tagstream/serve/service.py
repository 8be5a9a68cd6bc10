"""What all of one process's clients share: the models, the count of streams, and the wording."""

import logging
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec

from tagstream.errors import TagstreamError, unknown
from tagstream.files import PathLike
from tagstream.pipeline.model import Model, load
from tagstream.pipeline.warming import warmed
from tagstream.plugins.registry import registry
from tagstream.serve.parameters import client_options, describe
from tagstream.serve.settings import Settings
from tagstream.serve.turns import Turns

log = logging.getLogger("tagstream.serve")
UPLOADS = 4  # of the largest size, that a process holds in memory at once
Models = Mapping[str, Model | PathLike]


class Refusal(TagstreamError):
    """An error for the client, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Service:
    def __init__(self, models: Models | None, settings: Settings) -> None:
        self.settings = settings
        self.streams = self.uploaded = 0
        self.turns, self.pending_due = Turns(), 0.0
        if models is None:
            self.models = dict(_registered())
        else:
            self.models = {name: warmed(load(model)) for name, model in models.items()}

    def model(self, name: str) -> Model:
        """A served model. Clients' names are only ever looked up here, never loaded."""
        if name not in self.models:
            raise Refusal(404, str(unknown("model", name, self.models)))
        return self.models[name]

    def configured(self, name: str, values: Mapping[str, Any]) -> Model:
        """A served model with a client's options. Compiling a word list can take a while."""
        model = self.model(name)
        return model.using(**client_options(model.task.Options, values))

    def catalogue(self) -> list[dict[str, Any]]:
        entries = registry().entries["models"]
        return [
            {
                "name": name,
                "summary": entries[name].summary if name in entries else "",
                "task": model.task.name,
                "medium": model.medium,
                "options": describe(model.options),
                "display": model.task.display_options(model),
            }
            for name, model in self.models.items()
        ]

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.streams >= self.settings.max_streams:
            raise Refusal(503, f"The server is full, at {self.streams} streams. Try again later.")
        self.streams += 1
        try:
            yield
        finally:
            self.streams -= 1

    @contextmanager
    def room(self) -> Iterator[Callable[[int], None]]:
        """Memory for one upload, taken as its bytes arrive."""
        taken = 0

        def take(size: int) -> None:
            nonlocal taken
            if self.uploaded + size > UPLOADS * self.settings.max_upload:
                raise Refusal(503, "The server is busy with large uploads. Try again later.")
            taken += size
            self.uploaded += size

        try:
            yield take
        finally:
            self.uploaded -= taken

    def refusal(self, error: Exception) -> Refusal:
        """What to tell the client whose request raised `error`."""
        if isinstance(error, Refusal):
            return error
        if isinstance(error, TagstreamError):
            return Refusal(400, str(error))
        if isinstance(error, msgspec.DecodeError | RecursionError):
            return Refusal(400, f"The JSON is wrong: {error}.")
        if isinstance(error, UnicodeDecodeError):
            return Refusal(400, f"The text is not {error.encoding}: {error.reason}.")
        if isinstance(error, TimeoutError):
            return Refusal(408, f"Nothing moved for {self.settings.idle_seconds:g} seconds.")
        # Where it happened but not its message, which may quote the user's text.
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("A request failed with %s:\n%s", type(error).__name__, frames)
        return Refusal(500, f"The server failed on this input with {type(error).__name__}.")


def _registered() -> Iterable[tuple[str, Model]]:
    for name in registry().entries["models"]:
        try:
            if "downloads" not in (model := load(name)).info:  # those are served only by name
                yield name, warmed(model)
        except Exception as error:
            log.warning("The model %r is not served: %s", name, error)
