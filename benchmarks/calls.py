"""Names and numbers that `en-speech-large --redact` leaks from synthetic telephone calls.

Piper's voices read made-up lines, which then pass through 8 kHz mu-law. A value leaks if any word
that was recognised in its place is left, whether or not it was recognised correctly.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from faker import Faker

import tagstream
from benchmarks.dictation import by_telephone
from benchmarks.harness import table
from benchmarks.voices import RATE, say
from tagstream_plugins.tasks.speech.evaluation import Clip
from tagstream_plugins.tasks.speech.spoken import DIGITS, spoken_words

LINES = {
    "dev": """
        hello this is {name} calling about my order
        you can reach me on {phone} after lunch
        could you put me through to {name} please
        the card number is {card}
        it should be under {name} I think
        my social is {id} if you need it
        {name} said that the refund was on its way
        sure it's {phone}
    """,
    "test": """
        good morning my name is {name} and I have a question
        please call me back at {phone} when you can
        I spoke to {name} yesterday about the bill
        I'd like to pay with {card} today
        the booking was made by my sister {name}
        the account number is {id} thank you
        yes hi {name} here is the parcel late
        try {phone} that's my mobile
        am I speaking with {name}
        okay so that was {id} is that right
    """,
}
VOICES = ("piper:john", "piper:ljspeech")
ROUNDS = 6
_GROUPS = {"phone": (3, 3, 4), "card": (4, 4, 4, 4), "id": (3, 2, 4)}


def lines(split: str, rounds: int) -> Iterator[tuple[str, str, str, str]]:
    """The words before a value, its kind, the value, and the words after it."""
    chance, people = random.Random(split), Faker(["en_US", "en_GB", "en_IN"])
    people.seed_instance(split)
    for line in LINES[split].strip().splitlines() * rounds:
        before, kind, after = line.replace("}", "{").split("{")
        if kind == "name":
            yield before, "Names", f"{people.first_name()} {people.last_name()}", after
            continue
        digits = (chance.choice(["zero", "oh"]), *DIGITS[1:])
        groups = (" ".join(chance.choices(digits, k=size)) for size in _GROUPS[kind])
        yield before, "Numbers", ", ".join(groups), after


def count(before: str, value: str, after: str, words: list, masks: list) -> Counter[str]:
    said = [spoken_words(text) for text in (before, value, after)]
    first, last = len(said[0]), len(said[0]) + len(said[1])
    matcher = SequenceMatcher(None, [*said[0], *said[1], *said[2]], [w.text for w in words], False)
    private: set[int] = set()
    for change, start, end, at, until in matcher.get_opcodes():
        if change == "equal":
            private |= {at + i - start for i in range(max(start, first), min(end, last))}
        elif start < last and end > first:
            private |= {*range(at, until)}
    left = {i for i, w in enumerate(words) if not any(m.start <= w.start < m.end for m in masks)}
    others = {*range(len(words))} - private
    return Counter(values=1, leaks=bool(private & left), words=len(others), lost=len(others - left))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="not used")
    parser.add_argument("--split", choices=LINES, default="test")
    split = parser.parse_args().split
    model = tagstream.load("en-speech-large")
    masking, counts = model.using(redact=True).pipeline[-1], {}
    for number, (before, kind, value, after) in enumerate(lines(split, ROUNDS)):
        voice = VOICES[(number + number // 10) % len(VOICES)]
        clip = by_telephone(Clip(say(before + value + after, voice), RATE, ""))
        words = list(model.tag(clip.samples, rate=clip.rate))
        ended = tagstream.Steps(np.empty((0, 2)), None, len(clip.samples) / clip.rate, flush=True)
        masks = [label for label in masking.start().push(words, ended) if label.tag != "word"]
        counts[kind] = counts.get(kind, Counter()) + count(before, value, after, words, masks)
    counts["All"] = sum(counts.values(), Counter())
    rows = [
        [
            kind,
            f"{c['leaks'] / c['values']:.1%} ({c['leaks']}/{c['values']})",
            f"{c['lost']}/{c['words']}",
        ]
        for kind, c in counts.items()
    ]
    table("Redaction of calls", ["", "Leaked", "Other words removed"], rows)


if __name__ == "__main__":
    main()
