"""Transcribe speech and redact the words as they are recognised.

python examples/redact_speech.py [AUDIO_FILE]      the microphone if no file is given
"""

import sys

import soundfile

import tagstream


def words_in(path, model):
    with soundfile.SoundFile(path) as audio:
        stream = model.stream(rate=audio.samplerate)
        for block in audio.blocks(audio.samplerate // 10, dtype="float32"):
            yield from stream.feed(block)
        yield from stream.close()


model = tagstream.load("en-speech")
words = words_in(sys.argv[1], model) if sys.argv[1:] else tagstream.listen(model)
for piece in tagstream.redact(word.text + " " for word in words):
    print(piece, end="", flush=True)
print()
