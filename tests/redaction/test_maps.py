import json
import os
import random
import resource
from contextlib import closing

import pytest

from tagstream import TagstreamError, restore
from tagstream_plugins.redaction.map_file import MapFile
from tagstream_plugins.redaction.numbering import Numbering


def add(file, entries):
    with file.shared():
        file.mapping.update(entries)


@pytest.mark.parametrize(
    "saved",
    ["", " \n", "{}", "{ }\n\n" + " " * 99, '{"[A_1]":"}"}', '\ufeff{\r\n "[A_1]": "é"\r\n}\r\n'],
)
def test_a_file_is_json_after_every_addition(tmp_path, saved):
    (path := tmp_path / "map.json").write_text(saved, "utf-8", newline="")
    expected = json.loads(saved.strip("\ufeff \n") or "{}")
    with closing(MapFile(path, True)) as one, closing(MapFile(path, True)) as two:
        for number, file in enumerate([one, two, two, one, two]):
            entries = {f"[B_{number}]": '王 "}\n\ud83c', f"[C_{number}]": "c"}
            add(file, entries)
            expected |= entries
            assert json.loads(path.read_text("utf-8-sig")) == expected == file.mapping


def test_adding_reads_and_writes_only_the_end(tmp_path):
    (path := tmp_path / "map.json").write_text(json.dumps({"[A_1]": "a" * 50}))
    with closing(MapFile(path, True)) as one, closing(MapFile(path, True)) as two:
        add(one, {}), add(two, {})
        with path.open("r+b") as raw:
            raw.write(b"?" * 40)
        add(one, {"[A_2]": "b"}), add(two, {"[A_3]": "c"})
        assert list(two.mapping) == ["[A_1]", "[A_2]", "[A_3]"]
    assert path.read_bytes().startswith(b"?" * 40)


def test_a_full_disk_leaves_the_map_whole(tmp_path):
    (path := tmp_path / "map.json").write_text('{"[A_1]": "a"}')
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with closing(MapFile(path, True)) as file, pytest.raises(TagstreamError, match="Cannot add"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (30, limits[1]))
        try:
            add(file, {"[A_2]": "b" * 50})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert json.loads(path.read_text()) == {"[A_1]": "a"}


def test_a_spoilt_map_is_used_or_refused_and_never_harmed(tmp_path):
    rng, path, used = random.Random(1), tmp_path / "map.json", 0
    whole = json.dumps({"[A_1]": "a b", '"[A_2]"': "12", "[A_2]": "12", "[A_1_2]": "é"}).encode()
    odd = [
        b"",
        b"",
        b"\\ud800",
        b"null",
        b"[" * 9999,
        b"9" * 5000,
        b"_9",
        *map(str.encode, '"[]{},:\\ '),
    ]
    for _ in range(400):
        at = rng.randrange(len(whole))
        spoilt = whole[:at] + rng.choice([*odd, b"\xff"]) + whole[at + rng.randrange(3) :]
        path.write_bytes(spoilt)
        try:
            with closing(MapFile(path, True)) as file, file.shared():
                placeholder = Numbering(file.mapping).placeholder("new", "A")
        except TagstreamError:
            assert path.read_bytes() == spoilt
            continue
        used += 1
        assert json.loads(path.read_bytes()) == json.loads(spoilt) | {placeholder: "new"}
        reply = f'["[A_1]", "[A_2]", "{placeholder}"]'
        assert "".join(restore(list(reply), file.mapping)).endswith('"new"]')
    assert 20 < used < 380


def test_a_map_can_be_read_from_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, b'{"[A_1]": "a"}')
    os.close(writing)
    with closing(MapFile(f"/dev/fd/{reading}", False)) as file:
        add(file, {}), add(file, {})
    os.close(reading)
    assert file.mapping == {"[A_1]": "a"}
