"""Rebuild the dictionary and the language model behind en-digits, en-commands and en-speech.

    python -m recipes.speech DATA

The acoustic model has a recipe of its own, recipes.acoustic. Run recipes.listening after this one.
"""

import gzip
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import wordfreq
from scipy.optimize import minimize
from scipy.special import logit, softmax

from recipes import running
from recipes.cmudict import CREDIT, read_cmudict
from tagstream.decode import WordGraph
from tagstream.files import write_atomically
from tagstream.ngram import END, NGram, mix
from tagstream.pipeline import modelfile
from tagstream_plugins.tasks.speech import shipped
from tagstream_plugins.tasks.speech.commands.compiling import compile_grammar
from tagstream_plugins.tasks.speech.commands.phrases import read_phrases
from tagstream_plugins.tasks.speech.evaluation import Clip, align, read_clips, with_noise
from tagstream_plugins.tasks.speech.labeller import SpokenWords
from tagstream_plugins.tasks.speech.language import read_sentences
from tagstream_plugins.tasks.speech.lexicon import Lexicon
from tagstream_plugins.tasks.speech.spoken import DIGITS, spoken_sentences, spoken_words
from tagstream_plugins.tasks.speech.task import SpeechOptions
from tagstream_plugins.tasks.tagging.corpus import read_examples

Scored = tuple[np.ndarray, list[str]]

BOOKS = "speech/text/librispeech-lm.txt.gz"
# Each kind of text gets its own trigram, and this share of the mixture. Rare words get the rest.
SHARES = {"books": 0.36, "facts": 0.06, "prose": 0.03, "chat": 0.12, "requests": 0.06, "all": 0.35}
RAW = {
    "facts": "wikipedia wikisplit gap wikitext2 xquad",
    "prose": "onestop-news ntrex-news openstax state-of-the-union",
    "chat": "topical-chat",
    "requests": "sgd-assistant taskmaster4 self-instruct",
}
MORE_FACTS = ("multiconer/train", "crossner/all", "redocred/all", "wikigold/all")
RAREST, RARE = 2e-7, 1e-5  # frequencies in English at large
LIMITS = 1_500_000, 1_700_000  # bigrams and trigrams
# Tuned on the dev splits. Each unit's bonus is a share of minus its log frequency.
DICTATION: dict[str, Any] = {
    "sets": 2,
    "reads": 0,
    "silence_penalty": 1.6,
    "hesitation": 0.2,
    "weight": 0.9,
    "insertion": -0.5,
    "beam": 13.0,
    "late_beam": 5.0,
    "late": 17,
    "max_active": 3000,
    "pause": 12,
    "longest": 200,
}
PHRASES: dict[str, Any] = {
    "sets": 2,
    "reads": 1,
    "silence_penalty": 2.0,
    "hesitation": 1.2,
    "unknown": -3.5,
    "weight": 1.0,
    "insertion": 0.0,
    "beam": 28.0,
    "late_beam": None,
    "max_active": 500,
    "pause": 7,
}
LISTENING = {"opening": -8.0, "switch": -16.0, "onward": -0.8, "phrase_threshold": 0.3}
DICTATION_BONUS, PHRASES_BONUS = 0.6, 0.275
CREDITS = [
    "LibriSpeech transcripts, (c) 2014 Vassil Panayotov (CC BY 4.0)",
    "Wikipedia contributors, also as WikiSplit and GAP (Google), WikiText-2 (Merity et al.) and "
    "XQuAD (DeepMind) (CC BY-SA)",
    "MultiCoNER 1 (Malmasi et al.) and WikiGold (Balasuriya et al.) (CC BY 4.0); CrossNER (Liu et "
    "al.) and Re-DocRED (Tan et al.) (MIT; their Wikipedia text is CC BY-SA)",
    "Common Voice's sentences, by Mozilla's volunteers (CC0)",
    "Word frequencies: wordfreq (Robyn Speer; from Google Books Ngrams, Wikipedia, OpenSubtitles, "
    "the freely available SUBTLEX by Brysbaert et al., and others), CC BY-SA 4.0",
    "OneStopEnglish, by Vajjala and Lučić, and NTREX, by Microsoft (CC BY-SA 4.0)",
    "Four textbooks by OpenStax College (CC BY 3.0)",
    "State of the Union addresses (public domain)",
    "Topical-Chat, by Amazon (CDLA-Sharing 1.0)",
    "Schema-Guided Dialogue (CC BY-SA 4.0) and Taskmaster-4 (CC BY 4.0), by Google",
    "Self-Instruct's seed tasks, by its authors (Apache 2.0)",
]


