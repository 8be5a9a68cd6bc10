"""Teach a tagger to find products in place of people, judge it, save it and load it again."""

from pathlib import Path
from tempfile import TemporaryDirectory

import tagstream

FRAMES = ["I bought a {} today.", "My {} will not start.", "Is the {} any good?", "Send one {}."]


def examples(*products):
    """Pairs of text and (start, end, tag) spans. Real data would come from a file."""
    return [
        (frame.format(product), [(frame.index("{"), frame.index("{") + len(product), "PRODUCT")])
        for frame in FRAMES
        for product in products
    ]


train = examples("Nova Pad", "Zephyr", "Orbit Mini", "Kestrel 5", "Lumen", "Atlas Max", "Quill")
model = tagstream.train("names", train, method="hmm")  # "rnn", the default, needs PyTorch
print(tagstream.evaluate(model, examples("Falcon Mini", "Nimbus")))

with TemporaryDirectory() as folder:
    path = Path(folder) / "products.safetensors"
    model.save(path)
    for label in tagstream.load(path).tag("My Orbit Max will not charge."):
        print(label.text, label.tag, label.start, label.end)
