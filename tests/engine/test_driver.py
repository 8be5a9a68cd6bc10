"""Third parties' stages, compiled and not, among the built-in ones."""

import numpy as np
import pytest

import tagstream
from tagstream import Model, Part, State, TagstreamError
from tagstream.conformance import check
from tagstream.jit import SPAN, CompiledStep, inner

TEXT = "Ask Maria Lopez, or Bob.\n\nIt is late now, said Anne-Marie O'Connor to the others. " * 8


@inner
def add_bias(block, scores, out, bias, gain, seen):
    for step in range(len(scores)):
        seen[0] += 1
        if seen[0] > 1_000_000:
            raise ValueError("too many")
        for state in range(len(bias)):
            out[step, state] = scores[step, state] + bias[state] * np.float32(gain)
    return len(scores)


@inner
def keep_long(block, spans, out, least):
    made = 0
    for span in spans:
        if span.end - span.start >= least:
            out[made] = span
            made += 1
    return made


def part(start, stage=None, look_ahead=0):
    names = {"name": "ours", "stage": stage, "look_ahead": look_ahead}
    return type("Ours", (Part,), names | {"start": lambda self, options: start()})()


def biased(bias, seen=0):
    rows = (np.float32, len(bias))
    return part(lambda: CompiledStep(add_bias, rows, rows, (bias, 2.0), [np.array([seen])]))


class Biasing(State):
    def __init__(self, bias):
        self.bias = bias

    def push(self, scores, steps):
        return scores + self.bias * np.float32(2)


class Delaying(State):
    """Holds up to 300 steps' scores, which is more than the labeller has room for at first."""

    def __init__(self):
        self.held, self.given = np.empty((0, 5), np.float32), 0

    def push(self, scores, steps):
        self.held = np.concatenate([self.held, scores])
        ready = max([len(self.held) - 300, 0, *(steps.ends - self.given)])
        scores, self.held, self.given = self.held[:ready], self.held[ready:], self.given + ready
        return scores


class Shouting(State):
    def push(self, labels, steps):
        return [tagstream.Label(x.text, x.tag.upper() + "!", x.start, x.end) for x in labels]


@pytest.fixture(scope="module")
def names():
    return tagstream.load("en-names")


def with_stage(model, stage):
    return Model(model.task, [*model.parts[:3], stage, *model.parts[3:]])


def in_chunks(model, text, size=7):
    stream = model.stream()
    found = [x for at in range(0, len(text), size) for x in stream.feed(text[at : at + size])]
    return found + stream.close()


def test_a_compiled_stage_gives_what_its_python_twin_gives(names):
    bias = np.array([-3, 0, 0, 0, 0], np.float32)
    ours, twin = with_stage(names, biased(bias)), with_stage(names, part(lambda: Biasing(bias)))
    assert in_chunks(ours, TEXT) == ours.tag(TEXT) == twin.tag(TEXT) != names.tag(TEXT)
    check(ours, [TEXT])


def test_a_step_grows_when_a_stage_before_it_holds_much_back(names):
    slow, text = with_stage(names, part(Delaying, look_ahead=300)), TEXT.replace("\n", " ") * 4
    assert in_chunks(slow, text) == slow.tag(text) == names.tag(text)


def test_each_whole_text_starts_from_the_steps_first_state(names):
    model = with_stage(names, biased(np.zeros(5, np.float32), seen=1_000_000 - 3))
    assert [x.text for _ in range(3) for x in model.tag("Ask Bob")] == ["Bob"] * 3
    with pytest.raises(TagstreamError, match="'add_bias' failed"):
        model.tag("Ask Bob about it")


def test_a_stream_refuses_to_go_on_after_a_step_fails(names):
    stream = with_stage(names, biased(np.zeros(5, np.float32), seen=1_000_000)).stream()
    with pytest.raises(TagstreamError, match="failed"):
        stream.feed(TEXT)
    for attempt in (lambda: stream.feed("more"), stream.pending, stream.close):
        with pytest.raises(TagstreamError, match="cut off by an error"):
            attempt()


def test_rows_of_another_shape_are_refused(names):
    with pytest.raises(TagstreamError, match=r"takes rows of the shape float32\[4\], not .*\[5\]"):
        with_stage(names, biased(np.zeros(4, np.float32))).tag(TEXT)


@pytest.mark.parametrize("stage", [None, "filter"])
def test_python_and_compiled_filters_follow_a_labeller_in_any_order(names, stage):
    def long(tags=None):
        return part(lambda: CompiledStep(keep_long, SPAN, SPAN, [4], tags=tags), stage)

    expected = [(x.text, "PERSON!") for x in names.tag(TEXT) if len(x.text) >= 4]
    assert 0 < len(expected) < len(names.tag(TEXT))
    for filters in ([long(), part(Shouting, stage)], [part(Shouting, stage), long(["PERSON!"])]):
        model = Model(names.task, [*names.parts, *filters])
        assert [(x.text, x.tag) for x in in_chunks(model, TEXT)] == expected


def test_a_dictionary_fits_before_a_filter():
    words = tagstream.load("zh-words")
    model = Model(words.task, [*words.parts, part(Shouting, "filter")])
    assert [x.text for x in model.tag("云杉智库用", dictionary=["杉智库"])][1] == "杉智库"


def test_the_arrays_of_labels_are_read_only(names):
    for labels in (names.tag(TEXT), names.tag(TEXT, steps=True), *names.tag_many([TEXT] * 2)):
        before = list(labels)
        with pytest.raises(ValueError, match="read-only"):
            labels.starts += 3
        with pytest.raises(ValueError, match="read-only"):
            labels.ends[0] = 0
        assert labels == before
