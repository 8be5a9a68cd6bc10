import pytest

from tagstream_plugins.tasks.speech.evaluation import align


@pytest.mark.parametrize(
    ("said", "heard"),
    [("a b c", "a X c"), ("a b c", "X b c"), ("a b", "a b X"), ("a b c d e", "a c d X")],
)
def test_the_words_marked_wrong_are_the_wrong_ones(said, heard):
    assert align(said.split(), heard.split())[1] == [word.islower() for word in heard.split()]
