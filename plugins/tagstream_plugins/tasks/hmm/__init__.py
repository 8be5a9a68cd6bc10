"""HMMs for users' own tables: the task of `tagstream.hmm.HMM`."""

from tagstream.plugins.hooks import Register, hookimpl


@hookimpl
def register_tasks(register: Register) -> None:
    register("hmm", f"{__name__}.task:HiddenStates", "find the hidden states of a table's rows")


@hookimpl
def register_sources(register: Register) -> None:
    register("table", "tagstream_plugins.sources.readings:ReadingSource", "tables of readings")
