"""Registers by name, so that PyTorch is imported only when the model is used."""

from tagstream.plugins.hooks import Register, hookimpl


@hookimpl
def register_parts(register: Register) -> None:
    register("wav2vec2", f"{__name__}.scorer:Wav2Vec2Scorer", "scorer: letters, from raw audio")


@hookimpl
def register_models(register: Register) -> None:
    register("en-wav2vec2", f"{__name__}.model:dictation", "English dictation: slower, more exact")
