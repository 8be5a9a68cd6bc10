"""Training on 300 sentences, from scratch or a shipped model: `python -m benchmarks.starting`.

No shipped model has seen CoNLL-2003, and none has its tag MISC.
"""

import random
from pathlib import Path

import tagstream
from benchmarks.harness import data_folder, table
from benchmarks.text_peers import cell, judge
from tagstream_plugins.tasks.tagging.corpus import Example, read_examples


def read(data: Path, files: str) -> list[Example]:
    return read_examples(sorted(data.glob(f"text/*/en/{files}*")), "names")


def models(data: Path) -> dict[str, tagstream.Model]:
    train = random.Random(0).sample(read(data, "conll2003/train"), 300)
    both, misc = ([each.only(tags) for each in train] for tags in ({"PERSON", "MISC"}, {"MISC"}))
    return {
        "PERSON and MISC, `--start none`": tagstream.train("names", both, start="none"),
        "PERSON and MISC, by default": tagstream.train("names", both),
        "MISC alone, `--start en-names`": tagstream.train("names", misc, start="en-names"),
        "`en-names` as shipped": tagstream.load("en-names"),
    }


def f1(model: tagstream.Model, examples: list[Example], tag: str) -> str:
    labelled = model.tag_many([example.text for example in examples], jobs=1)
    found = [[(x.start, x.end, tag) for x in labels if x.tag == tag] for labels in labelled]
    return cell(judge([example.only({tag}) for example in examples], found)) if any(found) else ""


def compare(data: Path, trained: dict[str, tagstream.Model], split: str = "test") -> None:
    news, web = read(data, f"conll2003/{split}"), read(data, f"uner-ewt/*{split}")
    rows = [
        [name, f1(model, news, "MISC"), f1(model, news, "PERSON"), f1(model, web, "PERSON")]
        for name, model in trained.items()
    ]
    table("F1 (spurious / missed)", ["Trained on", "MISC", "PERSON", "PERSON in UNER EWT"], rows)


if __name__ == "__main__":
    compare(data_folder(), models(data_folder()))
