"""Train the acoustic model: python -m recipes.acoustic DATA"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import torch

from recipes import running
from recipes.acoustic import align, teacher, train, whisper
from recipes.acoustic.augment import Augmenter
from recipes.acoustic.corpus import FRAME, TRAINING, Clip, Corpus, Recording, join, read_split
from recipes.acoustic.export import save
from recipes.acoustic.student import Student
from recipes.cmudict import read_cmudict
from recipes.running import kept, save_whole, scaled
from tagstream_plugins.tasks.speech.shipped import ACOUSTIC

VARIETY = 120  # made-up noises and rooms of each kind


def arguments() -> argparse.Namespace:
    parser = running.parser(__doc__, ACOUSTIC)
    add = parser.add_argument
    add("--rows", type=int, default=48, help="four-second rows in a batch")
    add("--updates", type=int, default=3700)
    add("--start", type=Path, help="an earlier run's checkpoint, in place of Whisper's weights")
    return running.start(parser)


def recordings(speech: Path) -> Iterator[Recording]:
    for split in TRAINING:
        found = read_split(speech, split)
        yield from found if found[0].text else teacher.label(found)


def aligned_corpus(speech: Path) -> Path:
    dictionary = speech / "text/cmudict.dict.gz"
    indexes = (speech / f"{split}.tsv.gz" for split in TRAINING)
    path = kept("corpus.pt", *indexes, dictionary, Path(align.__file__), running.given.size)
    if not path.exists():
        corpus = join(recordings(speech))
        torch.manual_seed(0)
        align.Aligner(corpus, read_cmudict(dictionary)).learn()
        arrays = map(torch.from_numpy, (corpus.audio, corpus.states, corpus.opens))
        save_whole([*arrays, list(map(tuple, corpus.clips))], path)
    return path


def first_student(audio: torch.Tensor, start: Path | None) -> Student:
    if start:
        student = Student()
        student.load_state_dict(torch.load(start)["student"])
        return student
    sample = audio.unfold(0, whisper.SAMPLES // FRAME, len(audio) // 6).mT.flatten(1)
    return whisper.pretrained(sample.float())


def main() -> None:
    given = arguments()
    speech = given.data / "speech"
    aligned = aligned_corpus(speech)
    audio, states, opens, clips = torch.load(aligned, mmap=True)
    corpus = Corpus(audio.numpy(), [Clip(*clip) for clip in clips], states.numpy(), opens.numpy())

    running.seed()
    student = first_student(audio, given.start)
    noise = torch.from_numpy(join(read_split(speech, "noise/train")).audio)
    augmenter = Augmenter(audio, noise, train.STEPS, scaled(VARIETY))
    settings = given.rows, given.updates, given.seed, given.start
    checkpoint = kept("student.pt", aligned.name, *settings, Path(__file__).parent)
    print("The checkpoint is", checkpoint)
    updates = scaled(given.updates)
    for report in train.train(student, corpus, augmenter, given.rows, updates, checkpoint):
        print(report, flush=True)
    save(student, given.output)


if __name__ == "__main__":
    main()
