"""The tagging tasks and their options. Heavy imports wait until something is trained."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from tagstream.errors import TagstreamError, import_extra
from tagstream.pipeline.task import Report, Task
from tagstream.plugins.options import Options, option, seed_option

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model
    from tagstream.pipeline.part import Part
    from tagstream_plugins.tasks.tagging.corpus import Example


@dataclass(frozen=True)
class TaggingOptions(Options):
    steps: bool = option(False, "one label for each token or character, with its mark")


@dataclass(frozen=True)
class WordOptions(TaggingOptions):
    dictionary: tuple[str, ...] | None = option(
        None, "words to keep whole, one a line (jieba's format works)", lines=True
    )


@dataclass(frozen=True)
class SegmentOptions(WordOptions):
    grain: Literal["fine", "coarse", "search"] = option(
        "fine", "zh-words: fine, coarse (a dictionary's words) or search (both)"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.steps and self.grain != "fine":
            raise TagstreamError("The marks of `steps` are those of the grain 'fine' only.")


@dataclass(frozen=True)
class Reading:
    layout: str | None = option(None, "the data's layout, if its contents leave that in doubt")
    encoding: str | None = option(None, "the data's encoding, if it is not found")
    text_column: str | None = option(None, "the column of tokens, or the JSON field of the text")
    tag_column: str | None = option(None, "the column of tags, or the JSON group of spans")
    offsets: Literal["code-points", "utf-16"] | None = option(None, "what JSON's offsets count")


@dataclass(frozen=True)
class TaggerTraining(Reading):
    method: Literal["rnn", "hmm", "words"] = option("rnn", "rnn, hmm or words")
    dev: str | None = option(None, "data to stop early on (default: a tenth of the training data)")
    tags: str | None = option(None, "learn only these tags, with commas between (default: all)")
    unit: Literal["auto", "word", "character"] = option("auto", "a step: word or character")
    start: str | None = option(
        None, "rnn: a model to go on from, or none (default: a shipped one, if it fits)"
    )
    cell: Literal["gru", "elman"] = option("gru", "rnn: gru or elman")
    features: Literal["all", "word", "letters"] = option("all", "one-hots: all, word or letters")
    size: int = option(96, "rnn: hidden units", within=(1, 2048))
    look_ahead: int | None = option(
        None, "rnn: steps it sees ahead (default: 2; Thai and such, 4)", within=(0, 16)
    )
    epochs: int | None = option(
        None, "rnn: most passes over the data (default: by its size)", within=(1, 10_000)
    )
    smoothing: bool = option(True, "hmm, words: give unseen events some probability")
    seed: int = seed_option()

    def __post_init__(self) -> None:
        if self.start not in (None, "none") and self.method != "rnn":
            raise TagstreamError("Only the rnn method can start from a model.")


class Tagger(Task):
    """Learns from text with tagged spans. A plugin's task can override `read` and `front`."""

    Options: ClassVar[type[Options]] = TaggingOptions
    Training = TaggerTraining
    Evaluation = Reading
    variants = ({"steps": True}, {"dictionary": ["Warm up"]}, {"grain": "coarse"})
    #: True if spans cover all the text, as words do.
    whole: ClassVar[bool] = False

    def read(self, data: list[Any], options: Any) -> Sequence[Example]:
        from tagstream_plugins.tasks.tagging.corpus import stream_examples
        from tagstream_plugins.tasks.tagging.stored import Stored

        reading = {field.name: getattr(options, field.name) for field in fields(Reading)}
        return Stored(stream_examples(data, self.name, **reading))

    def front(self, examples: Sequence[Example], options: Any) -> tuple[Part, Part]:
        """The tokenizer and the features. Features with a `learn` method are shown the data."""
        from tagstream_plugins.tasks.tagging.preprocessing import usual_front

        return usual_front(
            examples, "character" if self.name == "segment" else options.unit, options
        )

    def train(self, data: list[Any], options: Any) -> Model:
        if options.method == "rnn":
            import_extra("torch", "train", "Or use --method hmm, which needs nothing more.")
        from tagstream_plugins.tasks.tagging.training import train

        dev = self.read([options.dev], options) if options.dev else []
        return train(self, self.read(data, options), dev, options)

    def evaluate(self, model: Model, data: list[Any], options: Any) -> Report:
        from tagstream_plugins.tasks.tagging.evaluation import evaluate

        return evaluate(model, list(self.read(data, options)))

    def adapt(self, parts: tuple[Part, ...], options: Any) -> tuple[Part, ...]:
        if not getattr(options, "dictionary", None):
            return parts
        from tagstream_plugins.tasks.tagging.dictionary import with_dictionary

        return tuple(with_dictionary(parts, options.dictionary))


class Names(Tagger):
    name = "names"


class PartsOfSpeech(Tagger):
    name = "pos"
    Options = WordOptions
    whole = True


class Segment(Tagger):
    name = "segment"
    Options = SegmentOptions
    whole = True

    def adapt(self, parts: tuple[Part, ...], options: Any) -> tuple[Part, ...]:
        parts = super().adapt(parts, options)
        if options.grain == "fine":
            return parts
        from tagstream_plugins.tasks.tagging.grain import Grain

        return (*parts, Grain(parts, options.dictionary or ()))
