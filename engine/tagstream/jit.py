"""What compiled code is written with, ours and a plugin's."""

from tagstream.native.block import FULL, codes_of, end_sentence, ends_of, hold, queued, spans_of
from tagstream.native.compiling import FAST, inner, intrinsic, kernel
from tagstream.pipeline.compiled import OFFSETS, CompiledStep
from tagstream.pipeline.labels import SPAN

__all__ = [
    "FAST",
    "FULL",
    "OFFSETS",
    "SPAN",
    "CompiledStep",
    "codes_of",
    "end_sentence",
    "ends_of",
    "hold",
    "inner",
    "intrinsic",
    "kernel",
    "queued",
    "spans_of",
]
