"""Train the acoustic model: python -m recipes.acoustic DATA"""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from recipes.acoustic import teacher, train, whisper
from recipes.acoustic.align import Aligner
from recipes.acoustic.augment import Augmenter
from recipes.acoustic.corpus import FRAME, TRAINING, Clip, Corpus, Recording, join, read_split
from recipes.acoustic.export import save
from recipes.cmudict import read_cmudict

REPORT = 100  # updates between reports and checkpoints


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the public data, with speech/")
    add("-o", "--output", type=Path, default=Path("acoustic.safetensors"))
    add("--rows", type=int, default=32, help="four-second rows in a batch")
    add("--updates", type=int, default=1500)
    add("--work", type=Path, default=Path("build/acoustic"), help="keeps the aligned corpus")
    return parser.parse_args()


def recordings(speech: Path, splits: Sequence[str], work: Path) -> Iterator[Recording]:
    for split in splits:
        found = read_split(speech, split)
        yield from found if found[0].text else teacher.label(found, work / "transcripts.json")


def aligned_corpus(speech: Path, work: Path) -> Corpus:
    path = work / "corpus.pt"
    if not path.exists():
        work.mkdir(parents=True, exist_ok=True)
        corpus = join(recordings(speech, TRAINING, work))
        Aligner(corpus, read_cmudict(speech / "text/cmudict.dict.gz")).learn()
        arrays = map(torch.from_numpy, (corpus.audio, corpus.states, corpus.opens))
        torch.save([*arrays, list(map(tuple, corpus.clips))], path)
    audio, states, opens, clips = torch.load(path, mmap=True)
    return Corpus(audio.numpy(), [Clip(*clip) for clip in clips], states.numpy(), opens.numpy())


def main() -> None:
    given = arguments()
    speech = given.data / "speech"
    torch.manual_seed(0)
    corpus = aligned_corpus(speech, given.work)

    random.seed(0)
    torch.manual_seed(0)
    audio, frames = torch.from_numpy(corpus.audio), whisper.SAMPLES // FRAME
    sample = audio.unfold(0, frames, len(audio) // 6).mT.flatten(1)
    student = whisper.pretrained(sample.float())
    noise = torch.from_numpy(join(read_split(speech, "noise/train")).audio)
    augmenter = Augmenter(audio, noise, train.STEPS, variety=60)
    history = []
    for losses in train.train(student, corpus, augmenter, given.rows, given.updates):
        history.append(list(losses.values()))
        if len(history) % REPORT == 0:
            means = zip(losses, np.mean(history[-REPORT:], axis=0), strict=True)
            print(len(history), *(f"{name} {mean:.4f}" for name, mean in means), flush=True)
            torch.save(student.state_dict(), given.work / "student.pt")
    save(student, given.output)


if __name__ == "__main__":
    main()
