"""Going on from a trained tagger: which one, and how its own tags are kept."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tagstream.errors import TagstreamError
from tagstream.pipeline.model import Model, load
from tagstream.plugins.registry import registry
from tagstream.rnn import RnnScorer
from tagstream_plugins.tasks.tagging import preprocessing, rehearsal
from tagstream_plugins.tasks.tagging.corpus import Example

SCRATCH = "none"
# For each language and task. Of several, the first that knows the most of the data's tags is taken.
_SHIPPED = {
    ("en", "names"): ("en-names", "en-entities"),
    ("en", "pos"): ("en-pos",),
    ("zh", "names"): ("zh-names",),
    ("zh", "pos"): ("zh-pos",),
    ("zh", "segment"): ("zh-words",),
}
_SHAPE = ("unit", "cell", "features", "size", "look_ahead")  # options that a start would overrule
# About a sixth of English text, and next to none of other languages'.
_ENGLISH = re.compile(r"\b(the|and|of|with|that|this|you|it|from|are|have|not|they|what|any)\b")


@dataclass(frozen=True)
class Start:
    """`kept` holds those of its tags that the new model is to go on giving."""

    name: str
    model: Model
    kept: frozenset[str]
    #: The tags in the data.
    taught: frozenset[str]

    def completed(self, examples: Iterable[Example]) -> Iterator[Example]:
        """With model-labelled spans for the kept tags that the data leaves unmarked."""
        unmarked = () if self.model.task.whole else self.kept - self.taught  # type: ignore[attr-defined]
        for example in examples:
            spans = list(example.spans)
            for label in self.model.tag(example.text) if unmarked else ():
                free = all(label.end <= start or end <= label.start for start, end, _ in spans)
                if free and label.tag in unmarked:
                    spans.append((label.start, label.end, label.tag))
            yield example._replace(spans=sorted(spans))

    def rehearsal(self, examples: Sequence[Example], seed: int) -> list[Example]:
        """Model-labelled sentences, so that a new tag does not take over the kept ones' words."""
        if not self.kept or self.taught <= self.kept:
            return []
        texts = rehearsal.sentences(language(examples), min(max(len(examples), 300), 3000), seed)
        labelled = (
            Example(text, [(x.start, x.end, x.tag) for x in self.model.tag(text)]) for text in texts
        )
        return [example.only(self.kept) for example in labelled]

    @property
    def info(self) -> dict[str, Any]:
        """Its terms pass to what is made from it."""
        terms = {
            key: self.model.info[key] for key in ("licence", "credits") if key in self.model.info
        }
        return terms | ({"started_from": self.name} if self.name in _registered() else {})


def find_start(
    task: Any, examples: Sequence[Example], tags: set[str], wanted: set[str] | None, options: Any
) -> Start | None:
    """The model asked for, with all its tags; or else a shipped one that fits, with the data's."""
    if options.method != "rnn" or options.start == SCRATCH:
        return None
    if options.start:
        model = load(options.start)
        if not (len(model.parts) == 5 and isinstance(model.parts[2], RnnScorer)):
            raise TagstreamError(
                f"{options.start} is not an rnn tagger, so training cannot go on from it."
            )
        known = _tags(model) if model.task.name == task.name else set()
        if task.whole and 2 * len(known & tags) <= len(tags):  # another tag set, not one more tag
            known &= tags
        return Start(options.start, model, frozenset(known & (wanted or known)), frozenset(tags))
    if any(getattr(options, name) != getattr(type(options), name) for name in _SHAPE):
        return None
    names = [n for n in _SHIPPED.get((language(examples), task.name), ()) if n in _registered()]
    models = {name: load(name) for name in names}
    if not models or type(task).front is not type(models[names[0]].task).front:  # type: ignore[attr-defined]
        return None
    name = max(models, key=lambda name: len(_tags(models[name]) & tags))
    if not preprocessing.lines_up(models[name].parts[0], examples):
        return None
    return Start(name, models[name], frozenset(_tags(models[name]) & tags), frozenset(tags))


def language(examples: Sequence[Example]) -> str:
    """ "en", "zh", or "" for any other."""
    text = " ".join(example.text for example in preprocessing.sample_of(examples)).lower()
    han, kana = (len(re.findall(chars, text)) for chars in ("[\u4e00-\u9fff]", "[\u3040-\u30ff]"))
    if 2 * han > sum(map(str.isalpha, text)):
        return "zh" if 50 * kana < han else ""
    return "en" if 25 * len(_ENGLISH.findall(text)) > len(text.split()) else ""


def _tags(model: Model) -> set[str]:
    return set(model.parts[4].config.scheme.tags)


def _registered() -> Any:
    return registry().entries["models"]
