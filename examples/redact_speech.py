"""Transcribe speech and redact the words as they are recognised.

python examples/redact_speech.py [AUDIO_FILE]      the microphone if no file is given
"""

import sys

import tagstream
from tagstream_plugins.sources.audio import open_audio


def words_in(path, model):
    audio = open_audio(path)
    stream = model.stream(**audio.options)
    for block in audio.chunks:
        yield from stream.feed(block)
    yield from stream.close()


model = tagstream.load("en-speech")
words = words_in(sys.argv[1], model) if sys.argv[1:] else tagstream.listen(model)
for piece in tagstream.redact(word.text + " " for word in words):
    print(piece, end="", flush=True)
print()
