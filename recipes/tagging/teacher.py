"""Fine-tunes a BERT-like encoder on the gold spans, and has it label raw text.

It scores the student's own steps, and the student's decoder turns the scores into spans.
"""

import gzip
import json
import random
from functools import cache

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer

from recipes.running import kept, scaled, seed_of
from recipes.tagging.recipe import Recipe
from tagstream.files import write_atomically
from tagstream.plugins.options import Options
from tagstream.training.loop import IGNORED, cross_entropy
from tagstream_plugins.tasks.tagging import preprocessing
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.labeller import SpanLabeller
from tagstream_plugins.tasks.tagging.scheme import Scheme, roles

WINDOW, MOST_PIECES = 400, 6
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def labels(recipe: Recipe, source: str) -> list[Example]:
    courses = [
        ([one[:2] for one in examples], scaled(epochs)) for examples, epochs in recipe.courses
    ]
    saved = kept("labels.json.gz", source, recipe.tokenizer.config, courses, recipe.raw, seed_of(0))
    if not saved.exists():
        teacher = Teacher(recipe, source)
        for examples, epochs in recipe.courses:
            teacher.study(examples, scaled(epochs))
        spans = teacher.label(recipe.raw)
        write_atomically(saved, gzip.compress(json.dumps(spans, separators=",:").encode(), 3))
        torch.cuda.empty_cache()
    spans = json.loads(gzip.decompress(saved.read_bytes()))
    return [
        Example(text, list(map(tuple, found)), "model-labelled")
        for text, found in zip(recipe.raw, spans, strict=True)
    ]


class Teacher(torch.nn.Module):
    def __init__(self, recipe: Recipe, source: str) -> None:
        super().__init__()
        torch.manual_seed(seed_of(0))
        self.tokenizer = recipe.tokenizer
        self.scheme: Scheme = preprocessing.find_scheme(
            self.tokenizer, recipe.courses[0][0], recipe.task.whole
        )
        self.vocabulary = AutoTokenizer.from_pretrained(source)
        self.pieces = cache(lambda word: self.vocabulary.encode(word, add_special_tokens=False))
        self.encoder = AutoModel.from_pretrained(source, add_pooling_layer=False).float()
        width = self.encoder.config.hidden_size
        self.spacing = torch.nn.Embedding.from_pretrained(torch.zeros(2, width), freeze=False)
        self.head = torch.nn.Linear(width, len(self.scheme.states))
        self.to(DEVICE)

    def windows(self, text: str, spans: np.ndarray) -> list[np.ndarray]:
        """Rows of (piece, whether a space precedes its step, the step that it begins or -1)."""
        first = (self.vocabulary.cls_token_id, 0, -1)
        windows, last = [[first]], -1
        for step, (start, end) in enumerate(spans.tolist()):
            if len(windows[-1]) > WINDOW:
                windows.append([first])
            pieces = self.pieces(" " + text[start:end]) or [self.vocabulary.unk_token_id]
            windows[-1].append((pieces[0], start > last, step))
            windows[-1] += [(piece, 0, -1) for piece in pieces[1:MOST_PIECES]]
            last = end
        return [np.array([*rows, (self.vocabulary.sep_token_id, 0, -1)]) for rows in windows]

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        ids, spaced = batch[..., 0], batch[..., 1]
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            x = self.encoder.get_input_embeddings()(ids.clamp(min=0))
            x = x + self.spacing(spaced.clamp(min=0))
            hidden = self.encoder(inputs_embeds=x, attention_mask=ids >= 0).last_hidden_state
        return self.head(hidden.float())

    def study(self, examples: list[Example], epochs: int) -> None:
        windows = []
        for example in examples:
            spans = preprocessing.steps_of(self.tokenizer, example.text).spans
            states = self.scheme.encode(roles(spans, example.spans, self.scheme.whole))
            for window in self.windows(example.text, spans):
                window[:, 2] = np.append(states, IGNORED)[window[:, 2]]
                windows.append(window)
        size = min(max(sum(map(len, windows)) * epochs // 700, 1024), 6144)
        batches = [batch for _ in range(epochs) for batch in _batches(windows, size)]
        fresh = [*self.head.parameters(), *self.spacing.parameters()]
        groups = [{"params": self.encoder.parameters()}, {"params": fresh, "lr": 5e-4}]
        optimiser = torch.optim.AdamW(groups, 6e-5, fused=True)
        rates = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 40, 1 - step / len(batches))
        )
        self.train()
        for indices in batches:
            batch = _pad([windows[index] for index in indices])
            optimiser.zero_grad()
            cross_entropy(self(batch).flatten(0, 1), batch[..., 2].flatten()).backward()
            torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimiser.step()
            rates.step()

    @torch.no_grad()
    def label(self, texts: list[str]) -> list[list[tuple[int, int, str]]]:
        self.eval()
        steps = [preprocessing.steps_of(self.tokenizer, text) for text in texts]
        scores = [np.zeros((len(s.spans), len(self.scheme.states)), np.float32) for s in steps]
        owners, windows = [], []
        for owner, text in enumerate(texts):
            windows += self.windows(text, steps[owner].spans)
            owners += [owner] * (len(windows) - len(owners))
        for indices in _batches(windows, 32768):
            found = self(_pad([windows[index] for index in indices])).log_softmax(-1).cpu().numpy()
            for index, rows in zip(indices, found, strict=True):
                places = np.flatnonzero(windows[index][:, 2] >= 0)
                scores[owners[index]][windows[index][places, 2]] = rows[places]
        options, spans = Options(), []
        decoder, labeller = self.scheme.decoder(12), SpanLabeller.of(self.scheme, self.scheme.whole)
        for block, rows in zip(steps, scores, strict=True):
            found = labeller.start(options).push(decoder.start(options).push(rows, block), block)
            spans.append([(label.start, label.end, label.tag) for label in found])
        return spans


def _batches(windows: list[np.ndarray], size: int) -> list[np.ndarray]:
    lengths = np.array([len(window) for window in windows])
    order = np.argsort(
        lengths + np.random.default_rng(random.getrandbits(32)).random(len(lengths)) * 4
    )
    batches = np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order]) // size)) + 1)
    random.shuffle(batches)
    return batches


def _pad(windows: list[np.ndarray]) -> torch.Tensor:
    return pad_sequence(list(map(torch.from_numpy, windows)), True, IGNORED).to(DEVICE)
