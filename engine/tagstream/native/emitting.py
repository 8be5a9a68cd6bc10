"""What intrinsics write their LLVM instructions with."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir


@contextmanager
def loop(builder: Any, stop: Any, step: int = 1) -> Iterator[Any]:
    """The instructions within run for each index in `range(0, stop, step)`."""
    before = builder.block
    test, body, after = (builder.append_basic_block(name) for name in ("test", "body", "after"))
    builder.branch(test)
    builder.position_at_end(test)
    index = builder.phi(stop.type)
    index.add_incoming(stop.type(0), before)
    builder.cbranch(builder.icmp_signed("<", index, stop), body, after)
    builder.position_at_end(body)
    yield index
    index.add_incoming(builder.add(index, stop.type(step), flags=["nsw"]), builder.block)
    builder.branch(test)
    builder.position_at_end(after)


def variable(builder: Any, value: Any) -> Any:
    """A place on the stack that holds `value`. The compiler keeps it in a register."""
    with builder.goto_block(entry := builder.function.entry_basic_block):
        builder.position_at_start(entry)
        place = builder.alloca(value.type)
    builder.store(value, place)
    return place


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(result, [value.type for value in values])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, values)
