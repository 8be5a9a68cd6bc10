import unicodedata

import numpy as np
import pytest
import soundfile
import soxr

import tagstream
from tagstream import TagstreamError, conformance
from tagstream_plugins.tasks.speech.own_words.learning import Frames, learn
from tagstream_plugins.tasks.speech.own_words.model import read_bigram
from tagstream_plugins.tasks.speech.own_words.recording import next_word
from tagstream_plugins.tasks.speech.own_words.scorer import WordScorer

RATE = 16_000
SENTENCE = ["上海", "复旦", "语音", "识别", "识别", "中国", "北京", "饭店"]


def examples(spoken, words):
    return [(word, take, RATE) for word in words for take in spoken[word][:3]]


def heard(model, samples, **options):
    return [label.text for label in model.tag(samples, **options)]


def trimmed(take):
    loud = np.flatnonzero(abs(take) > 0.1 * abs(take).max())
    return take[max(0, loud[0] - 400) : loud[-1]]


@pytest.fixture(scope="module")
def model(spoken):
    return tagstream.train("speech", examples(spoken, spoken))


@pytest.fixture
def folder(spoken, tmp_path):
    for word in ["上海", "open"]:
        (tmp_path / "words" / word).mkdir(parents=True)
        for number, take in enumerate(spoken[word][:3]):
            soundfile.write(tmp_path / "words" / word / f"{number}.wav", take, RATE)
    return tmp_path / "words"


def test_em_finds_the_states_that_made_the_takes():
    random = np.random.default_rng(0)
    means = 10 * np.eye(6)
    takes = []
    for _ in range(20):
        stays = [10, *(1 + random.multinomial(10, [0.25] * 4)), 10]
        rows = np.repeat(means, stays, axis=0) + random.standard_normal((34, 6))
        takes.append(Frames(rows, 10, 24))
    learnt = learn([takes])
    np.testing.assert_allclose(
        learnt.words[0] @ np.linalg.inv(learnt.whitening), means[1:5], atol=0.6
    )
    np.testing.assert_allclose(learnt.whitening, np.eye(6), atol=0.2)


def test_new_takes_are_recognised(model, spoken):
    wrong = [w for w, own in spoken.items() for take in own[3:] if heard(model, take) != [w]]
    assert len(wrong) <= 1, wrong


def test_mandarin_words_in_a_row_with_no_pause_and_their_times(model, spoken):
    takes = [trimmed(spoken[word][3 + at % 2]) for at, word in enumerate(SENTENCE)]
    labels = model.tag(np.concatenate(takes))
    assert [label.text for label in labels] == SENTENCE
    edges = np.cumsum([0, *map(len, takes)]) / RATE
    np.testing.assert_allclose(labels.starts, edges[:-1], atol=0.2)
    np.testing.assert_allclose(labels.ends, edges[1:], atol=0.2)


