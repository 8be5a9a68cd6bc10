"""A first program: text arrives in pieces, and each name comes out once it is certain."""

import tagstream

stream = tagstream.load("en-names").stream()
for piece in ["The keynote is by Jen", "sen Huang, and the closing talk ", "is by Amara Okafor."]:
    print(f"fed {piece!r}")
    for label in stream.feed(piece):
        print(f"    {label.text} ({label.start} to {label.end}, {label.confidence:.0%} sure)")
print("closed")
for label in stream.close():
    print(f"    {label.text} ({label.start} to {label.end}, {label.confidence:.0%} sure)")
