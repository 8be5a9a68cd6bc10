import io
import re
from types import SimpleNamespace

import conllu
import pytest
import srt

from tagstream import Label, files
from tagstream.plugins.registry import registry

HOSTILE = "a\x1b]0;title\x07b\x9b2J\x08\u202e"


class Screen(io.StringIO):
    def isatty(self):
        return True


def written(name, medium, *writes, out=None):
    """What a format makes of these (labels, chunk, stream), and the close."""
    task = SimpleNamespace(name="any")
    model = SimpleNamespace(medium=medium, options=None, task=task, pipeline=[task])
    writer = registry().find("formats", name)(out or io.StringIO(), model)
    for write in (*writes, ([], None, None)):
        writer.write(*write)
    writer.close()
    return writer.out.getvalue()


def waiting(settled, *pending):
    return SimpleNamespace(settled=settled, pending=lambda: pending)


@pytest.mark.parametrize("block", [1, 5, 100])
@pytest.mark.parametrize("flags", [[], ["--lines"]])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (" ", "\n"),
        ("Dogs bark.\r\nCats sleep.\r\n", "Dogs bark .\nCats sleep .\n"),
        ("\n\n  Dogs\tbark \n \n\nCats", "\n\nDogs bark\n\n\nCats\n"),
    ],
)
def test_one_line_out_for_each_line_in(cli, tiny, monkeypatch, block, flags, text, expected):
    monkeypatch.setattr(files.reading, "BLOCK", block)
    assert cli("tag", tiny, "--format", "words", *flags, text=text).out == expected


def test_tagged_words_name_their_file(cli, tiny):
    done = cli("tag", tiny, "in.txt", "--format", "tagged", text="Dogs bark\n\n")
    assert done.out == "in.txt\tDogs/NOUN bark/VERB\nin.txt\t\n" * 2


def test_a_label_across_lines_stays_one_word_on_its_first_line():
    name = Label("Ana\n Li", "PERSON", 3, 10)
    assert written("tagged", "text", ([name], "by Ana\n Li.\n", None)) == "Ana_Li/PERSON\n\n"


def test_conllu_is_read_by_another_parser_and_by_eval(cli, tiny, tmp_path):
    text = "Dogs\nbark. Cats sleep!\n\nThe dogs\n\nsleep"
    out = cli("tag", tiny, "--format", "conllu", text=text).out
    sentences = conllu.parse(out)
    found = [sentence.metadata["text"] for sentence in sentences]
    assert found == ["Dogs bark.", "Cats sleep!", "The dogs", "sleep"]
    assert [word["upos"] for word in sentences[0]] == ["NOUN", "VERB", "PUNCT"]
    assert sentences[0][1]["misc"] == {"SpaceAfter": "No", "TokenRange": "5:9"}
    (tmp_path / "out.conllu").write_text(out)
    assert cli("eval", tiny, "out.conllu", "--json").labels[0]["f1"] > 0.8
    by_line = conllu.parse(cli("tag", tiny, "--format", "conllu", "--lines", text=text).out)
    assert [len(sentence) for sentence in by_line] == [1, 5, 2, 1]


SPOKEN = [
    Label("turn on", "WORD", 0.5, 1.0),
    Label("lights", "WORD", 1.1, 1.9996),
    Label("stop", "WORD", 3661.25, 3661.5),
]


def test_speech_as_text_and_subtitles():
    in_one = [(SPOKEN, b"", waiting(3661.5))]
    in_turn = [([label], b"", waiting(label.end + 0.1)) for label in SPOKEN]
    for writes in (in_one, in_turn):
        assert written("text", "audio", *writes) == "turn on lights\nstop\n"
        cues = list(srt.parse(written("srt", "audio", *writes)))
        assert [
            (c.index, c.start.total_seconds(), c.end.total_seconds(), c.content) for c in cues
        ] == [
            (1, 0.5, 2.0, "turn on lights"),
            (2, 3661.25, 3661.5, "stop"),
        ]


def test_long_speech_is_cut_into_readable_cues():
    words = [Label(f"word{n}", "WORD", n * 0.3, n * 0.3 + 0.3) for n in range(100)]
    cues = list(srt.parse(written("srt", "audio", (words, b"", waiting(30)))))
    assert " ".join(cue.content for cue in cues).split() == [word.text for word in words]
    assert all(cue.content.count("\n") < 2 for cue in cues)
    assert max(len(row) for cue in cues for row in cue.content.split("\n")) <= 42


def test_a_cue_ends_with_its_sentence_but_not_with_a_title():
    said = ["We", "rang", "for", "Mr.", "Lee.", "He", "left.", "Yes.", "Soon."]
    words = [Label(text, "word", n * 0.5, n * 0.5 + 0.4) for n, text in enumerate(said)]
    cues = srt.parse(written("srt", "audio", (words, b"", waiting(5))))
    assert [cue.content for cue in cues] == ["We rang for Mr. Lee.", "He left. Yes. Soon."]


def test_webvtt_keeps_text_from_becoming_markup():
    words = [Label("<b>R&D --> go", "phrase", 3661.25, 3661.5)]
    assert written("vtt", "audio", (words, b"", waiting(4000))) == (
        "WEBVTT\n\n1\n01:01:01.250 --> 01:01:01.500\n&lt;b&gt;R&amp;D --&gt; go\n\n"
    )


def test_each_side_of_a_call_is_named_and_has_its_own_cues():
    said = [("so", 0, 0.0), ("we", 0, 0.4), ("yes", 1, 0.5), ("left", 0, 0.8), ("ok", 1, 3.0)]
    words = [Label(text, "word", at, at + 0.3, extra={"channel": side}) for text, side, at in said]
    writes = [([word], b"", waiting(word.start)) for word in words]
    assert [cue.content for cue in srt.parse(written("srt", "audio", *writes))] == [
        "[Channel 0] so we left",
        "[Channel 1] yes",
        "[Channel 1] ok",
    ]
    assert "\n<v Channel 1>yes\n" in written("vtt", "audio", *writes)
    turns = "Channel 0: so we\nChannel 1: yes\nChannel 0: left\nChannel 1: ok\n"
    assert written("text", "audio", *writes) == written("terminal", "audio", *writes) == turns


def test_prices_get_a_row_each():
    ticks = [Label("50.1", "up", 0, 1, 0.6), Label("50.4", "down", 1, 2, 0.55)]
    writes = [([tick], [0.0], waiting(tick.end)) for tick in ticks]
    assert written("tagged", "numbers", *writes) == "50.1/up\n50.4/down\n"
    rows = written("terminal", "numbers", *writes).splitlines()
    assert [row.split() for row in rows] == [
        ["0", "50.1", "up", "60%"],
        ["1", "50.4", "down", "55%"],
    ]


def test_pending_words_are_dimmed(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    out = written("terminal", "audio", (SPOKEN[:1], b"", waiting(1.0, SPOKEN[1])), out=Screen())
    assert re.search(r"\[1mon.*;2mlights", out)
    assert "lights" not in out.split("\r")[-1]  # it never became final


@pytest.mark.parametrize("name", registry().entries["formats"])
def test_users_text_cannot_steer_a_terminal(name, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    medium, size = registry().find("formats", name).media[0], len(HOSTILE)
    final, guess = Label(HOSTILE, HOSTILE, 0, size), Label(HOSTILE, HOSTILE, 2 * size, 3 * size)
    out = written(name, medium, ([final], HOSTILE * 3, waiting(size, guess)), out=Screen())
    ours = re.sub(r"\x1b\[[\d;]*[mAJK]|[\r\n\t]", "", out)
    assert "title" in ours
    assert ours.isprintable()
