"""The task and its options. Heavy imports wait until something is trained or measured."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from tagstream.errors import import_extra
from tagstream.pipeline.task import Report, Task
from tagstream.plugins.options import Options, check_within, option, seed_option

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model


@dataclass(frozen=True)
class NextWordOptions(Options):
    top: int = option(5, "how many next words to list", within=(1, 100))


@dataclass(frozen=True)
class Reading:
    encoding: str | None = option(None, "the data's encoding, if it is not found")


@dataclass(frozen=True)
class NextWordTraining(Reading):
    method: Literal["ngram", "rnn"] = option("ngram", "ngram or rnn")
    unit: Literal["auto", "word", "character"] = option("auto", "a step: word or character")
    vocabulary: int | None = option(None, "most words to know (default: all; for rnn, 5,000)")
    order: int = option(3, "ngram: 1 for unigrams, 2 for bigrams, 3 for trigrams", within=(1, 3))
    smoothing: bool = option(True, "ngram: Kneser-Ney smoothing")
    limit: int | None = option(
        None, "ngram: most bigrams and trigrams to keep (default: all)", within=(0, 10**9)
    )
    dev: str | None = option(None, "rnn: text to stop early on (default: a twentieth of the data)")
    size: int = option(128, "rnn: hidden units", within=(1, 2048))
    epochs: int | None = option(
        None, "rnn: most passes over the data (default: by its size)", within=(1, 10_000)
    )
    seed: int = seed_option()

    def __post_init__(self) -> None:
        check_within("vocabulary", self.vocabulary, 1, 60_000 if self.method == "rnn" else 10**8)


class NextWord(Task):
    """Data is text files of one sentence or paragraph a line, CoNLL-U files, or lists of words."""

    name = "next-word"
    Options = NextWordOptions
    Training = NextWordTraining
    Evaluation = Reading

    def train(self, data: list[Any], options: Any) -> Model:
        from tagstream.pipeline.model import Model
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
