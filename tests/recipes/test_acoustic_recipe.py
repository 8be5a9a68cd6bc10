"""The acoustic model's recipe, at a toy's size."""

from itertools import islice

import numpy as np
import pytest
import torch

from recipes.acoustic import train
from recipes.acoustic.augment import Augmenter
from recipes.acoustic.corpus import FRAME, RATE, Recording, join
from recipes.acoustic.export import BLENDS, export
from recipes.acoustic.spectra import CENTRE, SPREAD, STACK, Spectra
from recipes.acoustic.student import Student
from recipes.acoustic.teacher import trim


def test_the_engine_hears_as_the_student_does():
    torch.manual_seed(0)
    student = Student()
    for layer in (student.frames, student.steps):  # or the biases would drown the sound
        layer.weight.data *= 6
    wave = 0.05 * torch.randn(1, 2 * RATE) * torch.linspace(0, 20, 2 * RATE).sin()
    _, features, scorer = export(student)
    found = scorer.run(features.run(wave[0].numpy()))
    starts = torch.arange(len(found) * STACK)[None] * FRAME
    (ctc, steady, _), _ = student((Spectra()(wave, starts) - CENTRE) / SPREAD)
    expected = torch.cat([a * ctc + b * steady for a, b in BLENDS], 2)[0].detach().numpy()
    assert np.abs(found - expected)[:-10].mean() < 0.1 * expected.std(axis=0).mean()


def test_a_resumed_run_reaches_every_weight_and_ends_as_an_unbroken_one(monkeypatch, tmp_path):
    monkeypatch.setattr(train, "STEPS", 40)
    monkeypatch.setattr(train, "LEG", 1)
    monkeypatch.setattr("recipes.acoustic.student.BLOCKS", 1)
    tone = np.sin(np.arange(RATE, dtype=np.float32))
    corpus = join([Recording("librispeech", "someone", "ah", tone)])
    corpus.states[20:80], corpus.opens[20] = np.repeat([1, 2, 3], 20), True
    audio = torch.from_numpy(corpus.audio)

    def weights_after(legs, checkpoint):
        torch.manual_seed(0)
        student, augmenter = Student(), Augmenter(audio, audio, train.STEPS, 2)
        list(islice(train.train(student, corpus, augmenter, 2, 2, tmp_path / checkpoint), legs))
        return list(student.parameters())

    unbroken = weights_after(9, "unbroken")
    assert not any(map(torch.equal, weights_after(0, "untrained"), unbroken))
    assert not all(map(torch.equal, weights_after(1, "broken"), unbroken))
    assert all(map(torch.equal, weights_after(9, "broken"), unbroken))


def test_trimming_keeps_the_sound_and_a_margin():
    samples = np.random.default_rng(0).normal(0, 1e-3, 5 * RATE)
    samples[2 * RATE : 3 * RATE] *= 100
    kept = trim(samples)
    assert len(kept) / RATE == pytest.approx(1.5, abs=0.1)
    assert np.sum(abs(kept) > 0.01) == np.sum(abs(samples) > 0.01)
