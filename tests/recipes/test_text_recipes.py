"""The text recipes' training, at the size of a toy."""

from recipes.tagging import student
from recipes.tagging.recipe import Recipe, joined
from recipes.tagging.tuning import UNSURE, Student, labelled_by
from tagstream.training.loop import Schedule
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging.rnn import gru_layers
from tagstream_plugins.tasks.tagging.tasks import PartsOfSpeech
from tagstream_plugins.tokenizers.text import WordTokenizer


def test_a_student_learns_and_a_wider_one_goes_on_from_it():
    gold = [joined([("dogs", "NOUN"), ("bark", "VERB")], " ")] * 40
    schedule = Schedule(epochs=8, batch=32, rate=2e-2)
    recipe = Recipe(
        PartsOfSpeech(), WordTokenizer(), lambda _: OneHot.of(["word", "gram1"]), 100,
        gru_layers(8, 8, 8, 1, 0.0), "", [], [], gold, [], lambda examples, _: examples, [],
        schedule, copies=1,
    )  # fmt: skip
    first = student.train(recipe, [])
    assert labelled_by(first, ["dogs bark"], 0.5)[0].spans == gold[0].spans
    assert {tag for *_, tag in labelled_by(first, ["dogs bark"], 1.0)[0].spans} == {UNSURE}

    wider = Student(*first.parts[:2], gru_layers(8, 8, 8, 3, 0.0), first.parts[-1].scheme)
    wider.inherit(first)
    wider.study(lambda _: gold, [0], schedule)
    assert [word.tag for word in wider.model("pos", gold, []).tag("dogs bark")] == ["NOUN", "VERB"]