def test_a_word_is_final_soon_after_it_and_at_any_loudness(model, spoken):
    stream = model.stream()
    labels = stream.feed(np.concatenate([0.3 * spoken["上海"][4], np.zeros(RATE // 2)]))
    assert [label.text for label in labels] == ["上海"]
    assert stream.close() == []


def test_silence_and_noise_give_no_words(model, shared):
    hiss = np.random.default_rng(0).normal(0, 1, 20 * RATE)
    beep = np.pad(0.3 * np.sin(np.arange(RATE) * 0.4), RATE)
    noise = soundfile.read(shared / "data/speech/noise/train-00.opus", 20 * RATE)[0]
    for sound in [np.zeros(60 * RATE), hiss / 1000, hiss / 10, beep, noise]:
        stream = model.stream()
        for second in np.array_split(sound, len(sound) // RATE):
            assert stream.feed(second) == stream.pending() == []


def test_a_bigram_tells_apart_words_that_sound_the_same(spoken, tmp_path):
    data = examples(spoken, ["上海", "北京"])
    data += [(word, take, RATE) for word in ["饭店", "范店"] for take in spoken["饭店"][:3]]
    (tmp_path / "text.txt").write_text("上海饭店。\n去北京范店\n" * 10, "utf-8")
    with pytest.warns(UserWarning, match="too like another word"):
        model = tagstream.train("speech", [*data, tmp_path / "text.txt"])
    for city, place in [("上海", "饭店"), ("北京", "范店")]:
        assert heard(model, np.concatenate([spoken[city][3], spoken["饭店"][3]])) == [city, place]


def test_text_is_matched_by_whole_words_in_any_case(tmp_path):
    (tmp_path / "text.txt").write_text("LIGHTS  on, stone Go!\n" * 20)
    bigram = read_bigram([tmp_path / "text.txt"], ["lights on", "on", "go"])
    assert bigram.probability("go", ["lights on"]) > 0.9


def test_phrases_of_your_own_words(model, spoken):
    sound = np.concatenate([trimmed(spoken["语音"][3]), trimmed(spoken["识别"][3])])
    assert heard(model, sound, phrases=["语音 识别", "上海"]) == ["语音 识别"]


def test_the_promises_hold(spoken):
    model = tagstream.train("speech", examples(spoken, ["上海", "open"]))
    conformance.check(model, [np.concatenate([spoken["上海"][3], spoken["open"][3]])])


def test_a_folder_as_people_keep_it(folder, spoken, tmp_path):
    home = folder / unicodedata.normalize("NFD", "fermé")
    home.mkdir()
    for take, name in zip(spoken["close"], ["a.MP3", "b.flac", "c.ogg"], strict=False):
        stereo = np.column_stack([soxr.resample(take, RATE, 44_100).clip(-1, 1)] * 2)
        soundfile.write(home / name, stereo, 44_100)
    for junk in [folder / "notes.txt", home / ".DS_Store", home / "Thumbs.db", home / "._a.MP3"]:
        junk.write_text("not sound")
    tagstream.train("speech", folder).save(tmp_path / "model.safetensors")
    model = tagstream.load(tmp_path / "model.safetensors")
    assert heard(model, np.concatenate([spoken["close"][3], spoken["open"][3]])) == [
        "fermé",
        "open",
    ]


@pytest.mark.parametrize(
    ("sound", "message"),
    [
        (np.zeros(RATE), "holds no word"),
        (np.random.default_rng(0).normal(0, 0.01, RATE), "holds no word"),
        (np.zeros(0), "must last"),
        (np.zeros(40 * RATE), "over 30 s"),
    ],
)
def test_a_bad_take_is_named(folder, sound, message):
    soundfile.write(folder / "open" / "bad.wav", sound, RATE)
    with pytest.raises(TagstreamError, match=rf"bad\.wav.*{message}"):
        tagstream.train("speech", folder)


def test_a_wrong_layout_is_explained(folder):
    with pytest.raises(TagstreamError, match="one subfolder a word"):
        tagstream.train("speech", folder / "open")
    (folder / "empty").mkdir()
    with pytest.raises(TagstreamError, match="Too few: 'empty'"):
        tagstream.train("speech", folder)


def test_recording_passes_over_a_click_and_gives_up_on_silence():
    quiet, loud = np.zeros(320), np.sin(np.arange(320.0))
    take = next_word(iter([quiet] * 50 + [loud] + [quiet] * 50 + [loud] * 20 + [quiet] * 99), 0.01)
    np.testing.assert_array_equal(take, np.concatenate([quiet] * 30 + [loud] * 20 + [quiet] * 30))
    with pytest.raises(TagstreamError, match="muted"):
        next_word(iter([quiet] * 2000), 0.01)


def test_a_tampered_scorer_is_refused(model):
    scorer = model.parts[2]
    for name in scorer.arrays:
        with pytest.raises(TagstreamError, match="not valid"):
            WordScorer(scorer.config, scorer.arrays | {name: scorer.arrays[name][:, :-1]})
