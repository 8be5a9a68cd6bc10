"""en-speech's decoder, words and bigram, with the words spelt in letters instead of phones."""

import tagstream
from tagstream.decode import WordGraph
from tagstream.pipeline.model import Model
from tagstream_plugins.tasks.speech.labeller import SpokenWords
from tagstream_plugins.tokenizers.audio import AudioTokenizer
from tagstream_wav2vec2.scorer import CHECKPOINT, HOP, RATE, Wav2Vec2Scorer

# Tuned on LibriSpeech dev. A step is 20 ms.
SEARCH = {"weight": 0.6, "beam": 30.0, "max_active": 500, "pause": 40}


def dictation() -> Model:
    tokenizer = AudioTokenizer({"rate": RATE, "frame": HOP, "hop": HOP, "preemph": 0})
    scorer, base = Wav2Vec2Scorer(), tagstream.load("en-speech")
    lm, letters = base.parts[-2].lm, scorer.letters
    spellings = {
        word: [[letters[letter] for letter in f"{word.upper()}|"]]
        for word in lm.words
        if letters.keys() >= set(word.upper())
    }
    graph = WordGraph.of(spellings, lm, units=len(letters), silence=0, **SEARCH)
    credits = [f"{CHECKPOINT}, by Meta (Apache 2.0)", *base.info["credits"]]
    return Model("speech", [tokenizer, scorer, graph, SpokenWords.of(graph)], {"credits": credits})
