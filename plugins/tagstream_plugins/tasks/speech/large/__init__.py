"""en-speech-large: en-speech gives pending words and finds pauses; Parakeet has the last word."""

from tagstream import Model
from tagstream_plugins.tasks.speech.large.checkpoint import REPOSITORY
from tagstream_plugins.tasks.speech.large.stretches import TICK, Stretches
from tagstream_plugins.tokenizers.audio import AudioTokenizer

CREDIT = f"{REPOSITORY}, by NVIDIA NeMo and Suno (CC BY 4.0), with its weights rounded to 8 bits"


def dictation() -> Model:
    """The weights are fetched and loaded when its first stream starts."""
    ticks, stretches = AudioTokenizer({"frame": TICK, "hop": TICK, "preemph": 0}), Stretches()
    credits = [CREDIT, *stretches.guide.info["credits"]]
    return Model("speech", [ticks, stretches], {"credits": credits, "downloads": REPOSITORY})
