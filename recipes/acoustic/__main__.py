"""Train the acoustic model: python -m recipes.acoustic DATA [--voices FOLDER]"""

import argparse
from pathlib import Path

import torch

from recipes.acoustic import kokoro, synthesis, teacher
from recipes.acoustic.align import Aligner, read_lexicon
from recipes.acoustic.augment import Augmenter
from recipes.acoustic.corpus import TRAINING, join, merge, read_split, read_splits
from recipes.acoustic.export import save
from recipes.acoustic.student import Student
from recipes.acoustic.train import train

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
    add("--splits", nargs="+", default=TRAINING, help="the recordings to train on")
    return parser.parse_args()


def main() -> None:
    given = arguments()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_float32_matmul_precision("high")
    speech = given.data / "speech"
    lexicon = read_lexicon(speech / "text/cmudict.dict.gz")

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
    speech_audio, noise_audio = (torch.from_numpy(c.audio).to(device) for c in (corpus, noise))
    augmenter = Augmenter(speech_audio, noise_audio, variety=round(2.4 * given.rows))
    student = Student().to(device)
    seconds = 60 * given.minutes
    train(
        student,
        corpus,
        augmenter,
        targets,
        given.rows,
        seconds,
        lambda: save(student, given.output),
    )


if __name__ == "__main__":
    main()
