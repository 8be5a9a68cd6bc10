"""The `proxy` command. Heavy imports wait until it runs."""

import sys
from argparse import ArgumentParser, Namespace

import tagstream
from tagstream.channels import Command
from tagstream.cli.flags import add_flags, given
from tagstream.errors import TagstreamError, import_extra
from tagstream.serve.flags import add_server_flags, settings_from
from tagstream.serve.settings import MB

_ALLOW = "send this on unread: image, audio, file, tokens, a part's type, or a path such as /files"


class Proxy(Command):
    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--upstream", required=True, metavar="URL", help="such as https://api.openai.com/v1")
        add("--allow", action="append", default=[], metavar="KIND", help=_ALLOW)
        add("--redact-replies", action="store_true", help="also remove what the model produced")
        add("--model", action="append", help="a name or a file; repeat for several (pii)")
        add("--memory", type=int, default=256, metavar="N", help="MB kept between turns (256)")
        add_server_flags(parser, websockets=False)
        add_flags(parser, {"redaction": tagstream.Redactor.Options})

    def run(self, arguments: Namespace) -> None:
        settings = settings_from(arguments)
        [options] = given(arguments, tagstream.Redactor.Options)
        if options.keys() & {"numbered", "lines"}:
            raise TagstreamError("The proxy always numbers its placeholders, and has no --lines.")
        if arguments.memory < 1:
            raise TagstreamError("--memory must be at least 1.")
        import_extra("cachetools", "serve")
        from tagstream.serve import processes
        from tagstream_plugins.proxy.app import create_app
        from tagstream_plugins.proxy.conversation import Policy

        model = tagstream.Redactor(arguments.model or "pii", **options).model
        allowed = frozenset(kind for kinds in arguments.allow for kind in kinds.split(","))
        policy = Policy(model, allowed, arguments.redact_replies)
        app = create_app(arguments.upstream, policy, settings, arguments.memory * MB)
        listener = processes.listen(arguments.host, arguments.port, settings)
        _compile(model)
        print(f"Use the base URL http://{processes.address(listener)}/v1", file=sys.stderr)
        processes.run(listener, lambda: app, settings, workers=1)


def _compile(model: tagstream.Model) -> None:
    """Now, so that no client waits for it."""
    mapping: dict[str, str] = {}
    for _ in range(2):
        tagstream.mask("Ask Maria Lopez on 415-555-0123.", mapping, model=model)
    list(tagstream.redact(["Ask Maria ", "Lopez."], model))
