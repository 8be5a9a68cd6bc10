"""Redaction's speed on one core: beside Presidio on prose, and on its worst inputs."""

import random
from collections.abc import Sequence
from typing import Any

import tagstream
from benchmarks.harness import data_folder, seconds, table
from benchmarks.redaction_measures import llm_chunks, passages, presidio

# It is quickest with few things to look for, so it gets only these.
ENTITIES = ["PERSON", "EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD"]
PAGE = 20_000  # characters
UNITS = ["a.", "a@", "(", "\\", "%2", "&amp;", "-", " ", "a", "Jo Li, ", "one ", "研究", '{"a":1}']


def pages() -> dict[str, str]:
    chance = random.Random(0)

    def figures(layout: str) -> str:
        return "".join(str(chance.randrange(10)) if c == "#" else c for c in (layout * PAGE)[:PAGE])

    layouts = ["# ", "#,", "#### ", "###-###-####\n", "#.#.#.# "]
    made = {repr(x): figures(x) for x in layouts}
    return made | {repr(unit): (unit * PAGE)[:PAGE] for unit in UNITS}


def each_second(work: Any, inputs: Sequence[Sequence[str]], count: int, repeats: int) -> float:
    return count / seconds(lambda: [list(work(chunks)) for chunks in inputs], repeats, False)


def main() -> None:
    texts = [example.text for example in passages(data_folder(), "UNER EWT", "test")]
    words, peer = len(" ".join(texts).split()), presidio(ENTITIES)
    peer(texts[0]), list(tagstream.redact(texts[0]))
    whole, chunked = [[text] for text in texts], list(map(llm_chunks, texts))
    theirs = each_second(lambda chunks: map(peer, chunks), whole, words, 2)
    rates = {
        "Whole text": each_second(tagstream.redact, whole, words, 5),
        "In chunks": each_second(tagstream.redact, chunked, words, 5),
        "Presidio, whole text": theirs,
    }
    rows = [[name, f"{rate:,.0f}", f"{rate / theirs:.1f}×"] for name, rate in rates.items()]
    table("UNER EWT test", ["", "Words a second", "Against Presidio"], rows)

    def speeds(page: str) -> list[float]:
        fours = [page[at : at + 4] for at in range(0, len(page), 4)]
        return [each_second(tagstream.redact, [chunks], PAGE, 3) for chunks in ([page], fours)]

    prose = speeds("".join(texts)[:PAGE])
    rows = [
        [name, *(f"{usual / rate:.1f}" for usual, rate in zip(prose, speeds(page), strict=True))]
        for name, page in pages().items()
    ]
    table("Times slower than prose, by character", ["A page of", "Whole", "In chunks"], rows)


if __name__ == "__main__":
    main()
