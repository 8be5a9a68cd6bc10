"""Prompts for each word at the microphone, and keeps the takes as WAV files."""

import io
import re
import sys
from collections import deque
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import soundfile

from tagstream.cli.notices import say
from tagstream.errors import TagstreamError
from tagstream.files import PathLike, write_atomically
from tagstream_plugins.sources.microphone import BLOCK_SECONDS, Microphone
from tagstream_plugins.tasks.speech.own_words.takes import as_word, recordings, word_folders

# In seconds: the quiet kept around a take, which also ends it; its least and most sound.
MARGIN, SHORTEST, LONGEST = 0.6, 0.12, 5.0
PATIENCE = 20.0
LOUDER, FAINTEST = 3.0, 1e-3  # a voice's amplitude: times the room's, and at least


def record(folder: PathLike, words: str | None, takes: int, device: str | None) -> None:
    """Record what `folder` lacks, so that a second run goes on where the first stopped."""
    lost: list[float] = []
    microphone = Microphone(device, on_loss=lambda start, seconds: lost.append(seconds))
    homes = _homes(Path(folder), words)
    had = {word: len(recordings(home)) if home.is_dir() else 0 for word, home in homes.items()}
    # Round by round: takes said in a row are more alike than they will be in use.
    wanted = [(word, take) for take in range(takes) for word in homes if take >= had[word]]
    if not wanted:
        return
    with microphone:
        blocks = (block.mean(axis=1) for block in microphone)
        say("stay quiet for a second")
        room = float(np.median([block.std() for block in islice(blocks, _blocks(1))]))
        for word, take in wanted:
            while True:
                lost.clear()
                say(f'say "{word}" (take {take + 1} of {takes})')
                samples = next_word(blocks, max(LOUDER * room, FAINTEST))
                if samples is not None and not lost:
                    break
                say("some audio was lost; once more" if lost else "that was too long; once more")
            _save(homes[word], samples, microphone.rate)


def _homes(folder: Path, words: str | None) -> dict[str, Path]:
    known = {as_word(home.name): home for home in word_folders(folder)} if folder.exists() else {}
    if words is None and not known and sys.stdin.isatty():
        say("type your words, with commas between them")
        words = sys.stdin.readline()
    for word in map(as_word, filter(str.strip, re.split("[,，、]", words or ""))):
        if re.search(r'^\.|[<>:"/\\|?*]', word) or len(word.encode()) > 200:
            raise TagstreamError(f"{word!r} cannot be a folder's name, so it cannot be a word.")
        known.setdefault(word, folder / word)
    if not known:
        raise TagstreamError("Say which words to record, as in --words 'lights,music,stop'.")
    return known


def next_word(blocks: Iterator[np.ndarray], threshold: float) -> np.ndarray | None:
    """The next sound that is more than a click, with quiet around it. None if it went on and on."""
    margin = _blocks(MARGIN)
    kept: deque[np.ndarray] = deque()
    loud = quiet = 0
    for block in islice(blocks, _blocks(PATIENCE)):
        kept.append(block)
        is_loud = bool(block.std() > threshold)
        loud, quiet = loud + is_loud, 0 if is_loud else quiet + 1
        if quiet >= margin and loud >= _blocks(SHORTEST):
            return np.concatenate(kept) if len(kept) <= _blocks(LONGEST) + 2 * margin else None
        if quiet >= margin or not loud:
            loud = 0
            while len(kept) > margin:
                kept.popleft()
    raise TagstreamError(
        f"No word was heard in {PATIENCE:.0f} s: the microphone may be muted or the room loud. "
        "Check it with `tagstream listen`. The takes so far are kept."
    )


def _blocks(seconds: float) -> int:
    return round(seconds / BLOCK_SECONDS)


def _save(home: Path, samples: np.ndarray, rate: int) -> None:
    wav = io.BytesIO()
    soundfile.write(wav, samples.clip(-1, 1), rate, "PCM_16", format="WAV")
    home.mkdir(parents=True, exist_ok=True)
    free = (path for number in count(1) if not (path := home / f"{number}.wav").exists())
    write_atomically(next(free), wav.getvalue())
