"""Predicting the next word, with an n-gram model or an RNN."""

from tagstream.plugins.hooks import Register, hookimpl


@hookimpl
def register_parts(register: Register) -> None:
    register("next-by-ngram", f"{__name__}.ngram:NGramPredictor", "labeller: the next word")
    register("next-by-rnn", f"{__name__}.rnn:RnnPredictor", "labeller: the next word")


@hookimpl
def register_tasks(register: Register) -> None:
    register("next-word", f"{__name__}.task:NextWord", "predict the next word")
