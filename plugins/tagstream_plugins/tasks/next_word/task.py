"""The task and its options. Heavy imports wait until something is trained or measured."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from tagstream.errors import TagstreamError, import_extra
from tagstream.options import Options, option
from tagstream.task import Report, Task

if TYPE_CHECKING:
    from tagstream.model import Model


def _check(options: Any, **limits: tuple[int, int]) -> None:
    for name, (least, most) in limits.items():
        value = getattr(options, name)
        if value is not None and not least <= value <= most:
            raise TagstreamError(f"{name} must be from {least} to {most}, not {value}.")


@dataclass(frozen=True)
class NextWordOptions(Options):
    top: int = option(5, "how many next words to list")

    def __post_init__(self) -> None:
        super().__post_init__()
        _check(self, top=(1, 100))


@dataclass(frozen=True)
class Reading:
    encoding: str | None = option(None, "the data's encoding, if it is not found")


@dataclass(frozen=True)
class NextWordTraining(Reading):
    method: Literal["ngram", "rnn"] = option("ngram", "ngram or rnn")
    unit: Literal["auto", "word", "character"] = option("auto", "a step: word or character")
    vocabulary: int | None = option(None, "most words to know (default: all; for rnn, 5,000)")
    order: int = option(3, "ngram: 1 for unigrams, 2 for bigrams, 3 for trigrams")
    smoothing: bool = option(True, "ngram: Kneser-Ney smoothing")
    limit: int | None = option(None, "ngram: most bigrams and trigrams to keep (default: all)")
    dev: str | None = option(None, "rnn: text to stop early on (default: a twentieth of the data)")
    size: int = option(128, "rnn: hidden units")
    epochs: int | None = option(None, "rnn: most passes over the data (default: by its size)")
    seed: int = option(0, "the same seed gives the same model")

    def __post_init__(self) -> None:
        most = 60_000 if self.method == "rnn" else 10**8
        _check(self, vocabulary=(1, most), order=(1, 3), limit=(0, 10**9))
        _check(self, size=(1, 2048), epochs=(1, 10_000), seed=(0, 2**32))


class NextWord(Task):
    """Data is text files of one sentence or paragraph a line, CoNLL-U files, or lists of words."""

    name = "next-word"
    Options = NextWordOptions
    Training = NextWordTraining
    Evaluation = Reading

    def train(self, data: list[Any], options: Any) -> Model:
        from tagstream.model import Model
        from tagstream_plugins.tasks.next_word import text
        from tagstream_plugins.tasks.next_word.ngram import NGramPredictor

        if options.method == "rnn":
            import_extra("torch", "train", "Or use --method ngram, which needs nothing more.")
        lines = text.read(data, options.encoding)
        tokenizer = text.choose_tokenizer(lines, options.unit)
        sentences = text.tokenize(tokenizer, lines)
        if options.method == "ngram":
            return Model(self, [tokenizer, NGramPredictor.count(sentences, options)])
        from tagstream_plugins.tasks.next_word.training import train_rnn

        dev = text.read([options.dev], options.encoding) if options.dev else []
        predictor = train_rnn(sentences, text.tokenize(tokenizer, dev), options)
        return Model(self, [tokenizer, predictor])

    def evaluate(self, model: Model, data: list[Any], options: Any) -> Report:
        from tagstream_plugins.tasks.next_word import text
        from tagstream_plugins.tasks.next_word.evaluation import evaluate

        return evaluate(model, text.tokenize(model.parts[0], text.read(data, options.encoding)))
