"""JSON Lines: one object a label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tagstream.channels import JSON, Format

if TYPE_CHECKING:
    from tagstream import Label, Stream


class JsonLines(Format):
    def write(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> None:
        lines = JSON.encode_lines(labels)
        if self.file is not None:
            name = JSON.encode(self.file.encode(errors="replace").decode())
            # JSON escapes line breaks in strings, so these are the ends of objects.
            lines = lines.replace(b"}\n", b',"file":' + name + b"}\n")
        if hasattr(self.out, "buffer") and not self.out.isatty():
            self.out.buffer.write(lines)
        else:
            self.put(lines.decode())
