"""The same recording in other forms gives the same words."""

import io
import json
import shutil
import struct
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
import soxr

import tagstream
from tagstream_plugins.sources.audio import open_audio, read_audio

WORDS = ["one", "six", "seven"]


def hear(model, source, **raw):
    opened = open_audio(source, **raw)
    stream = model.stream(**opened.options)
    return [label for chunk in opened.chunks for label in stream.feed(chunk)] + stream.close()


def texts(labels):
    return [label.text for label in labels]


def saved(pcm, kind, subtype=None):
    file = io.BytesIO()
    soundfile.write(file, pcm, 16_000, subtype, format=kind)
    return file.getvalue()


def filmed(pcm, container, codec, video=None, times=(0,)):
    """The sound, once at each of these times, and perhaps a black picture from time 0."""
    file = io.BytesIO()
    with av.open(file, "w", container) as media:
        picture = video and media.add_stream(video, 1, width=32, height=32)
        sound = codec and media.add_stream(codec, 16_000, layout="mono")
        if picture:
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            media.mux([*picture.encode(frame), *picture.encode()])
        for time in times if sound else ():
            frame = av.AudioFrame.from_ndarray(pcm[None], "s16", "mono")
            frame.rate, frame.time_base, frame.pts = 16_000, Fraction(1, 16_000), time * 16_000
            media.mux(sound.encode(frame))
        media.mux(sound.encode() if sound else [])
    return file.getvalue()


@pytest.fixture(scope="module")
def model():
    return tagstream.load("en-digits")


@pytest.fixture(scope="module")
def pcm(digits):
    return (np.concatenate([digits[word] for word in WORDS]) * 30_000).astype("<i2")


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 44_100, 2), ("a.flac", 96_000, 6), ("a.ogg", 22_050, 1), ("a.mp3", 44_100, 2)],
)
def test_rate_channels_and_format_do_not_matter(model, pcm, tmp_path, name, rate, channels):
    samples = soxr.resample(pcm / 32768, 16_000, rate).clip(-1, 1)
    soundfile.write(tmp_path / name, np.column_stack([samples] * channels), rate)
    labels = hear(model, tmp_path / name)
    assert texts(labels) == WORDS
    times = [(label.start, label.end) for label in labels]
    np.testing.assert_allclose(times, [(w.start, w.end) for w in model.tag(pcm)], atol=0.0301)


@pytest.mark.parametrize("size", [1, 333, 8192])
def test_block_size_does_not_matter(model, pcm, size):
    data, stream = pcm.tobytes(), model.stream()
    labels = [w for at in range(0, len(data), size) for w in stream.feed(data[at : at + size])]
    assert labels + stream.close() == list(model.tag(pcm))


def test_raw_pcm_on_standard_input(launch, pcm):
    stereo = np.repeat(soxr.resample(pcm, 16_000, 48_000), 2).tobytes()
    done = launch("tag", "en-digits", "--rate", 48_000, "--channels", 2, input=stereo)
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == WORDS


@pytest.mark.parametrize(
    ("name", "container", "codec", "video"),
    [
        ("a.mp4", "mp4", "aac", "mpeg4"),
        ("a.m4a", "ipod", "alac", None),
        ("a.webm", "webm", "libopus", None),
        ("a.ts", "mpegts", "aac", None),
        ("a.aac", "adts", "aac", None),
        ("a.oga", "ogg", "flac", None),
        ("a.g722", "g722", "g722", None),
        ("g722.wav", "wav", "g722", None),
        ("mp3.wav", "wav", "libmp3lame", None),
    ],
)
def test_video_and_compressed_audio(model, pcm, tmp_path, name, container, codec, video):
    (tmp_path / name).write_bytes(filmed(pcm, container, codec, video))
    assert texts(hear(model, tmp_path / name)) == WORDS
    if container != "g722":
        with subprocess.Popen(["cat", tmp_path / name], stdout=subprocess.PIPE) as cat:
            assert texts(hear(model, f"/dev/fd/{cat.stdout.fileno()}")) == WORDS


