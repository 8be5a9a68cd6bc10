import contextlib
import io
import os
import shutil
import struct
import subprocess
import threading
import tracemalloc
import wave

import numpy as np
import pytest
import soundfile

from tagstream import TagstreamError
from tagstream_plugins.sources.audio import open_audio, read_audio
from tagstream_plugins.tokenizers.audio import AudioTokenizer

RATE = 16_000
PCM = (8000 * np.sin(np.arange(5 * RATE) ** 1.2 / 80)).astype("<i2")
SOUND = PCM / 32768


def wav_bytes(pcm=PCM, rate=RATE):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes(pcm.tobytes())
    return file.getvalue()


def with_lengths(data, riff, samples):
    return data[:4] + struct.pack("<I", riff) + data[8:40] + struct.pack("<I", samples) + data[44:]


def encoded(kind, subtype=None, sound=SOUND, rate=RATE):
    file = io.BytesIO()
    soundfile.write(file, sound, rate, subtype, format=kind)
    return file.getvalue()


@pytest.fixture
def pipe():
    """A real pipe's path, and the file that writes to it."""
    reader, writer = os.pipe()
    with open(reader, "rb"), open(writer, "wb", buffering=0) as file:
        yield f"/dev/fd/{reader}", file


@pytest.fixture(params=["file", "upload", "pipe"])
def given(request, tmp_path, pipe):
    def give(data):
        if request.param == "upload":
            return data
        if request.param == "file":
            (tmp_path / "录音 1.wav").write_bytes(data)
            return tmp_path / "录音 1.wav"
        threading.Thread(target=lambda: (pipe[1].write(data), pipe[1].close()), daemon=True).start()
        return pipe[0]

    return give


@pytest.mark.parametrize(
    ("kind", "subtype", "error"),
    [
        ("WAV", "PCM_U8", 0.01),
        ("WAV", "PCM_16", 1e-4),
        ("WAVEX", "PCM_24", 1e-6),
        ("WAV", "PCM_32", 1e-6),
        ("WAV", "FLOAT", 1e-6),
        ("WAV", "DOUBLE", 1e-6),
        ("WAV", "ULAW", 0.01),
        ("WAV", "IMA_ADPCM", 0.03),
        ("RF64", "PCM_16", 1e-4),
        ("AIFF", "PCM_16", 1e-4),
        ("FLAC", "PCM_24", 1e-6),
        ("OGG", "VORBIS", 0.02),
        ("OGG", "OPUS", 0.03),
        ("MP3", None, 0.02),
    ],
)
def test_every_format_gives_the_sound_whatever_its_name(given, kind, subtype, error):
    samples, rate = read_audio(given(encoded(kind, subtype, np.column_stack([SOUND, SOUND]))))
    assert rate == RATE
    assert 0 <= len(samples) - len(SOUND) < 1024
    assert np.sqrt(np.mean((samples[: len(SOUND)] - SOUND) ** 2)) < error


def test_mp3_has_no_gaps_between_blocks():
    data = encoded("MP3", rate=44_100)
    np.testing.assert_allclose(read_audio(data)[0], soundfile.read(io.BytesIO(data))[0], atol=1e-5)


@pytest.mark.parametrize(
    ("riff", "samples"),
    [(0, 0), (36, 0), (2**32 - 1, 2**32 - 1), (2**31 - 1, 2**31 - 1), (1036, 1000), (2**32 - 1, 0)],
)
def test_untrue_length_fields_lose_no_audio(given, riff, samples):
    data = with_lengths(wav_bytes(), riff, samples)
    np.testing.assert_array_equal(read_audio(given(data))[0], SOUND)


def test_metadata_is_not_taken_for_sound(given):
    clean, note = wav_bytes(), b"note\x05\0\0\0hello\0"
    data = clean[:36] + note + clean[36:] + note
    data = data[:4] + struct.pack("<I", len(data) - 8) + data[8:]
    np.testing.assert_array_equal(read_audio(given(data))[0], SOUND)
    np.testing.assert_array_equal(read_audio(clean + b"TAG" + b"x" * 125)[0], SOUND)


def test_joined_wav_files_are_read_in_turn(given):
    np.testing.assert_array_equal(read_audio(given(wav_bytes() * 2))[0], np.tile(SOUND, 2))
    with pytest.raises(TagstreamError, match="one by one"):
        read_audio(wav_bytes() + wav_bytes(rate=8000))


