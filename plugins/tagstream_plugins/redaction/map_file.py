"""A map in a file that several processes share: one JSON object, which grows in place."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

from tagstream.errors import TagstreamError
from tagstream_plugins.redaction.numbering import Additions

_END = b"\n}\n"


class MapFile:
    """`mapping` holds the file's entries. Each `with shared()` costs only what was added."""

    def __init__(self, path: Path, writable: bool) -> None:
        self.path = path
        self.mapping: dict[str, str] = {}
        self._additions = Additions(self.mapping)
        self._size, self._last = 0, 0  # in bytes: the file, and up to the end of its last entry
        flags = os.O_CREAT if writable else 0
        self._file = open(  # noqa: SIM115
            path, "r+b" if writable else "rb", 0, opener=lambda p, f: os.open(p, f | flags, 0o600)
        )
        self._is_pipe = not stat.S_ISREG(os.fstat(self._file.fileno()).st_mode)
        if self._is_pipe and writable:
            raise TagstreamError(f"Cannot keep a map in {path}: it is not a file.")

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Take what others have added, keep them waiting, and then save what is new."""
        if self._is_pipe:
            self._read(self._file.read())
            yield
            return
        descriptor = self._file.fileno()
        lock_descriptor(descriptor, poll_interval=0.002)
        try:
            if os.fstat(descriptor).st_size != self._size:
                self._file.seek(self._last)
                self._read(self._file.read())
            yield
            if added := self._additions.take():
                self._append(added)
        finally:
            unlock_descriptor(descriptor)

    def _read(self, rest: bytes) -> None:
        if self._last and not rest and not self._is_pipe:
            raise TagstreamError(f"The map {self.path} was cut short while it was in use.")
        if not rest.strip():
            return
        try:
            text = rest.decode("utf-8-sig")
            entries = json.loads("{" + text.removeprefix(",") if self._last else text)
            if not isinstance(entries, dict) or not all(type(v) is str for v in entries.values()):
                raise ValueError("expected an object of strings")
        except (ValueError, RecursionError) as error:
            raise TagstreamError(f"{self.path} is not a map of placeholders: {error}.") from error
        self.mapping.update(entries)
        self._additions.take()
        self._size = self._last + len(rest)
        self._last += len(rest.rstrip()[:-1].rstrip())

    def _append(self, added: list[str]) -> None:
        """One write, over the closing brace, so that no signal can leave half of it."""
        entries = json.dumps(
            {key: self.mapping[key] for key in added}, ensure_ascii=False, indent=2
        )
        opening = "," if len(self.mapping) > len(added) else "" if self._last else "{"
        data = (opening + entries[1:-2]).encode(errors="backslashreplace")
        padded = (data + _END).ljust(self._size - self._last)
        self._file.seek(self._last)
        try:
            if self._file.write(padded) < len(padded):
                raise OSError(None, "There is no room")
        except OSError as error:
            self._file.seek(self._last)
            self._file.write(b"}" if self._last else b"")
            self._file.truncate()
            raise TagstreamError(f"Cannot add to the map {self.path}: {error.strerror}.") from error
        os.fsync(self._file.fileno())
        self._size, self._last = self._last + len(padded), self._last + len(data)

    def make_private(self) -> None:
        with suppress(PermissionError):  # another user's, who chose to share it
            os.chmod(self.path, 0o600)
