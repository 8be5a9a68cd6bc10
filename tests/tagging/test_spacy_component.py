import subprocess
import sys

import pytest
import spacy

import tagstream

TEXT = "Maria Lopez left Siemens.  She lives in Lisbon now."


def pipeline(*models, language="en", **config):
    nlp = spacy.blank(language)
    for model in models:
        nlp.add_pipe("tagstream", model, config={"model": model, **config})
    return nlp


def test_entities_tags_and_sentences():
    doc = pipeline("en-entities", "en-pos", "en-sentences")(TEXT)
    entities = [(name.text, name.label_) for name in doc.ents]
    assert entities == [("Maria Lopez", "PERSON"), ("Siemens", "ORG"), ("Lisbon", "PLACE")]
    assert (
        " ".join(token.pos_ for token in doc[:8]) == "PROPN PROPN VERB PROPN PUNCT SPACE PRON VERB"
    )
    assert [one.text.strip() for one in doc.sents] == TEXT.split("  ")


def test_pipe_gives_what_single_calls_give():
    nlp, texts = pipeline("en-entities", "en-sentences"), [TEXT, "", " ", "Ask John Reed."] * 20
    assert [doc.to_json() for doc in nlp.pipe(texts)] == [nlp(text).to_json() for text in texts]


def test_other_entities_stay_and_a_cut_token_is_taken_whole():
    nlp = spacy.blank("en")
    patterns = [{"label": "DAY", "pattern": "Monday"}, {"label": "THING", "pattern": "Lopez"}]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("tagstream", config={"model": "en-names"})
    found = [
        (name.text, name.label_) for name in nlp("Ask Maria Lopez or @JohnReed77 on Monday").ents
    ]
    assert found == [("Maria Lopez", "PERSON"), ("@JohnReed77", "PERSON"), ("Monday", "DAY")]


def test_chinese_characters_become_words_with_options():
    nlp = pipeline("zh-words", language="zh", options={"dictionary": ["中国人民"]})
    assert [token.text for token in nlp("我爱中国人民")] == ["我", "爱", "中国人民"]


def test_a_saved_pipeline_opens_with_no_import_of_ours(tmp_path):
    pipeline("en-entities").to_disk(tmp_path)
    program = f"import spacy; print(spacy.load({str(tmp_path)!r})({TEXT!r}).ents[0])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "Maria Lopez\n"


@pytest.mark.parametrize(
    ("model", "config", "complaint"),
    [("trend", {}, "needs a text model"), ("en-pos", {"sets": "lemmas"}, "lemmas")],
)
def test_a_wrong_config_is_refused(model, config, complaint):
    with pytest.raises(tagstream.TagstreamError, match=complaint):
        pipeline(model, **config)
