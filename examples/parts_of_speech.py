"""Tag parts of speech as words arrive, and show how long each tag waited."""

import tagstream

TEXT = "The old clock doesn't strike at night, so we sleep well."

stream = tagstream.load("en-pos").stream()
for word in TEXT.split():
    final = stream.feed(word + " ")
    print(f"{word:8}", *(f"{label.text}/{label.tag}" for label in final))
print(f"{'(end)':8}", *(f"{label.text}/{label.tag}" for label in stream.close()))
