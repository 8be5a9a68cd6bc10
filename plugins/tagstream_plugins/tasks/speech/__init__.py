"""Speech: digits, commands, your own phrases or words, and dictation."""

from tagstream.plugins.hooks import Register, hookimpl

_FILTERS = "tagstream_plugins.filters"


@hookimpl
def register_parts(register: Register) -> None:
    register(
        "audio", "tagstream_plugins.tokenizers.audio:AudioTokenizer", "tokenizer: audio frames"
    )
    register("mfcc", "tagstream_plugins.features.mfcc:Mfcc", "features: cepstra of audio frames")
    register("own-words", f"{__name__}.own_words.scorer:WordScorer", "scorer: your own words")
    register("word-graph", "tagstream.decode.graph:WordGraph", "decoder: words joined by a bigram")
    register("spoken-words", f"{__name__}.labeller:SpokenWords", "labeller: words with their times")
    register("stretches", f"{__name__}.large.stretches:Stretches", "labeller: Parakeet's words")
    register("punctuation", f"{_FILTERS}.punctuation:Punctuation", "filter: capitals and marks")


@hookimpl
def register_tasks(register: Register) -> None:
    register("speech", f"{__name__}.task:Speech", "recognise spoken words")


@hookimpl
def register_models(register: Register) -> None:
    register("en-digits", f"{__name__}.shipped:digits", "spoken English digits, zero to nine")
    register("en-commands", f"{__name__}.shipped:commands", "ten spoken commands: yes, no, stop...")
    register("en-speech", f"{__name__}.shipped:dictation", "English dictation")
    register("en-speech-large", f"{__name__}.large:dictation", "accurate dictation; a download")