def test_flac_that_does_not_state_its_length(require):
    require(shutil.which("sox"), "sox")
    command = ["sox", "-t", "s16", "-r", "16000", "-c", "1", "-", "-t", "flac", "-"]
    data = subprocess.run(command, input=PCM.tobytes(), capture_output=True, check=True).stdout
    np.testing.assert_array_equal(read_audio(data)[0], SOUND)


def test_wav_in_a_pipe_comes_as_it_arrives(pipe):
    path, writer = pipe
    data = with_lengths(wav_bytes(), 0, 0)
    writer.write(data[: 44 + 321])
    chunks, heard = iter(open_audio(path).chunks), []
    while len(heard) < 160:
        heard += list(next(chunks)[:, 0])
    writer.write(data[44 + 321 : 44 + 400])
    np.testing.assert_array_equal([*heard, *next(chunks)[:, 0]], SOUND[:200])


def test_raw_pcm_in_a_pipe_comes_as_it_arrives(pipe):
    path, writer = pipe
    writer.write(PCM[:100].tobytes())
    opened = open_audio(path, rate=8000, channels=2)
    assert opened.options == {"rate": 8000, "channels": 2}
    assert next(opened.chunks) + next(opened.chunks) == PCM[:100].tobytes()


def test_raw_pcm_without_a_rate_is_refused_before_the_pipe_ends(pipe):
    pipe[1].write(PCM[:100].tobytes())
    with pytest.raises(TagstreamError, match="--rate"):
        open_audio(pipe[0])


def test_a_header_overrules_the_rate_given(given):
    assert open_audio(given(wav_bytes()), rate=8000).options == {"rate": RATE}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"Dear Maria, this is not a recording.", "give --rate"),
        (b"\0\0\0\x1cftypM4A \0\0\0\0", "damaged|no sound"),
        (wav_bytes()[:30], "header"),
        (wav_bytes()[:22] + b"\0\0" + wav_bytes()[24:100], "Cannot read"),
        (encoded("FLAC")[:20_000], "damaged"),
    ],
    ids=["empty", "text", "m4a", "cut header", "no channels", "cut flac"],
)
def test_what_cannot_be_read_is_named_in_one_line(given, data, message):
    with pytest.raises(TagstreamError, match=message) as caught:
        read_audio(given(data))
    assert "\n" not in str(caught.value)


def test_a_files_bytes_are_not_taken_for_pcm():
    for data in (encoded("FLAC"), encoded("OGG"), encoded("WAV", "FLOAT"), wav_bytes(rate=8000)):
        with pytest.raises(TagstreamError, match="open_audio"):
            AudioTokenizer().start().push(data, True)
    assert AudioTokenizer().start().push(wav_bytes(), True).settled == pytest.approx(5, abs=0.01)


def test_missing_files_and_folders(tmp_path):
    for path, message in [
        (tmp_path / "gone.wav", "gone.wav: No such file"),
        (tmp_path, "directory"),
    ]:
        with pytest.raises(TagstreamError, match=message):
            open_audio(path)


@pytest.mark.parametrize("name", ["long.wav", "long.flac"])
def test_memory_is_flat(tmp_path, name):
    soundfile.write(tmp_path / name, np.tile(PCM, 60), RATE)
    tracemalloc.start()
    frames = sum(map(len, open_audio(tmp_path / name).chunks))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frames == 60 * len(PCM)
    assert peak < 2e6


@pytest.mark.parametrize("kind", ["MP3", "OGG"])
def test_joined_recordings_are_read_in_turn(given, kind):
    samples, _ = read_audio(given(encoded(kind) + encoded(kind, sound=np.tile(SOUND, 3))))
    assert len(samples) / RATE == pytest.approx(20, abs=0.2)


def test_joined_mp3_files_of_two_rates_keep_their_lengths():
    samples, rate = read_audio(encoded("MP3") + encoded("MP3", rate=32_000))
    assert len(samples) / rate == pytest.approx(7.5, abs=0.2)


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "OGG", "MP3", "AIFF"])
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_file_cut_short_in_its_header_gives_no_sound_and_no_traceback(kind):
    data = encoded(kind, sound=SOUND[:4000])
    for length in range(44):
        with contextlib.suppress(TagstreamError):
            assert len(read_audio(data[:length])[0]) == 0
