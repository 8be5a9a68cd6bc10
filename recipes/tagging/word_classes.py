"""A class for each of a quarter of a million English words: how much it looks like a name.

The labelled text holds only some of them. A probe on a small encoder's view of each word learns
from those how words are used, and guesses for all.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import torch
import wordfreq
from transformers import AutoModel, AutoTokenizer

from recipes.running import scaled, seed_of, thinned
from recipes.tagging import people
from tagstream_plugins.tasks.tagging.corpus import Example

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CASED_VOCABULARY = "FacebookAI/roberta-base"
COMMONEST = 170_000
PERSON, PROPER, ORDINARY = range(3)
FOLDS = 4
# A class joins a word's band on each of these scales with its kind of name list.
PERSON_BANDS = [0.03, 0.1, 0.25, 0.45, 0.65, 0.85]
PROPER_BANDS = [0.25, 0.75]
ZIPF_BANDS = [1.5, 2.3, 3.3]
SHAPE = (len(PERSON_BANDS) + 1, len(PROPER_BANDS) + 1, len(ZIPF_BANDS) + 1, 3)


def word_classes(examples: Iterable[Example]) -> dict[str, int]:
    listed = people.word_list()
    common = wordfreq.top_n_list("en", COMMONEST, "large")
    latin = {w for w in common if people.LATIN_WORD.fullmatch(w) and "'s" not in w}
    words = thinned(sorted(latin | {*listed}))
    flags = np.array([listed.get(word, 0) for word in words])
    zipf = np.array([wordfreq.zipf_frequency(word, "en", "large") for word in words])
    clues = np.column_stack(
        [encode(words), flags[:, None] >> np.arange(4) & 1, zipf, casing(words)]
    )
    uses = guess_uses(clues.astype(np.float32), count_uses(words, examples))
    bands = (
        np.digitize(uses[:, PERSON], PERSON_BANDS),
        np.digitize(uses[:, PROPER] / (uses[:, PROPER] + uses[:, ORDINARY]), PROPER_BANDS),
        np.digitize(zipf, ZIPF_BANDS),
        np.where(flags & people.GIVEN, 2, flags & people.FAMILY > 0),
    )
    return dict(zip(words, np.ravel_multi_index(bands, SHAPE).tolist(), strict=True))


def looks_like_a_person(word_class: int) -> bool:
    return bool(np.unravel_index(word_class, SHAPE)[0] > PERSON_BANDS.index(0.45))


@torch.no_grad()
def encode(words: Sequence[str]) -> np.ndarray:
    encoder = AutoModel.from_pretrained(ENCODER, dtype=torch.bfloat16).eval()
    pieces = AutoTokenizer.from_pretrained(ENCODER)(list(words))["input_ids"]
    lengths = np.array([len(ids) for ids in pieces])
    vectors = np.empty((len(words), encoder.config.hidden_size), np.float16)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, len(alike) // 200 + 1):
            states = encoder(torch.tensor([pieces[index] for index in batch])).last_hidden_state
            vectors[batch] = states.float().mean(1).numpy()
    return vectors


def casing(words: Sequence[str]) -> np.ndarray:
    """How dear each word is to spell with and without a capital, in pieces learnt from the web."""
    tokenizer = AutoTokenizer.from_pretrained(CASED_VOCABULARY)
    columns = []
    for change in (str.lower, str.title):
        spelt = tokenizer([" " + change(word) for word in words], add_special_tokens=False)
        columns.append([np.log([len(ids), ids[0], ids[-1]]) for ids in spelt["input_ids"]])
    return np.hstack(columns)


def count_uses(words: Sequence[str], examples: Iterable[Example]) -> np.ndarray:
    counts: Counter[tuple[str, int]] = Counter()
    for text, spans, *_ in examples:
        cased = not text.islower()
        for found in people.LATIN_WORD.finditer(text):
            word, at = found[0].removesuffix("'s"), found.start()
            if any(start <= at < end for start, end, _ in spans):
                counts[word.lower(), PERSON] += 1
            elif cased and text[at - 1 : at] == " " and text[at - 2 : at - 1] not in ".!?":
                counts[word.lower(), ORDINARY if word.islower() else PROPER] += 1
    return np.array([[counts[word, use] for use in range(3)] for word in words], np.float32)


def guess_uses(clues: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """No word is judged by a probe that has seen it, so a class says as much about a new word."""
    torch.manual_seed(seed_of(0))
    x = torch.from_numpy(clues)
    x = x.sub_(x.mean(0)).div_(x.std(0) + 1e-3)
    wanted = torch.from_numpy(counts / (counts.sum(1, keepdims=True) + 1))
    folds, guesses = torch.randint(FOLDS, (len(x),)), torch.empty_like(wanted)
    for fold in range(FOLDS):
        seen = ((folds != fold) & wanted.any(1)).nonzero()[:, 0]
        probe = torch.nn.Sequential(
            torch.nn.Dropout(0.1), torch.nn.Linear(x.shape[1], 256), torch.nn.ReLU(),
            torch.nn.Dropout(0.3), torch.nn.Linear(256, counts.shape[1]),
        )  # fmt: skip
        optimiser = torch.optim.AdamW(probe.parameters(), weight_decay=0.1)
        for step, batch in enumerate(
            seen[torch.randint(len(seen), (updates := scaled(2000), 256))]
        ):
            optimiser.param_groups[0]["lr"] = 2e-3 * (1 - step / updates)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(probe(x[batch]), wanted[batch]).backward()
            optimiser.step()
        guesses[folds == fold] = probe.eval()(x[folds == fold]).softmax(1).detach()
    return guesses.numpy()
