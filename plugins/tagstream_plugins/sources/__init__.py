"""Sources: files, pipes and the microphone to chunks."""

from tagstream import hookimpl
from tagstream.plugins.hooks import Register


@hookimpl
def register_sources(register: Register) -> None:
    register("text", f"{__name__}.text:TextSource", "text files and pipes")
    register("audio", f"{__name__}.audio:AudioSource", "audio files and raw PCM")


@hookimpl
def register_commands(register: Register) -> None:
    register("listen", f"{__name__}.listen:Listen", "recognise speech from the microphone")
