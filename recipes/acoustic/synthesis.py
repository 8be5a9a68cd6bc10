"""Synthetic speech: new sentences in made-up voices, for the words that the recordings lack."""

import gzip
import multiprocessing
import os
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import soxr
import torch

from recipes.acoustic import kokoro
from recipes.acoustic.align import PHONES, Aligner, StateNetwork
from recipes.acoustic.corpus import RATE, Corpus, Recording, join, merge
from recipes.cmudict import Pronunciations

_SYMBOLS = "ɑ æ ʌ ɔ W I b ʧ d ð ɛ ɜɹ A f ɡ h ɪ i ʤ k l m n ŋ O Y p ɹ s ʃ t θ ʊ u v w j z ʒ"
SYMBOLS = dict(zip(PHONES, _SYMBOLS.split(), strict=True)) | {"AH0": "ə", "ER0": "əɹ"}
STRESS = {"1": "ˈ", "2": "ˌ"}
UNSTRESSED = """a an and are as at be been but by can for from had has have he her him his if in is
    it its me my of or she than that the them to us was we were will with would you your"""
SHORT_WORDS = """zero one two three four five six seven eight nine oh
    yes no up down left right on off stop go"""
BATCH_SYMBOLS = 5000


def spell(word: str, phones: list[str]) -> str:
    """A CMUdict pronunciation in Kokoro's symbols."""
    spelling = "".join(
        STRESS.get(phone[-1], "") + SYMBOLS.get(phone, SYMBOLS[phone.rstrip("012")])
        for phone in phones
    )
    spelling = re.sub("(?<=[ɑæʌɔWIɛAɪiOYʊuəɹ])t(?=[əi]|ɪŋ)", "T", spelling)  # "water", "city"
    return spelling.replace("ˈ", "") if word in UNSTRESSED.split() else spelling


def write_script(lexicon: Pronunciations, texts: list[Path], count: int) -> list[tuple[str, str]]:
    """`count` lines to be spoken, each as (words, phonetic spelling)."""
    sources = []
    for path in texts:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            sentences = re.split(r"[.?!\n]", lines.read().lower())
        split = (re.findall(r"[\w']+", sentence) for sentence in dict.fromkeys(sentences))
        sources.append([s for s in split if len(s) > 2 and all(w in lexicon for w in s)])
    vocabulary = sorted({word for source in sources for words in source for word in words})
    script = []
    for _ in range(count):
        kind, gap = random.random(), " "
        if kind < 0.8:
            words = random.choice(random.choice(sources))
            start = random.randrange(max(1, len(words) - 20))
            words = words[start : start + random.randint(10, 24)]
        else:
            words = random.choices(
                vocabulary if kind < 0.95 else SHORT_WORDS.split(), k=random.randint(3, 8)
            )
            gap = random.choice([" ", " ", ", ", ". "])
        spellings = [spell(word, lexicon[word][0]) for word in words]
        script.append((" ".join(words), gap.join(spellings) + random.choice("....?!")))
    return script


def read_voices(folder: Path) -> dict[str, np.ndarray]:
    """Each voice's style vectors [sentence length, 256]; a name starts with accent and sex."""
    return {
        path.stem: np.fromfile(path, np.float32).reshape(-1, 256)[:256]
        for path in sorted(folder.glob("*.bin"))
    }


def invent_style(voices: dict[str, np.ndarray], length: int) -> np.ndarray:
    """One voice pushed along the difference of two others, in timbre and in prosody apart."""
    names = list(voices)
    weights = [4 if name[0] == "a" else 1 for name in names]
    weights = [w * (1.3 if name[1] == "m" else 1) for w, name in zip(weights, names, strict=True)]
    style = voices[random.choices(names, weights)[0]][length].copy()
    for half in (slice(0, 128), slice(128, 256)):
        first, second = (voices[name][length, half] for name in random.sample(names, 2))
        style[half] += random.uniform(0, 0.6) * (first - second)
    return style


def synthesise(
    synthesiser: kokoro.Kokoro, voices: dict[str, np.ndarray], script: list[tuple[str, str]]
) -> Iterator[list[Recording]]:
    by_length = defaultdict(list)
    for text, spelling in script:
        by_length[len(spelling)].append((text, spelling))
    batches = []
    for length, lines in by_length.items():
        size = 8 * max(1, BATCH_SYMBOLS // (length + 15) // 8)
        if length < 200:
            batches += [lines[start : start + size] for start in range(0, len(lines), size)]
    random.shuffle(batches)
    for batch in batches:
        texts, spellings = zip(*batch, strict=True)
        styles = np.stack([invent_style(voices, len(spelling)) for spelling in spellings])
        pitches = (0.1 * torch.randn(len(batch))).exp()
        pace = random.uniform(0.85, 1.15)
        waves = synthesiser.speak(list(spellings), torch.from_numpy(styles), pitches, pace)
        yield [
            Recording("synthetic", "", text, wave)
            for text, wave in zip(texts, waves.cpu().numpy(), strict=True)
            if np.isfinite(wave).all()
        ]


def align_batch(
    recordings: list[Recording], lexicon: Pronunciations, network: StateNetwork
) -> Corpus:
    torch.set_num_threads(1)
    corpus = join(
        r._replace(samples=soxr.resample(r.samples, kokoro.RATE, RATE)) for r in recordings
    )
    Aligner(corpus, lexicon).apply(network, corpus.clips)
    return corpus


def align_batches(
    batches: Iterable[list[Recording]], lexicon: Pronunciations, network: StateNetwork
) -> Corpus:
    """Align each batch on a spare core while the next is being spoken."""
    workers = max(1, (os.cpu_count() or 1) // 2)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        jobs = []
        for batch in filter(None, batches):
            words = {word: lexicon[word] for clip in batch for word in clip.text.split()}
            jobs.append(pool.submit(align_batch, batch, words, network))
        return merge([job.result() for job in jobs])