def test_times_are_the_videos_where_its_sound_starts_late_or_breaks_off(model, pcm):
    labels = hear(model, filmed(pcm, "matroska", "pcm_s16le", "mpeg4", times=(2, 9)))
    expected = [shift + word.start for shift in (2, 9) for word in model.tag(pcm)]
    np.testing.assert_allclose([label.start for label in labels], expected, atol=0.1)


def test_a_silent_film_is_refused(pcm):
    with pytest.raises(tagstream.TagstreamError, match="holds no sound"):
        open_audio(filmed(pcm, "mp4", None, "mpeg4"))


def test_a_playlist_opens_no_other_file(pcm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.wav").write_bytes(saved(pcm, "WAV"))
    with pytest.raises(tagstream.TagstreamError, match="not an audio or video file"):
        read_audio(b"ffconcat version 1.0\nfile private.wav\n")


def test_what_follows_an_mp3_is_not_damage(model, pcm):
    cover = np.random.default_rng(0).bytes(30_000)
    item = struct.pack("<II", len(cover), 2) + b"Cover Art (Front)\0" + cover
    head, foot = (b"APETAGEX" + struct.pack("<4IQ", 2000, len(item) + 32, 1, flags << 29, 0)
                  for flags in (5, 4))  # fmt: skip
    for trailer in (head + item + foot, bytes(8192)):
        assert texts(hear(model, saved(pcm, "MP3") + trailer)) == WORDS


def test_tags_in_an_old_encoding_do_no_harm(model, pcm):
    tag = b"TAG" + "录音".encode("gbk").ljust(125, b"\0")
    assert texts(hear(model, saved(pcm, "MP3") + tag)) == WORDS


def test_zeroed_lengths_in_gsm_and_rf64(model, pcm):
    gsm, rf64 = saved(pcm, "WAV", "GSM610"), saved(pcm, "RF64")
    at = gsm.index(b"data") + 4
    assert texts(hear(model, gsm[:4] + bytes(4) + gsm[8:at] + bytes(4) + gsm[at + 4 :])) == WORDS
    assert texts(hear(model, rf64[:20] + bytes(24) + rf64[44:])) == WORDS


@pytest.mark.parametrize(("codec", "kind"), [("mulaw", "ul"), ("alaw", "al")])
def test_raw_telephone_audio(model, pcm, require, tmp_path, codec, kind):
    require(shutil.which("sox"), "sox")
    path = tmp_path / f"call.{kind}"
    subprocess.run(["sox", "-R", "-", "-r", "8000", path], input=saved(pcm, "WAV"), check=True)
    data = path.read_bytes()
    expanded = subprocess.check_output(["sox", "-V0", path, "-t", "s16", "-"])
    assert model.tag(data, codec=codec) == model.tag(expanded, rate=8000) != []
    assert hear(model, data, codec=codec) == hear(model, path) == model.tag(data, codec=codec)
    with pytest.raises(tagstream.TagstreamError, match="--codec mulaw"):
        hear(model, data, rate=8000)


def test_loud_pcm_is_not_taken_for_telephone_audio(pcm):
    random = np.random.default_rng(0)
    clipped = (pcm * 50.0).clip(-32768, 32767).astype("<i2")
    for data in (clipped.tobytes(), random.bytes(50_000), (clipped & -256).tobytes()):
        assert b"".join(open_audio(data, rate=16_000).chunks) == data


def test_an_inverted_channel_does_not_cancel_the_other(model, pcm):
    stereo = np.column_stack([pcm, -pcm])
    assert model.tag(stereo) == model.tag(pcm) == hear(model, saved(stereo, "WAV"))
    np.testing.assert_array_equal(read_audio(saved(stereo, "WAV"))[0], pcm / 32768)
    stream = model.stream()
    labels = [label for block in np.array_split(stereo, 77) for label in stream.feed(block)]
    assert labels + stream.close() == list(model.tag(pcm))