def build_lexicon(path: Path) -> Lexicon:
    """CMUdict without stress, behind a graph of one word."""
    entries = {
        word: dict.fromkeys(re.sub(r"\d", "", " ".join(way)) for way in ways)
        for word, ways in read_cmudict(path).items()
        if spoken_words(word) == [word]
    }
    phones = ("", *sorted(set(" ".join(chain.from_iterable(entries.values())).split())))
    graph = WordGraph.of({"a": [[phones.index("AH")]]}, units=len(phones), silence=0, longest=200)
    text = "\n".join(f"{word} {','.join(ways)}" for word, ways in entries.items())
    return Lexicon(graph, SpokenWords.of(graph, dictionary=text, phones=phones))


def read_texts(data: Path) -> dict[str, list[list[str]]]:
    english = data / "text/open/en"
    texts = {"books": read_sentences([data / BOOKS])}
    for kind, names in RAW.items():
        texts[kind] = read_sentences(english / f"raw/{name}.txt.gz" for name in names.split())
    more = read_examples([english / f"{name}.tsv.gz" for name in MORE_FACTS], "names")
    prompts = read_clips(data / "speech/commonvoice/train.tsv.gz")
    for line in [example.text for example in more] + [clip.text for clip in prompts]:
        texts["facts"] += spoken_sentences(line)
    return texts


def build_trigram(texts: dict[str, list[list[str]]], lexicon: Lexicon) -> NGram:
    """Over the dictionary's words that the texts hold, or that are not too rare elsewhere."""
    frequency = wordfreq.get_frequency_dict("en", "large")
    seen = Counter(word for text in texts.values() for sentence in text for word in sentence)
    seen.update(
        {word: 0 for word, share in frequency.items() if share > RAREST / running.given.size}
    )
    words = [word for word, _ in seen.most_common() if lexicon.ways(word)]
    texts = texts | {"all": list(chain.from_iterable(texts.values()))}
    models = [NGram.count(texts[kind], 3, vocabulary=words) for kind in SHARES]
    # A few million words of text say little about the rare ones.
    rare = np.clip([frequency.get(word, 0) for word in models[0].words], 1e-12, RARE)
    unigram = np.log(rare / rare.sum()).astype(np.float32)
    models.append(NGram(None, {"words": models[0].words.to_array(), "unigram": unigram}))
    return mix(models, [*SHARES.values(), 1 - sum(SHARES.values())], LIMITS)


def score(clips: Iterable[Clip]) -> list[Scored]:
    acoustic = modelfile.parse(shipped.ACOUSTIC.read_bytes())[1]
    scored = []
    for samples, rate, text in clips:
        tokenizer, *stages = (part.start(SpeechOptions(rate=rate)) for part in acoustic)
        block = steps = tokenizer.push(samples, True)
        for stage in stages:
            block = stage.push(block, steps)
        scored.append((block.copy(), spoken_words(text)))
    return scored


def unit_bonus(dev: list[Scored], search: dict[str, Any], share: float) -> list[float]:
    sets = np.hsplit(np.concatenate([scores for scores, _ in dev]), search["sets"])
    mass = softmax(sets[search["reads"]], axis=1).mean(axis=0)[1:]
    rarity = np.average(np.log(mass), weights=mass) - np.log(mass)
    return [0.0, *(share * rarity.astype(float)).round(2).tolist()]


