import json
import random
import subprocess
import sys

import numpy as np
import pytest

import tagstream
from tagstream import TagstreamError
from tagstream.training import loop

PRODUCTS = ["Nova Pad", "Zephyr", "Orbit Mini", "Kestrel"]
FRAMES = ["I bought a {} today .", "My {} is broken .", "Is the {} any good ?", "Sell me one {} ."]
SENTENCE = "My Orbit Mini is broken."
QUICK = {"size": 16, "epochs": 12}


def sentences(products=PRODUCTS, tag="PRODUCT"):
    for frame in FRAMES * 3:
        before, after = (part.split() for part in frame.split("{}"))
        for product in products:
            first, *rest = product.split()
            yield [
                *((word, "O") for word in before),
                (first, f"B-{tag}"),
                *((word, f"I-{tag}") for word in rest),
                *((word, "O") for word in after),
            ]


def record(frame, product):
    start = frame.index("{")
    return {"text": frame.format(product), "label": [[start, start + len(product), "PRODUCT"]]}


def columns(pattern):
    return "\n".join(
        "".join(pattern.format(n, word, tag) + "\n" for n, (word, tag) in enumerate(sentence, 1))
        for sentence in sentences()
    )


LAYOUTS = {
    "columns": columns("{1} {2}"),
    "conllu": columns("{0}\t{1}" + "\t_" * 7 + "\tNER={2}"),
    "tagged": "\n".join(" ".join(map("/".join, sentence)) for sentence in sentences()),
    "jsonl": "\n".join(json.dumps(record(f, p)) for f in FRAMES * 3 for p in PRODUCTS),
}


def found(model, text=SENTENCE):
    return [(label.text, label.tag) for label in model.tag(text)]


