"""What compiled code is written with, ours and a plugin's."""

from tagstream.native.compiling import FAST, inner, intrinsic, kernel

__all__ = ["FAST", "inner", "intrinsic", "kernel"]