def calibrate(graphs: Iterable[WordGraph], dev: list[Scored], clues: int) -> list[float]:
    """Logistic regression of whether a word is right, on the graph's first few clues."""
    rows, right = [], []
    for graph in graphs:
        columns = []
        for weights in np.eye(4)[:clues]:  # a weight for one clue alone makes the graph show it
            probe = graph.calibrated(weights / 10)
            heard = [_words(probe, scores) for scores, _ in dev]
            columns.append(10 * logit(np.concatenate(heard)["confidence"].astype(float)))
        rows.append(np.column_stack(columns))
        for runs, (_, said) in zip(heard, dev, strict=True):
            right += align(said, [graph.words[state] for state in runs["state"]])[1]
    x, signs = np.vstack(rows), np.where(right, 1, -1)
    fit = minimize(lambda w: np.logaddexp(0, -signs * (x @ w)).sum() + w @ w / 20, np.zeros(clues))
    return [*fit.x.round(3).tolist(), *[0.0] * (4 - clues)]


def _words(graph: WordGraph, scores: np.ndarray) -> np.ndarray:
    runs = graph.start(SpeechOptions()).advance(scores, np.array([len(scores)]))
    return runs[runs["state"] > END]


def write_lexicon(lexicon: Lexicon, bonus: list[float], dev: list[Scored], folder: Path) -> None:
    def labeller(search: dict[str, Any]) -> SpokenWords:
        config = asdict(lexicon.labeller.config) | LISTENING | {"phrase_search": search}
        return SpokenWords(config, lexicon.labeller.arrays)

    search = PHRASES | {"unit_bonus": bonus}
    lists = (DIGITS, shipped.COMMANDS, DIGITS + shipped.COMMANDS)
    listing = Lexicon(lexicon.graph, labeller(search))
    graphs = [compile_grammar(read_phrases(w, listing), listing, "sentences")[0] for w in lists]
    parts = [lexicon.graph, labeller(search | {"calibration": calibrate(graphs, dev, 3)})]
    modelfile.write(folder / shipped.LEXICON.name, "speech", parts, {"credits": [CREDIT]})


def write_language(
    lm: NGram, lexicon: Lexicon, bonus: list[float], dev: list[Scored], folder: Path
) -> None:
    # Eighths of a nat are fine enough, and compress well.
    rounded = {x: np.round(lm.arrays[x] * 8) / 8 for x in ("scores2", "backoff3", "scores3")}
    lm = NGram(None, lm.arrays | rounded)
    spellings = {word: lexicon.ways(word) for word in lm.words}
    config = DICTATION | {"units": len(lexicon.phones), "silence": 0, "unit_bonus": bonus}
    config["calibration"] = calibrate([WordGraph.of(spellings, lm, **config)], dev, 4)
    graph = WordGraph.of(spellings, lm, **config)
    dumped = modelfile.dump("speech", [graph], {"credits": CREDITS})
    write_atomically(folder / shipped.LANGUAGE.name, gzip.compress(dumped, 7, mtime=0))


def main() -> None:
    given = running.start(running.parser(__doc__, shipped.LEXICON.parent))
    data, folder = given.data, given.output
    spoken = list(read_clips(data / "speech/librispeech/dev.tsv.gz"))
    books = score(spoken)
    words = list(read_clips(data / "speech/commands/dev.tsv.gz"))
    noise = list(read_clips(data / "speech/noise/train.tsv.gz"))
    lexicon = build_lexicon(data / "speech/text/cmudict.dict.gz")
    dev = score([*words, *with_noise(words, noise, 10)])
    write_lexicon(lexicon, unit_bonus(books, PHRASES, PHRASES_BONUS), dev, folder)
    spoken += read_clips(data / "speech/commonvoice/dev.tsv.gz")
    sentences = score([*spoken, *with_noise(spoken[::2], noise, 10)])
    lm = build_trigram(read_texts(data), lexicon)
    write_language(lm, lexicon, unit_bonus(books, DICTATION, DICTATION_BONUS), sentences, folder)


if __name__ == "__main__":
    main()
