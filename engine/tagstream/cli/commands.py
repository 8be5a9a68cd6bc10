"""The engine's own commands: tag, train, eval, compile and list."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import tagstream
from tagstream.channels import Command, to_json
from tagstream.cli.flags import add_flags, given, registered
from tagstream.cli.notices import say
from tagstream.cli.running import (
    add_format_flag,
    add_then_flag,
    chained,
    find_format,
    input_paths,
    run,
    suited,
)
from tagstream.errors import TagstreamError
from tagstream.files import check_writable
from tagstream.pipeline.task import Task, find_task
from tagstream.plugins.options import build_options
from tagstream.plugins.registry import registry
from tagstream.reports.plots import picture_format

_MODEL = "a name from 'tagstream list', or a model file"


class Tag(Command):
    def configure(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL", help=_MODEL)
        parser.add_argument(
            "files", metavar="FILE", nargs="*", default=[], help="standard input if none, or '-'"
        )
        add_then_flag(parser)
        add_format_flag(parser)
        parser.add_argument("--lines", action="store_true", help="end a sentence at each line")
        parser.add_argument(
            "--jobs", metavar="N", type=int, help="cores to use with --lines (default: all)"
        )
        add_flags(parser, registered("tasks", "Options"))
        add_flags(parser, registered("sources", "Options"), "input options")

    def run(self, arguments: Namespace) -> None:
        paths = input_paths(arguments.files)
        if arguments.jobs is not None and (arguments.jobs < 0 or not arguments.lines):
            raise TagstreamError("--jobs needs --lines, and a number of cores (0 for all).")
        model = chained(arguments)
        if arguments.lines and model.medium != "text":
            raise TagstreamError(f"--lines is for text; this model reads {model.medium}.")
        source = model.task.source(model)
        for_model, for_source = given(
            arguments, model.task.Options, source.Options, subject=arguments.model
        )
        model, options = model.using(**for_model), build_options(source.Options, for_source)
        output = find_format(arguments.format, model)
        model = suited(model, output)
        for path in paths:
            opened = source.open(path, options)
            typed = path is None and model.medium == "text" and sys.stdin.isatty()
            name = str(path or "-") if len(paths) > 1 else None
            out = output(sys.stdout, model, name)
            run(model, opened, out, lines=arguments.lines or typed, jobs=arguments.jobs or 0)


class Train(Command):
    def configure(self, parser: ArgumentParser) -> None:
        trainable = [
            name for name, how in registered("tasks", "train").items() if how != Task.train
        ]
        parser.add_argument("task", metavar="TASK", help=", ".join(trainable))
        parser.add_argument(
            "data", metavar="DATA", nargs="+", help="files or folders to learn from"
        )
        parser.add_argument("-o", "--output", metavar="MODEL_FILE", type=Path, required=True)
        add_flags(parser, registered("tasks", "Training"))

    def run(self, arguments: Namespace) -> None:
        task, output = find_task(arguments.task), arguments.output
        [options] = given(arguments, task.Training, subject=f"training {task.name}")
        # Options name files too, and only a model to go on from may be written over.
        named = [value for value in options.values() if isinstance(value, str)]
        data = [path for path in named if os.path.isfile(path) and not _is_model(path)]
        check_writable(output, sparing=[*arguments.data, *data])
        model = tagstream.train(task, arguments.data, **options)
        model.save(output)
        if parent := model.info.get("started_from"):
            say(f"started from {parent}, whose licence it keeps ({model.info.get('licence')})")
        say(f"wrote {output}")


def _is_model(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(10)[7:] == b'\0{"'  # a length in eight bytes, then JSON


class Eval(Command):
    def configure(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL", help=_MODEL)
        parser.add_argument(
            "data", metavar="DATA", nargs="+", help="files or folders to measure on"
        )
        parser.add_argument("--json", action="store_true", help="print the figures as JSON")
        parser.add_argument("--plot", metavar="FILE", help="also draw them (.png, .svg or .pdf)")
        add_flags(parser, registered("tasks", "Evaluation"))
        add_flags(parser, registered("tasks", "Options"), "stream options")

    def run(self, arguments: Namespace) -> None:
        model = tagstream.load(arguments.model)
        own, for_model = given(
            arguments, model.task.Evaluation, model.task.Options, subject=arguments.model
        )
        if arguments.plot:
            picture_format(arguments.plot)
            check_writable(arguments.plot, sparing=arguments.data)
        report = tagstream.evaluate(model, arguments.data, **(for_model | own))
        print(to_json(dict(report)).decode() if arguments.json else report)
        if arguments.plot:
            report.plot(arguments.plot)


class Compile(Command):
    runs_models = False  # it need not explain the wait

    def configure(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "models", metavar="MODEL", nargs="*", default=[], help=f"{_MODEL} (default: all)"
        )

    def run(self, arguments: Namespace) -> None:
        from tagstream.native import internals
        from tagstream.pipeline.warming import warmed

        for name in arguments.models or registry().entries["models"]:
            model = tagstream.load(name)
            if arguments.models or "downloads" not in model.info:
                warmed(model, model.task.variants)
                say(f"compiled {name}")
        if internals.uncached:
            raise TagstreamError(
                "Some kernels could not be cached. Set NUMBA_CACHE_DIR to a folder with room."
            )


class List(Command):
    runs_models = False

    def configure(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print everything, as JSON")

    def run(self, arguments: Namespace) -> None:
        found = registry()
        if arguments.json:
            everything = {
                kind: {name: {"summary": e.summary, "plugin": e.plugin} for name, e in own.items()}
                for kind, own in found.entries.items()
            }
            print(to_json(everything | {"plugins": found.plugins}).decode())
            return
        for kind in ("models", "tasks", "formats"):
            print(f"{kind}:")
            for name, entry in found.entries[kind].items():
                print(f"  {name:<12}  {entry.summary}".rstrip())
        print("plugins:", *found.plugins, sep="\n  ")
