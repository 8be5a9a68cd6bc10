"""JSON Lines: one object a label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from tagstream.channels import Format, to_builtin

if TYPE_CHECKING:
    from tagstream import Label, Stream

_ENCODER = msgspec.json.Encoder(enc_hook=to_builtin)


class JsonLines(Format):
    def write(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> None:
        lines = _ENCODER.encode_lines(labels)
        if self.file is not None:
            name = _ENCODER.encode(self.file.encode(errors="replace").decode())
            # JSON escapes line breaks in strings, so these are the ends of objects.
            lines = lines.replace(b"}\n", b',"file":' + name + b"}\n")
        if hasattr(self.out, "buffer") and not self.out.isatty():
            self.out.buffer.write(lines)
        else:
            self.put(lines.decode())
