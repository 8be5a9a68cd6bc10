"""Faults common in tools that stream text, tried on the shipped models through the command line."""

import pytest

from tagstream import files


def spans(done):
    return [(label["text"], label["start"], label["end"]) for label in done.labels]


@pytest.mark.parametrize("block", [1, 2, 3, 5, 9, 15])
def test_a_name_split_across_reads_is_one_name(cli, monkeypatch, block):
    whole = cli("tag", "en-names", text="I met Maria Lopez today.")
    monkeypatch.setattr(files.reading, "BLOCK", block)
    assert cli("tag", "en-names", "in.txt").out == whole.out
    assert spans(whole) == [("Maria Lopez", 6, 17)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_offsets_after_emoji_are_in_code_points(cli, encoding):
    done = cli("tag", "en-names", text="🎉🎉 Thanks to Maria Lopez.".encode(encoding))
    assert spans(done) == [("Maria Lopez", 13, 24)]


def test_windows_line_ends_get_no_tag(cli):
    found = spans(cli("tag", "en-pos", text="Dogs bark.\r\nCats sleep.\r\n"))
    assert [text for text, _, _ in found] == ["Dogs", "bark", ".", "Cats", "sleep", "."]
    assert found[3] == ("Cats", 12, 16)


def test_quotes_are_not_rewritten(cli):
    text = "''Stop,'' she said, \"it’s (too) late\""
    found = spans(cli("tag", "en-pos", text=text))
    assert all(word == text[start:end] for word, start, end in found)
    assert "".join(word for word, _, _ in found) == text.replace(" ", "")