def run(*arguments, before="pass"):
    program = f"import sys; {before}; from tagstream.cli import main; sys.exit(main())"
    command = [sys.executable, "-W", "ignore", "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("method", ["rnn", "hmm", "words"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_teaches_a_new_tag(tmp_path, layout, method):
    (tmp_path / "data").write_text(LAYOUTS[layout])
    tagstream.train("names", tmp_path / "data", method=method, **QUICK).save(tmp_path / "model")
    assert found(tagstream.load(tmp_path / "model")) == [("Orbit Mini", "PRODUCT")]


@pytest.mark.parametrize("method", ["rnn", "hmm", "words"])
def test_spaced_words_teach_segmentation(tmp_path, method):
    (tmp_path / "data").write_text("我 爱 中国 人民\n人民 爱 和平\n中国 爱 我\n" * 10, "utf-8")
    model = tagstream.train("segment", tmp_path / "data", method=method, **QUICK)
    assert [word for word, _ in found(model, "我爱和平")] == ["我", "爱", "和平"]


@pytest.mark.parametrize("features", ["word", "letters"])
def test_the_elman_cell_learns_zeros_and_ones(features):
    data = [[(word, int(tag != "O")) for word, tag in sentence] for sentence in sentences()]
    model = tagstream.train("names", data, cell="elman", features=features, **QUICK)
    assert [label.tag for label in model.tag(SENTENCE, steps=True)] == list("011000")


def test_a_seed_repeats_the_file(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        tagstream.train("names", sentences(), seed=seed, epochs=2, size=8).save(tmp_path / name)
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c


def test_it_stops_early_and_keeps_the_best_epoch(tmp_path, monkeypatch):
    """The dev set says the opposite of the training set, so learning only makes it worse."""
    words = random.Random(0).choices("ab", k=400)
    (tmp_path / "dev").write_text("a/Y b/X\n" * 5)
    errors, measure = [], loop._mean_loss
    monkeypatch.setattr(loop, "_mean_loss", lambda *a: errors.append(measure(*a)) or errors[-1])
    data = [[(word, "X" if word == "a" else "Y") for word in words[i::40]] for i in range(40)]
    model = tagstream.train("pos", data, dev=tmp_path / "dev", size=8, epochs=300)
    assert len(errors) < 100
    assert np.isclose(tagstream.evaluate(model, tmp_path / "dev")["f1"], 1 - min(errors), atol=0.3)


def test_starting_from_a_shipped_model_keeps_what_it_knew():
    data = list(sentences(["Zed", "Blue Moon"], "PER"))
    model = tagstream.train("names", data, start="en-names", epochs=3)
    assert found(model, "My Blue Moon is broken.") == [("Blue Moon", "PERSON")]
    assert found(model, "We thanked Sarah Miller for it.") == [("Sarah Miller", "PERSON")]


def test_starting_from_a_file_with_other_tags(tmp_path):
    tagstream.train("names", sentences(), **QUICK).save(tmp_path / "first")
    model = tagstream.train("names", sentences(tag="GADGET"), start=tmp_path / "first", epochs=6)
    assert found(model) == [("Orbit Mini", "GADGET")]


def test_only_some_tags():
    data = [*sentences(), *sentences(["Ann"], "PER")]
    model = tagstream.train("names", data, method="hmm", tags="PERSON")
    assert (found(model), found(model, "My Ann is broken.")) == ([], [("Ann", "PERSON")])
    with pytest.raises(TagstreamError, match="Known: PERSON, PRODUCT"):
        tagstream.train("names", data, method="hmm", tags="PLACE")


def test_tags_may_be_spelt_as_in_the_data_and_a_missing_one_is_named(tmp_path):
    (tmp_path / "dev").write_text("Nobody/O came/O\n")
    data = [*sentences(), *sentences(["Ann"], "PER")]
    with pytest.warns(UserWarning, match="Unknown tag 'PLACE'"):
        model = tagstream.train(
            "names", data, method="hmm", tags="PER, PRODUCT,PLACE", dev=tmp_path / "dev"
        )
    assert found(model, "My Ann is broken.") == [("Ann", "PERSON")]


def test_a_span_that_cuts_a_token_is_named(tmp_path):
    cut = json.dumps({"text": "Two Zephyrs here", "label": [[4, 10, "PRODUCT"]]})
    (tmp_path / "data").write_text(LAYOUTS["jsonl"] + "\n" + cut)
    with pytest.raises(TagstreamError, match="data:49: the span 4-10 cuts the token 'Zephyrs'"):
        tagstream.train("names", tmp_path / "data", method="hmm")
    model = tagstream.train("names", tmp_path / "data", method="hmm", unit="character")
    assert found(model) == [("Orbit Mini", "PRODUCT")]


def test_without_pytorch_rnn_says_what_to_do_and_hmm_works(tmp_path):
    (tmp_path / "data").write_text(LAYOUTS["columns"])
    train = ("train", "names", tmp_path / "data", "-o", tmp_path / "model")
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError")
    hidden = f"sys.path.insert(0, {str(tmp_path)!r})"
    refused = run(*train, before=hidden)
    assert refused.returncode and "Traceback" not in refused.stderr
    assert "tagstream[train]" in refused.stderr and "--method hmm" in refused.stderr
    assert not (tmp_path / "model").exists()
    assert run(*train, "--method", "hmm", before=hidden).returncode == 0
    assert found(tagstream.load(tmp_path / "model")) == [("Orbit Mini", "PRODUCT")]


def test_counted_methods_are_calibrated_without_a_dev_set(shared):
    folder = shared / "data/text/open/th/ud-tud"
    model = tagstream.train("segment", folder / "th_tud-ud-dev.conllu.gz", method="hmm")
    report = tagstream.evaluate(model, folder / "th_tud-ud-test.conllu.gz")
    assert report["calibration_error"] < 0.07


@pytest.mark.parametrize(("words", "steps"), [("โรงเรียน ของ พวกเรา", 4), ("我们 的 学校", 2)])
def test_longer_words_get_a_longer_look_ahead(words, steps):
    data = [words.split()]
    assert tagstream.train("segment", data, epochs=1, start="none").look_ahead == steps
    assert tagstream.train("segment", data, epochs=1, look_ahead=1).look_ahead == 1


PEOPLE = ["Nadia Hussain", "Derek", "Paul Whitfield", "Mr. Okonkwo", "Leila Haddad", "Gordon Shaw"]


def test_adding_a_tag_keeps_the_old_ones():
    model = tagstream.train("names", list(sentences()) * 3, start="en-names", epochs=6)
    assert found(model) == [("Orbit Mini", "PRODUCT")]
    for name in PEOPLE:
        text = f"Yesterday {name} returned my Zephyr."
        assert found(model, text) == [(name.removeprefix("Mr. "), "PERSON"), ("Zephyr", "PRODUCT")]


def test_a_shipped_model_is_the_start_if_the_language_fits():
    model = tagstream.train("names", sentences(), epochs=6)
    assert (model.info["started_from"], model.info["licence"]) == ("en-names", "CC BY-SA 4.0")
    assert {tag for _, tag in found(model, "Sarah Miller bought a Zephyr today.")} == {"PRODUCT"}
    german = [[("Das", "O"), ("war", "O"), ("in", "O"), ("Bonn", "B-LOC")]]
    japanese = [[("東京", "B-LOC"), ("の", "O"), ("天気", "O")]]
    for data, options in [(german, {}), (japanese, {}), (list(sentences()), {"start": "none"})]:
        assert "started_from" not in tagstream.train("names", data, epochs=1, **options).info
