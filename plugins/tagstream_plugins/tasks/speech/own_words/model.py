"""From takes to a speech model: MFCCs, the words' Gaussians, and a word graph over their states."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.cluster.vq import kmeans

from tagstream.decode import WordGraph
from tagstream.errors import TagstreamError
from tagstream.files import PathLike, read_lines
from tagstream.ngram import NGram
from tagstream.pipeline.model import Model
from tagstream_plugins.features.mfcc import Mfcc
from tagstream_plugins.tasks.speech.labeller import SpokenWords
from tagstream_plugins.tasks.speech.own_words.learning import FRAMES_A_STATE, Frames, Learnt, learn
from tagstream_plugins.tasks.speech.own_words.scorer import WordScorer
from tagstream_plugins.tasks.speech.own_words.takes import RATE, Take, find_word

MAX_WORD_SECONDS = 5
FILLERS = 16
JUDGING: dict[str, Any] = {"threshold": 0.3, "duration": 6.16}
LANGUAGES = {"HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "CJK": "zh", "CYRILLIC": "ru"}
LANGUAGES |= {"GREEK": "el", "HEBREW": "he", "ARABIC": "ar", "DEVANAGARI": "hi", "THAI": "th"}
PADDING = 12  # steps in which a word that was cut off can reach its last state

# Tuned on the training speakers of DSPSpeech-20 and on noise. One voice needs no pre-emphasis and
# gains from many coefficients: the high ones follow its pitch, which tells tones apart.
FRONT: dict[str, Any] = {
    "samplerate": RATE,
    "numcep": 26,
    "nfilt": 40,
    "lowfreq": 60,
    "highfreq": 7000,
    "preemph": 0,
    "winfunc": "hamming",
    "floor": 1e-9,
}
RUNNING = {"deltas": 1, "mean_seconds": 5}
SCORING = {"slack": 14, "reach": 52, "worst": 5, "followers": [(0.01, 1.2), (0.1, 1.55)]}
SEARCH: dict[str, Any] = {
    "insertion": -8,
    "beam": 30,
    "max_active": 2000,
    "calibration": (4.56, 0.03, -7.7, 0.0),
}


def build(
    takes: dict[str, list[Take]], bigram: NGram | None = None, language: str | None = None
) -> Model:
    mfcc, frames = _describe(takes)
    learnt = learn(frames)
    scorer = _scorer(learnt)
    edges = np.cumsum([1, *map(len, learnt.words)]).tolist()
    spellings = {word: [range(*ends)] for word, ends in zip(takes, pairwise(edges), strict=True)}
    longest = 3 * max(take.end - take.start for own in frames for take in own) + 100
    graph = WordGraph.of(
        spellings, bigram, units=scorer.gives, topology="hmm", silence=0, longest=longest, **SEARCH
    )
    seconds = FRAMES_A_STATE * mfcc.config.winstep
    usual = {word: seconds * len(ways[0]) for word, ways in spellings.items()}
    labeller = SpokenWords.of(graph, usual_seconds=usual, **JUDGING)
    parts = [mfcc.tokenizer(PADDING), mfcc, scorer, graph, labeller]
    model = Model("speech", parts, {"language": language or _language_of("".join(takes))})
    _check(model, takes)
    return model


def _language_of(text: str) -> str:
    """The commonest language that is written in its script."""
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in text}
    return next((language for script, language in LANGUAGES.items() if script in scripts), "en")


def _describe(takes: dict[str, list[Take]]) -> tuple[Mfcc, list[list[Frames]]]:
    """Features whose running mean starts at this voice's own, and each take in them."""
    plain, spans, speech = Mfcc(FRONT), {}, []
    for take in (take for own in takes.values() for take in own):
        rows = plain.run(take.samples)
        span = find_word(rows[:, 0])
        if span is None:
            raise TagstreamError(f"{take.name} holds no word, only silence or a steady noise.")
        if (span[1] - span[0]) * plain.config.winstep > MAX_WORD_SECONDS:
            raise TagstreamError(f"{take.name} must hold one word, of up to {MAX_WORD_SECONDS} s.")
        spans[take.name] = span
        speech.append(rows[slice(*span)].mean(axis=0))
    mfcc = Mfcc(FRONT | RUNNING, {"mean": np.array(speech).mean(axis=0)})
    return mfcc, [
        [Frames(mfcc.run(take.samples), *spans[take.name]) for take in own]
        for own in takes.values()
    ]


def _scorer(learnt: Learnt) -> WordScorer:
    fillers = learnt.rest
    if len(fillers) > FILLERS:
        fillers = kmeans(fillers, fillers[np.linspace(0, len(fillers) - 1, FILLERS, dtype=int)])[0]
    arrays = {"whitening": learnt.whitening, "means": np.vstack([fillers, *learnt.words])}
    arrays = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
    return WordScorer(SCORING | {"fillers": len(fillers)}, arrays)


def _check(model: Model, takes: dict[str, list[Take]]) -> None:
    odd = [
        take.name
        for word, own in takes.items()
        for take in own
        if [label.text for label in model.tag(take.samples)] != [word]
    ]
    if odd:
        warnings.warn(
            f"Not heard as their own word, so perhaps cut off, noisy or too like another word: "
            f"{', '.join(odd[:10])}{' and more' if odd[10:] else ''}.",
            stacklevel=2,
        )


def read_bigram(paths: Sequence[PathLike], words: list[str]) -> NGram:
    """Which word follows which in each line of text. Chinese and the like need no spaces."""
    known = {word.casefold(): word for word in words}
    # A letter of a script that has spaces.
    spaced = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff]"
    pattern = re.compile(
        "|".join(
            f"(?<!{spaced})" * bool(re.match(spaced, word[0]))
            + re.escape(word)
            + f"(?!{spaced})" * bool(re.match(spaced, word[-1]))
            for word in sorted(known, key=len, reverse=True)
        )
    )
    lines = (unicodedata.normalize("NFC", line) for path in paths for line in read_lines(path))
    found = (pattern.findall(" ".join(line.casefold().split())) for line in lines)
    sentences = [[known[word] for word in sentence] for sentence in found if sentence]
    if not sentences:
        raise TagstreamError(
            f"None of the words is in {', '.join(map(str, paths))}. A file is taken as text for "
            "the bigram; recordings go in a folder, one subfolder a word."
        )
    return NGram.count(sentences, 2, vocabulary=words)
