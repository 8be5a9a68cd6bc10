import gzip
import os
import threading

import pytest

from tagstream import TagstreamError, files
from tagstream.files import read_chunks, read_lines, read_text

SIMPLIFIED, TRADITIONAL = "我们明天去北京看朋友。", "我們明天去臺北看朋友。"
WESTERN = "José Müller’s café is “open”."
SAVED = [
    (SIMPLIFIED, "gbk"),
    (TRADITIONAL, "big5"),
    (WESTERN, "cp1252"),
    (WESTERN, "utf-16"),
    (WESTERN, "utf-16-le"),
    (SIMPLIFIED, "utf-16"),
    (WESTERN, "utf-8"),
    (SIMPLIFIED, "utf-8-sig"),
]


@pytest.mark.parametrize(("text", "encoding"), SAVED)
@pytest.mark.parametrize("copies", [1, 30_000])
def test_a_file_is_read_however_it_was_saved(tmp_path, text, encoding, copies):
    text = f"{text}\r\n" * copies
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(text.encode(encoding), 1))
    assert read_text(tmp_path / "a.txt.gz") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [2 * files.reading.BLOCK - 4, 3 * files.reading.BLOCK - 9000])
def test_the_encoding_may_show_only_late_in_a_file(tmp_path, encoding, before):
    text = ("plain words " * before)[:before] + WESTERN + " and more" * 20_000
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


def test_bad_bytes_are_located_or_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(files.reading, "BLOCK", 3)
    (tmp_path / "a.txt").write_bytes("café 你".encode()[:-1])
    with pytest.raises(TagstreamError, match="byte 6 is not valid utf-8"):
        read_text(tmp_path / "a.txt", "utf-8")
    assert read_text(tmp_path / "a.txt", "utf-8", "replace") == "café \ufffd"


def test_damaged_utf8_is_not_silently_taken_for_another_encoding(tmp_path):
    (tmp_path / "a.txt").write_bytes("Thanks to José María. ".encode() * 20 + b"\xff")
    with pytest.raises(TagstreamError, match="byte 480 is not valid utf-8"):
        read_text(tmp_path / "a.txt")


def test_a_named_pipe_is_read_as_it_arrives(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    first_read = threading.Event()

    def write():
        with open(tmp_path / "pipe", "wb", buffering=0) as pipe:
            pipe.write("\ufeffé".encode())
            first_read.wait(60)
            pipe.write(b"!")

    threading.Thread(target=write).start()
    chunks = read_chunks(tmp_path / "pipe")
    assert next(chunks) == "é"
    first_read.set()
    assert list(chunks) == ["!"]


def test_lines_end_in_any_way(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\n\rb\nc\n")
    assert read_lines(tmp_path / "a.txt") == ["a", "", "b", "c"]
