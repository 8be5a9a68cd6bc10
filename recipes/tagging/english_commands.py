"""Tunes en-pos on commands, whose first word is a verb even if it is usually a noun."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from recipes.running import scaled
from recipes.tagging import english
from recipes.tagging.recipe import joined, recase
from recipes.tagging.tuning import Student, in_runs, labelled_by
from tagstream.pipeline.model import Model
from tagstream.training.loop import Schedule
from tagstream_plugins.tasks.tagging.calibration import calibrate
from tagstream_plugins.tasks.tagging.corpus import Example, read_examples

BEFORE_A_BARE_VERB = {"to", "will", "can", "should", "must", "please", "could", "would"}
BEGINS_AN_OBJECT = {"the", "a", "an", "my", "your", "all", "these", "some", "it", "them", "me"}
Tagged = list[tuple[str, str]]


def clauses(examples: list[Example]) -> Iterator[Tagged]:
    """What follows "to" or a modal, up to the next mark, reads as a command."""
    for text, spans, *_ in examples:
        words = [(text[start:end], tag) for start, end, tag in spans]
        for at, ((before, _), (verb, tag)) in enumerate(pairwise(words), 1):
            if before in BEFORE_A_BARE_VERB and tag == "VERB" and not verb.endswith(("ing", "ed")):
                end = next((i for i in range(at, len(words)) if words[i][1] == "PUNCT"), None)
                yield words[at:end][:12]


def build(data: Path, start: Model) -> Model:
    folder = data / "text/open/en"
    web, others, dev = (
        read_examples(list(folder.glob(f"{file}*.gz")), "pos")
        for file in ("ud-ewt/*train", "ud-gum-open/*train", "ud-ewt/*dev")
    )
    labelled = labelled_by(start, english.raw_text(folder)[::12], 0.7)
    found = [one for one in clauses(web + others + labelled) if 1 < len(one) < 12]
    with_objects = [one for one in found if one[1][0] in BEGINS_AN_OBJECT]
    verbs = {one[0][0] for one in found}
    nouns = Counter(e.text[a:b] for e in labelled for a, b, tag in e.spans if tag == "NOUN")
    either = sorted(word for word in verbs if nouns[word] > 2) or sorted(verbs)

    def command(chance: random.Random) -> Example:
        words = chance.choice(found)
        if chance.random() < 0.6:
            words = [(chance.choice(either), "VERB"), *chance.choice(with_objects)[1:]]
        text, spans, *_ = joined(words, " ")
        if stop := chance.choice([".", ".", "!", ""]):
            text, spans = text + stop, [*spans, (len(text), len(text) + 1, "PUNCT")]
        return recase(Example(text, spans), lambda text: text[0].upper() + text[1:])

    def vary(chance: random.Random) -> Iterator[Example]:
        examples = chance.sample(web + others, scaled(10_000)) + chance.sample(
            labelled, len(labelled) // 4
        )
        examples += [command(chance) for _ in range(scaled(3000))]
        chance.shuffle(examples)
        return in_runs((english.restyle(e, chance, lower=0.06) for e in examples), chance)

    student = Student.like(start, dropout=0.1)
    student.study(vary, range(2), Schedule(epochs=1, batch=4096, rate=7e-4, forget=0.05))
    return calibrate(student.model("pos", web, start.info["credits"]), dev)
