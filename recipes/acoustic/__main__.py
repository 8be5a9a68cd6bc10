"""Train the acoustic model: python -m recipes.acoustic DATA [--voices FOLDER]"""

import argparse
from pathlib import Path

import torch

from recipes.acoustic import kokoro, settle, synthesis, teacher, train
from recipes.acoustic.align import Aligner
from recipes.acoustic.augment import Augmenter
from recipes.acoustic.corpus import TRAINING, join, merge, read_split, read_splits
from recipes.acoustic.export import save
from recipes.acoustic.student import Student
from recipes.cmudict import read_cmudict

TEXTS = ("speech/text/librispeech-lm.txt.gz", "text/open/en/raw/topical-chat.txt.gz")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the public data, with speech/ and text/")
    add("-o", "--output", type=Path, default=Path("acoustic.safetensors"))
    add("--voices", type=Path, help="Kokoro's voice files; without them nothing is synthesised")
    add("--sentences", type=int, default=20_000, help="how many to synthesise")
    add("--minutes", type=float, default=11, help="of training; a CPU needs days")
    add("--rows", type=int, default=160, help="six-second rows in a batch")
    add("--updates", type=int, default=900, help="of the last course")
    add(
        "--checkpoint",
        type=Path,
        default=Path("build/acoustic.pt"),
        help="read if it exists",
    )
    add("--splits", nargs="+", default=TRAINING, help="the recordings to train on")
    return parser.parse_args()


def main() -> None:
    given = arguments()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_float32_matmul_precision("high")
    speech = given.data / "speech"
    lexicon = read_cmudict(speech / "text/cmudict.dict.gz")

    print("Aligning the recordings", flush=True)
    corpus = join(read_splits(speech, given.splits))
    state_network = Aligner(corpus, lexicon).learn()

    print("Running the teacher", flush=True)
    targets = teacher.listen(teacher.download(), torch.from_numpy(corpus.audio).to(device))

    if given.voices:
        print("Synthesising", flush=True)
        script = synthesis.write_script(lexicon, [given.data / t for t in TEXTS], given.sentences)
        synthesiser = kokoro.Kokoro(*kokoro.download(), device)
        batches = synthesis.synthesise(synthesiser, synthesis.read_voices(given.voices), script)
        corpus = merge([corpus, synthesis.align_batches(batches, lexicon, state_network)])

    print("Training", flush=True)
    noise = join(read_split(speech, "noise/train"))
    sounds = [torch.from_numpy(c.audio).to(device) for c in (corpus, noise)]
    student = Student().to(device)
    if given.checkpoint.exists():
        student.load_state_dict(torch.load(given.checkpoint), strict=False)

    def checkpoint() -> None:
        given.checkpoint.parent.mkdir(parents=True, exist_ok=True)
        torch.save(student.state_dict(), given.checkpoint)

    augmenter = Augmenter(*sounds, train.STEPS, variety=round(2.4 * given.rows))
    train.train(student, corpus, augmenter, targets, given.rows, 60 * given.minutes, checkpoint)

    print("Settling", flush=True)
    settle.settle(student, corpus, Augmenter(*sounds, settle.STEPS, variety=200), given.updates)
    save(student, given.output)


if __name__ == "__main__":
    main()
