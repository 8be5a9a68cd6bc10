"""`tagstream listen`: words from the microphone while they are spoken."""

from __future__ import annotations

import math
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from tagstream.channels import Command, Input, printable
from tagstream.cli.flags import add_flags, given, registered
from tagstream.cli.notices import say
from tagstream.cli.running import add_format_flag, add_then_flag, chained, find_format, run, suited
from tagstream.errors import TagstreamError

if TYPE_CHECKING:
    import numpy as np

METER_DECIBELS = 60  # from an empty meter to a full one


class Listen(Command):
    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("model", metavar="MODEL", nargs="?", default="en-speech", help="(default: en-speech)")
        add("--device", help="a microphone's number, or part of its name")
        add("--list-devices", action="store_true", help="show the microphones and exit")
        add("--seconds", metavar="X", type=float, help="stop after this long (default: at Ctrl-C)")
        add_then_flag(parser)
        add_format_flag(parser)
        for flag in ("--rate", "--channels", "--codec"):  # the device decides; hide the task's
            add(flag, help=SUPPRESS)
        media = registered("tasks", "medium")
        options = registered("tasks", "Options")
        add_flags(parser, {name: options[name] for name in options if media[name] == "audio"})

    def run(self, arguments: Namespace) -> None:
        from tagstream_plugins.sources.microphone import Microphone, loss_message, ready_for

        if arguments.list_devices:
            _list_devices()
            return
        if arguments.rate or arguments.channels or arguments.codec:
            raise TagstreamError("A microphone opens at its own rate and channels.")

        def report_loss(start: float, seconds: float) -> None:
            if sys.stdout.isatty():
                out.abort()  # or the next redraw would erase the warning
            say(f"warning: {loss_message(start, seconds)}")

        microphone = Microphone(arguments.device, arguments.seconds, report_loss)
        model = chained(arguments)
        [options] = given(arguments, model.task.Options, subject=arguments.model)
        output = find_format(arguments.format, model)
        model = ready_for(microphone, suited(model.using(**options), output))
        out = output(sys.stdout, model)
        with microphone:
            say(f"listening to {microphone.device['name']!r} at {microphone.rate} Hz; Ctrl-C stops")
            run(model, Input(_metered(microphone, out)), out)


def _list_devices() -> None:
    from tagstream_plugins.sources.microphone import input_devices, portaudio

    for device in input_devices():
        default = "*" if device["index"] == portaudio().default.device["input"] else " "
        print(
            f"{default}{device['index']:>3}  {printable(device['name'])}  "
            f"({device['default_samplerate']:.0f} Hz, {device['max_input_channels']} channels)"
        )


def _metered(blocks: Iterable[np.ndarray], out: Any) -> Iterator[np.ndarray]:
    """Sets the format's `level` to the peak, which falls back slowly enough to be seen."""
    level = 0.0
    for block in blocks:
        peak = float(abs(block).max())
        out.level = level = max(1 + 20 * math.log10(peak + 1e-9) / METER_DECIBELS, level - 0.03, 0)
        yield block
