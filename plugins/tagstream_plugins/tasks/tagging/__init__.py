"""Names, parts of speech and segmentation: one tagger with three tag schemes."""

from tagstream.plugins.hooks import Register, hookimpl
from tagstream_plugins.models import model_path

_MODELS = {
    "en-names": "people's names in English",
    "en-entities": "people, organisations and places in English",
    "en-sentences": "English sentences",
    "en-pos": "English parts of speech (Universal POS)",
    "zh-words": "Chinese words",
    "zh-pos": "Chinese words with parts of speech",
    "zh-names": "people's names in Chinese",
}


@hookimpl
def register_parts(register: Register) -> None:
    text = "tagstream_plugins.tokenizers.text"
    register("word", f"{text}:WordTokenizer", "tokenizer: words and punctuation")
    register("character", f"{text}:CharacterTokenizer", "tokenizer: characters")
    register("phrase", f"{text}:PhraseTokenizer", "tokenizer: cuts where a sentence might end")
    register("one-hot", "tagstream_plugins.features.onehot:OneHot", "features: words and letters")
    register("counted-emissions", f"{__name__}.emissions:Emissions", "scorer: a tagging HMM's B")
    register("word-states", f"{__name__}.word_states:WordStates", "decoder: words and their tags")
    register("spans", f"{__name__}.labeller:SpanLabeller", "labeller: tagged spans of text")


@hookimpl
def register_tasks(register: Register) -> None:
    register("names", f"{__name__}.tasks:Names", "find names, or any other spans")
    register("pos", f"{__name__}.tasks:PartsOfSpeech", "give every word a tag")
    register("segment", f"{__name__}.tasks:Segment", "cut unspaced text into words")
    register("sentences", f"{__name__}.sentences:Sentences", "cut text into sentences")


@hookimpl
def register_models(register: Register) -> None:
    for name, summary in _MODELS.items():
        register(name, model_path(name), summary)
