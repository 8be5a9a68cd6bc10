"""Speak the live page's two samples: python -m recipes.page_samples [FOLDER]"""

import argparse
from pathlib import Path

import numpy as np
import soundfile

import tagstream.serve

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"  # of the public domain LJ Speech
SAMPLES = {
    "dictation": ["The meeting is on Friday morning.", "It will cost twenty five dollars."],
    "commands": ["Set the kitchen light to forty percent.", "Start a timer for ten minutes."],
}


def main() -> None:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    parser, page = argparse.ArgumentParser(), Path(tagstream.serve.__file__).with_name("page")
    parser.add_argument("folder", nargs="?", type=Path, default=page)
    folder = parser.parse_args().folder
    files = [hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json")]
    voice, steady = PiperVoice.load(*files), SynthesisConfig(noise_scale=0, noise_w_scale=0)
    rate = voice.config.sample_rate
    for name, sentences in SAMPLES.items():
        said = [next(iter(voice.synthesize(text, steady))).audio_float_array for text in sentences]
        audio = np.concatenate([np.pad(0.7 * each, (rate // 4, rate)) for each in said])
        soundfile.write(folder / f"{name}.mp3", audio, rate)


if __name__ == "__main__":
    main()
