"""The tagging tasks and their options. Heavy imports wait until something is trained."""

from __future__ import annotations

import random
import warnings
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from tagstream.errors import TagstreamError, import_extra, unknown
from tagstream.pipeline.task import Report, Task
from tagstream.plugins.options import Options, option, seed_option

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model
    from tagstream.pipeline.part import Part
    from tagstream_plugins.tasks.tagging.corpus import Example

ENOUGH_TO_SPLIT = 200  # examples; with fewer, all are learnt from


@dataclass(frozen=True)
class TaggingOptions(Options):
    steps: bool = option(False, "one label for each token or character, with its mark")


@dataclass(frozen=True)
class WordOptions(TaggingOptions):
    dictionary: tuple[str, ...] | None = option(
        None, "words to keep whole, one a line (jieba's format works)", lines=True
    )


@dataclass(frozen=True)
class Reading:
    layout: str | None = option(None, "the data's layout, if its contents leave that in doubt")
    encoding: str | None = option(None, "the data's encoding, if it is not found")


@dataclass(frozen=True)
class TaggerTraining(Reading):
    method: Literal["rnn", "hmm", "words"] = option("rnn", "rnn, hmm or words")
    dev: str | None = option(None, "data to stop early on (default: a tenth of the training data)")
    tags: str | None = option(None, "learn only these tags, with commas between (default: all)")
    unit: Literal["auto", "word", "character"] = option("auto", "a step: word or character")
    start: str | None = option(None, "rnn: a model, by name or file, to go on training")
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
        if self.start and self.method != "rnn":
            raise TagstreamError("Only the rnn method can start from a model.")


class Tagger(Task):
    """Learns from text with tagged spans. A plugin's task can override `read` and `front`."""

    Options: ClassVar[type[Options]] = TaggingOptions
    Training = TaggerTraining
    Evaluation = Reading
    #: True if spans cover all the text, as words do.
    whole: ClassVar[bool] = False

    def read(self, data: list[Any], options: Any) -> list[Example]:
        from tagstream_plugins.tasks.tagging.corpus import read_examples

        return read_examples(data, self.name, layout=options.layout, encoding=options.encoding)

    def front(self, examples: list[Example], options: Any) -> tuple[Part, Part]:
        """The tokenizer and the features. Features with a `learn` method are shown the data."""
        from tagstream_plugins.tasks.tagging.preprocessing import usual_front

        return usual_front(
            examples, "character" if self.name == "segment" else options.unit, options
        )

    def train(self, data: list[Any], options: Any) -> Model:
        from tagstream.pipeline.model import Model
        from tagstream_plugins.tasks.tagging.calibration import calibrate
        from tagstream_plugins.tasks.tagging.preprocessing import has_long_words

        if options.method == "rnn":
            import_extra("torch", "train", "Or use --method hmm, which needs nothing more.")
        train = self.read(data, options)
        dev = self.read([options.dev], options) if options.dev else []
        if wanted := self._wanted(options.tags, train):
            train, dev = ([example.only(wanted) for example in each] for each in (train, dev))
        if not any(example.spans for example in train):
            raise TagstreamError("The training data has no labels to learn from.")
        self._check_spans(train, options)
        if options.look_ahead is None:
            options = replace(options, look_ahead=4 if has_long_words(train) else 2)
        everything = train
        raw_counts = options.method != "rnn" and not options.smoothing
        if not dev and not raw_counts and len(train) >= ENOUGH_TO_SPLIT:
            held = set(random.Random(options.seed).sample(range(len(train)), len(train) // 10))
            dev = [example for index, example in enumerate(train) if index in held]
            train = [example for index, example in enumerate(train) if index not in held]
        method = import_module(f"{__package__}.{options.method}")
        model = Model(self, method.fit(self, train, dev, options), {"method": options.method})
        model = calibrate(model, dev)
        if options.method == "rnn" or train is everything:
            return model
        # Counting is quick, so count the held-out examples too, and keep the calibration.
        *parts, labeller = method.fit(self, everything, [], options)
        calibrated = labeller.but(calibration=model.parts[-1].config.calibration)
        return Model(self, [*parts, calibrated], model.info)

    def evaluate(self, model: Model, data: list[Any], options: Any) -> Report:
        from tagstream_plugins.tasks.tagging.evaluation import evaluate

        return evaluate(model, self.read(data, options))

    def adapt(self, parts: tuple[Part, ...], options: Any) -> tuple[Part, ...]:
        if not getattr(options, "dictionary", None):
            return parts
        from tagstream_plugins.tasks.tagging.dictionary import with_dictionary

        return tuple(with_dictionary(parts, options.dictionary))

    def _check_spans(self, examples: list[Example], options: Any) -> None:
        from tagstream.pipeline.model import load
        from tagstream_plugins.tasks.tagging.preprocessing import cut_spans

        if any(example.by_offsets for example in examples):
            front = load(options.start).parts if options.start else self.front(examples, options)
            if cuts := list(cut_spans(front[0], examples)):
                more = f" ({len(cuts) - 1} more spans cut tokens)" if cuts[1:] else ""
                advice = "" if options.start else ", or use --unit character"
                raise TagstreamError(f"{cuts[0]}{more}. Mark whole tokens{advice}.")

    def _wanted(self, tags: str | None, examples: list[Example]) -> set[str] | None:
        from tagstream_plugins.tasks.tagging.readers.example import standard_tag

        if tags is None:
            return None
        if self.whole:
            raise TagstreamError(
                f"The task {self.name!r} labels every word, so it learns all tags."
            )
        wanted = {standard_tag(tag.strip(), self.name) for tag in tags.split(",")} - {""}
        found = {tag for example in examples for _, _, tag in example.spans}
        if not wanted & found:
            raise unknown("tag", tags, found)
        for tag in sorted(wanted - found):
            warnings.warn(str(unknown("tag", tag, found)), stacklevel=2)
        return wanted


class Names(Tagger):
    name = "names"


class PartsOfSpeech(Tagger):
    name = "pos"
    Options = WordOptions
    whole = True


class Segment(Tagger):
    name = "segment"
    Options = WordOptions
    whole = True
