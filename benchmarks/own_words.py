"""A speaker's twenty words, learnt from three takes each and tried on the other two."""

import csv
import gzip
import time
import warnings
from collections import Counter, defaultdict

import numpy as np
import python_speech_features as psf
from hmmlearn.hmm import GaussianHMM

import tagstream
from benchmarks.harness import data_folder, table
from tagstream_plugins.tasks.speech.evaluation import align, read_clips

RATE, LEARNT_FROM = 16_000, 3
THRESHOLDS = (None, 0.0)


def speakers(index):
    with gzip.open(index, "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    takes = defaultdict(lambda: defaultdict(list))
    for row, clip in zip(rows, read_clips(index), strict=True):
        takes[row["speaker"]][clip.text].append(clip.samples)
    return takes.values()


def learn(takes):
    examples = [(word, take, RATE) for word, own in takes.items() for take in own[:LEARNT_FROM]]
    model = tagstream.train("speech", examples)
    return lambda samples, **options: [label.text for label in model.tag(samples, **options)]


def learn_with_hmmlearn(takes, states=12):
    """The textbook recipe. It is told that each recording holds exactly one word."""

    def features(samples):
        rows = psf.mfcc(samples, preemph=0, winfunc=np.hamming).clip(-20, None)
        return np.hstack([rows, psf.delta(rows, 2)])

    models = {}
    for word, own in takes.items():
        rows = [features(take) for take in own[:LEARNT_FROM]]
        spread = np.vstack(rows).var(axis=0)
        model = GaussianHMM(states, init_params="", params="m", n_iter=10)
        moves = 0.9 * np.eye(states) + 0.1 * np.eye(states, k=1)
        model.startprob_, model.transmat_ = np.eye(states)[0], moves / moves.sum(axis=1)[:, None]
        parts = zip(*(np.array_split(take, states) for take in rows), strict=True)
        model.means_ = np.array([np.vstack(part).mean(axis=0) for part in parts])
        model.covars_, model.means_prior, model.means_weight = [spread / 2] * states, 0, 1e-6
        models[word] = model.fit(np.vstack(rows), list(map(len, rows)))

    def hear(samples):
        rows = features(samples)
        return [max(models, key=lambda word: models[word].score(rows))]

    return hear


def main():
    warnings.simplefilter("ignore")
    speech = data_folder() / "speech"
    noises = [clip.samples for clip in read_clips(speech / "noise/test.tsv.gz")]
    ours, theirs = Counter(), Counter()
    everyone = list(speakers(speech / "dspspeech/test.tsv.gz"))
    learn(dict(list(everyone[0].items())[:2]))  # loads the kernels
    for takes in everyone:
        trials = [(word, take) for word, own in takes.items() for take in own[LEARNT_FROM:]]
        for counts, learner in [(theirs, learn_with_hmmlearn), (ours, learn)]:
            started = time.perf_counter()
            hear = learner(takes)
            learnt = time.perf_counter()
            counts["alone"] += sum(align([word], hear(take))[0].total() for word, take in trials)
            counts.update(learning=learnt - started, hearing=time.perf_counter() - learnt)
            counts.update(words=len(trials), seconds=sum(len(take) for _, take in trials) / RATE)
        ours["any"] += sum(align([w], hear(take, threshold=0))[0].total() for w, take in trials)
        words, sounds = zip(*trials[::2], *trials[1::2], strict=True)
        ours["in a row"] += align(words, hear(np.concatenate(sounds)))[0].total()
        ours["noise"] += sum(len(hear(noise)) for noise in noises)
        half = dict(list(takes.items())[::2])
        hear = learn(half)
        for threshold in THRESHOLDS:
            for word, take in trials:
                heard = hear(take, threshold=threshold)
                ours[threshold, word in half] += heard != ([word] if word in half else [])

    def rate(errors):
        return f"{errors / ours['words']:.1%} ({errors} of {ours['words']})"

    minutes = len(everyone) * sum(map(len, noises)) / RATE / 60
    both = (ours, theirs)
    table(
        "Your own words: DSPSpeech-20 test",
        ["", "tagstream", "hmmlearn, told to expect one word"],
        [
            ["Word errors, a word a recording", *(rate(counts["alone"]) for counts in both)],
            ["The same, with threshold 0", rate(ours["any"]), ""],
            ["Word errors, 40 words in one stream", rate(ours["in a row"]), ""],
            [f"Words from {minutes:.1f} minutes of noise", ours["noise"], ""],
            ["Seconds to learn 20 words", *(f"{c['learning'] / len(everyone):.2f}" for c in both)],
            ["Times real time", *(f"{c['seconds'] / c['hearing']:.0f}" for c in both)],
        ],
    )
    table(
        f"Ten of the words taught: errors in {ours['words'] // 2} recordings of each kind",
        ["threshold", "Taught words missed or mistaken", "Untaught words accepted"],
        [
            [
                "default" if threshold is None else threshold,
                ours[threshold, True],
                ours[threshold, False],
            ]
            for threshold in THRESHOLDS
        ],
    )


if __name__ == "__main__":
    main()
