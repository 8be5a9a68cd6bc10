"""What redaction leaks, and what else it removes, fed in chunks of about four characters."""

import argparse
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import mean

import phonenumbers

from benchmarks.harness import table
from benchmarks.redaction_measures import (
    CORPORA,
    Removed,
    joined,
    passages,
    presidio,
    removed_by_tagstream,
    rows,
    tally,
    words_held,
)
from benchmarks.text_peers import Example, corpus
from tagstream_plugins.redaction.finding.evaluation import Tally
from tagstream_plugins.redaction.finding.options import KINDS

OUTSIDE = ("e3-jsi", "gretel-finance", "privy", "scrubber-ood", "spy", "asadani-forms")
TRAINED_ON = ("gretel-en", "capid", "presidio-synth", "pii-anon")
# No phone number's cue word among them.
FRAMES = ("{}", "Thanks, {} is fine.", "Maybe {} would do for now", "The list had {} on it.")
_TITLE = re.compile(r"(?:Mrs?|Ms|Mx|Miss|Dr|Prof)\.? ")
Remove = Callable[[str], Removed]


def leaks(found: Tally) -> str:
    return f"{found.leaked:.1%} ({found.leaks.total():,} of {found.spans.total():,})"


def excess(found: Tally) -> str:
    return f"{found.removed / found.words:.2%} ({found.removed:,})"


def untitled(example: Example) -> Example:
    """Some corpora count "Mr." as part of a name. Redaction leaves it, on purpose."""
    titles = (_TITLE.match(example.text, start, end) for start, end, _ in example.spans)
    spans = zip(titles, example.spans, strict=True)
    return example._replace(spans=[(x.end() if x else a, b, tag) for x, (a, b, tag) in spans])


def private(data: Path, names: tuple[str, ...], split: str, remove: Remove, english: bool) -> None:
    tests = {x: rows(next(data.glob(f"pii/*/{x}")), split, english) for x in names}
    remove = cache(remove)
    found = {name: tally(test, remove) for name, test in tests.items()}
    aside = {name: tally(map(untitled, test), remove) for name, test in tests.items()}
    cells = [[x, leaks(found[x]), leaks(aside[x]), excess(found[x])] for x in names]
    means = [f"{mean(each.leaked for each in way.values()):.1%}" for way in (found, aside)]
    title = "Outside corpora, English rows" if english else "Corpora trained on"
    header = ["", "Leaked", "Titles aside", "Other words removed"]
    table(title, header, [*cells, ["mean", *means, ""]])
    spans = sum((each.spans for each in found.values()), Counter())
    left = sum((each.leaks for each in found.values()), Counter())
    cells = [
        [x, f"{left[x] / spans[x]:.1%} ({left[x]:,} of {spans[x]:,})"] for x in KINDS if spans[x]
    ]
    table(f"{title}, by kind", ["", "Leaked"], cells)


def names(data: Path, split: str, remove: Remove) -> None:
    tests = {name: passages(data, name, split) for name in CORPORA}
    for path in sorted(data.glob(f"text/entities/*/*/{split}.jsonl.gz")):
        people = [example.only({"PERSON"}) for example in rows(path.parent, split)]
        tests[f"{path.parts[-3]}, {path.parts[-2].removesuffix('-benchmark-only')}"] = joined(
            people
        )
    tests["zh, uner-gsdsimp"] = joined(corpus(data, "zh/uner-gsdsimp", split, "names"))
    cells = []
    for name, test in tests.items():
        if name.startswith("zh"):  # it has no spaces, so each character counts as a word
            found = tally(map(_spaced_out, test), partial(_spaced, remove))
        else:
            found = tally(test, remove)
        cells.append([name, leaks(found), excess(found)])
    table("Names", ["", "Leaked", "Other words removed"], cells)


def _spaced_out(example: Example) -> Example:
    spans = [(2 * start, 2 * end - 1, tag) for start, end, tag in example.spans]
    return example._replace(text=" ".join(example.text), spans=spans)


def _spaced(remove: Remove, text: str) -> Removed:
    return [(2 * start, 2 * end - 1) for start, end in remove(text[::2])]


def clean(data: Path, split: str, remove: Remove) -> None:
    folders = sorted(path.parent for path in data.glob(f"pii/clean/*/{split}.jsonl.gz"))
    cells = [[folder.name, excess(tally(rows(folder, split), remove))] for folder in folders]
    table("Text with nothing private", ["", "Words removed"], cells)


def phones(remove: Remove) -> None:
    """libphonenumber's example of each type of number in each region, in national form."""
    examples = []
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        for kind in sorted(phonenumbers.supported_types_for_region(region)):
            example = phonenumbers.example_number_for_type(region, kind)
            number = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.NATIONAL)
            if sum(map(str.isdigit, number)) >= 7:
                for frame in FRAMES:
                    span = frame.index("{"), frame.index("{") + len(number), "PHONE"
                    examples.append(Example(frame.format(number), [span], region))
    table("Phone numbers with no cue word", ["Leaked"], [[leaks(tally(examples, remove))]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", nargs="?", type=Path, default=Path(__file__).parents[2] / "shared/data"
    )
    parser.add_argument("--dev", action="store_true", help="the dev splits, to choose settings on")
    parser.add_argument("--threshold", type=float)
    parser.add_argument(
        "--presidio", action="store_true", help="measure it instead, on whole texts"
    )
    given = parser.parse_args()
    options = {} if given.threshold is None else {"threshold": given.threshold}
    remove = presidio() if given.presidio else partial(removed_by_tagstream, **options)
    data, split = given.data, "dev" if given.dev else "test"
    if not given.dev:
        private(data, OUTSIDE, split, remove, english=True)
        phones(remove)
    private(data, TRAINED_ON, split, remove, english=False)
    clean(data, split, remove)
    names(data, split, remove)
    if not given.presidio:
        held = [[x, f"{words_held(passages(data, x, split), **options):.2f}"] for x in CORPORA]
        table("Text held back", ["", "Words, on average"], held)


if __name__ == "__main__":
    main()
