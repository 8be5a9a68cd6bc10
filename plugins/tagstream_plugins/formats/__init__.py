"""Formats: labels to output."""

from tagstream import hookimpl
from tagstream.plugins.hooks import Register


@hookimpl
def register_formats(register: Register) -> None:
    for name, home, summary in [
        ("jsonl", "jsonl:JsonLines", "one JSON object a label"),
        ("terminal", "terminal:Terminal", "colour, with what is pending dimmed"),
        ("words", "plain:Words", "words with spaces between, one line out for each line in"),
        ("tagged", "plain:Tagged", "the same as word/TAG"),
        ("tags", "plain:Tags", "the same with the tags alone"),
        ("text", "plain:Words", "speech as plain text, one line an utterance"),
        ("conllu", "conllu:Conllu", "CoNLL-U"),
        ("srt", "subtitles:SubRip", "speech as SubRip subtitles"),
        ("vtt", "subtitles:WebVtt", "speech as WebVTT subtitles"),
    ]:
        register(name, f"{__name__}.{home}", summary)
