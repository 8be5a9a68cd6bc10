"""Training on 300 sentences, from scratch or a shipped model: `python -m benchmarks.starting`.

No shipped model has seen CoNLL-2003, and none has its tag MISC.
"""

import random
from pathlib import Path

import tagstream
from benchmarks.harness import data_folder, table
from benchmarks.text_peers import cell
from tagstream_plugins.tasks.tagging.corpus import read_examples


def compare(data: Path, split: str = "test") -> None:
    train, test, web = (
        read_examples(sorted(data.glob(f"text/*/en/{files}*")), "names")
        for files in ("conll2003/train", f"conll2003/{split}", f"uner-ewt/*{split}")
    )
    train = random.Random(0).sample(train, 300)
    both, misc = ([each.only(tags) for each in train] for tags in ({"PERSON", "MISC"}, {"MISC"}))
    models = {
        "PERSON and MISC, `--start none`": tagstream.train("names", both, start="none"),
        "PERSON and MISC, by default": tagstream.train("names", both),
        "MISC alone, `--start en-names`": tagstream.train("names", misc, start="en-names"),
        "`en-names` as shipped": tagstream.load("en-names"),
    }
    rows = []
    for name, model in models.items():
        news, other = (tagstream.evaluate(model, gold)["tags"] for gold in (test, web))
        figures = news.get("MISC"), news["PERSON"], other["PERSON"]
        rows.append([name, *(cell(each) if each else "" for each in figures)])
    table("F1 (spurious / missed)", ["Trained on", "MISC", "PERSON", "PERSON in UNER EWT"], rows)


if __name__ == "__main__":
    compare(data_folder())
