"""A recogniser of one's own: ISO 6346 container numbers, which end in a check digit.

A package offers the same hook through the `tagstream` entry point.
"""

import tagstream
from tagstream_plugins.redaction.finding.recognisers import Pattern

# Letters count from 10, skipping the multiples of 11.
LETTERS = dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", (n for n in range(10, 39) if n % 11), strict=True))


def is_valid(number):
    values = [LETTERS.get(character) or int(character) for character in number]
    return sum(value << place for place, value in enumerate(values[:10])) % 11 % 10 == values[10]


class Containers:
    @tagstream.hookimpl
    def register_recognisers(self, register):
        recogniser = Pattern("CONTAINER", r"\b[A-Z]{3}[UJZ]\d{7}\b", check=is_valid)
        register("containers", recogniser, "freight container numbers")


tagstream.register(Containers)
chunks = ["Load CSQU30", "54383, but not CSQU3054384."]
print("".join(tagstream.redact(chunks, recognisers=["containers"], kinds=["CONTAINER"])))
