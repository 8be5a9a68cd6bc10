"""Prices: will the next move be up or down?"""

from tagstream.plugins.hooks import Register, hookimpl


@hookimpl
def register_parts(register: Register) -> None:
    home = "tagstream_plugins"
    register("prices", f"{home}.tokenizers.prices:PriceTokenizer", "tokenizer: ticks")
    register("returns", f"{home}.features.returns:Returns", "features: log returns")
    register("regimes", f"{__name__}.regimes:FixedRegimes", "scorer: a fitted HMM of returns")
    register("learner", f"{__name__}.learner:Learner", "scorer: learns regimes from its stream")
    register("calls", f"{__name__}.calls:Calls", "labeller: up or down")


@hookimpl
def register_tasks(register: Register) -> None:
    register("trend", f"{__name__}.task:Trend", "call a price's next move")


@hookimpl
def register_models(register: Register) -> None:
    register("trend", f"{__name__}.training:untrained", "up or down, learnt from the stream itself")


@hookimpl
def register_sources(register: Register) -> None:
    register("numbers", "tagstream_plugins.sources.prices:PriceSource", "price files and ticks")
