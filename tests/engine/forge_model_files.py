"""Changes the saved models' arrays and configs, mends the checksum, then loads and runs them.

Prints how many ran and how many were refused. Give a number of rounds to go on for longer.
"""

import json
import random
import resource
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import safetensors.numpy
import soundfile

import tagstream
from tagstream.pipeline import modelfile

SAVED = Path(__file__).parent / "saved"
CASES = json.loads((SAVED / "expected.json").read_text("utf-8"))
ODD = [0, -1, 1, 2, 7, 10**6, -(10**9), 2**31 - 1, 1e30, float("inf"), float("nan")]


def input_for(name):
    given = CASES[name]["input"]
    return soundfile.read(SAVED / given["file"])[0] if isinstance(given, dict) else given


def forge_array(array, chance):
    with np.errstate(all="ignore"):
        spoilt = array.copy()
        if array.size:
            spoilt.flat[chance.randrange(array.size)] = np.array(chance.choice(ODD)).astype(
                array.dtype
            )
        shaped = [array[:-1], array[:0], array.ravel(), array.T, array.astype("f"), array[::-1]]
    return np.ascontiguousarray(chance.choice([spoilt] * 6 + shaped))


def forge_json(value, chance):
    if not isinstance(value, dict | list) or not value or chance.random() < 0.1:
        return chance.choice([*ODD[:-2], None, "", "gru", True, [], {}])
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = forge_json(value[key], chance)
    return value


def unpack(name):
    arrays = safetensors.numpy.load_file(SAVED / f"{name}.safetensors")
    del arrays["checksum"]
    return json.loads(arrays.pop("manifest").tobytes()), arrays


def graft(manifest, arrays, chance):
    """End with the last parts of another model, and perhaps take its task."""
    other, theirs = unpack(chance.choice(sorted(CASES)))
    kept, first = chance.randrange(len(manifest["parts"])), chance.randrange(len(other["parts"]))
    manifest["parts"][kept:] = other["parts"][first:]
    manifest["task"] = chance.choice([manifest, other])["task"]
    arrays = {name: array for name, array in arrays.items() if int(name[0]) < kept}
    moved = {name: array for name, array in theirs.items() if int(name[0]) >= first}
    return arrays | {f"{int(name[0]) - first + kept}{name[1:]}": moved[name] for name in moved}


def forge(name, chance):
    manifest, arrays = unpack(name)
    if chance.random() < 0.2:
        arrays = graft(manifest, arrays, chance)
    elif arrays and chance.random() < 0.5:
        name = chance.choice(sorted(arrays))
        arrays[name] = forge_array(arrays[name], chance)
    elif chance.random() < 0.2:
        chance.shuffle(manifest["parts"])
    else:
        manifest["parts"] = forge_json(manifest["parts"], chance)
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    arrays["checksum"] = np.array([modelfile._checksum(arrays)], np.uint32)
    return safetensors.numpy.save(arrays)


def main(rounds):
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    warnings.simplefilter("ignore")
    ran = 0
    with tempfile.NamedTemporaryFile() as file:
        for seed in range(rounds):
            chance = random.Random(seed)
            name = chance.choice(sorted(CASES))
            print(seed, name, flush=True)
            Path(file.name).write_bytes(forge(name, chance))
            try:
                stream = tagstream.load(file.name).stream()
                list(stream.feed(input_for(name)) + stream.pending() + stream.close())
                ran += 1
            except tagstream.TagstreamError:
                pass
    print(ran, rounds - ran)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
