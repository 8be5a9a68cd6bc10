"""What a stream's options make of a model's decoder and labeller."""

from functools import lru_cache
from typing import Any

from tagstream.errors import TagstreamError
from tagstream.pipeline.part import Part
from tagstream_plugins.tasks.speech.commands.compiling import Mode, compile_grammar
from tagstream_plugins.tasks.speech.commands.phrases import read_phrases
from tagstream_plugins.tasks.speech.commands.waking import TAG, WakeGate
from tagstream_plugins.tasks.speech.lexicon import Lexicon, show

Lines = tuple[str, ...]


def listening(parts: tuple[Part, ...], options: Any) -> tuple[Part, ...]:
    own: Any = parts[-1].config
    phrases, within = options.phrases, options.within
    if phrases is not None and options.grammar is not None:
        raise TagstreamError("Give phrases or a grammar, not both. A grammar can hold phrases too.")
    if phrases is None and options.grammar is None and getattr(own, "phrases", None):
        phrases, within = own.phrases, own.within if within is None else within
    lines = phrases if options.grammar is None else options.grammar
    if lines is None and within:
        raise TagstreamError("within goes with phrases or a grammar.")
    if lines is None and options.wake is None:
        if options.pronunciations:
            raise TagstreamError(
                "pronunciations go with phrases, a grammar or wake words. To add words to "
                "dictation, give them and some text to `tagstream train speech`."
            )
        return parts

    def compiled(lines: Lines, mode: Mode, templates: bool = False) -> tuple[Part, Part]:
        *made, guesses = _compiled(*parts[-2:], lines, mode, templates, options.pronunciations)
        if options.show_guesses:
            show(guesses)
        return made[0], made[1]

    pair = parts[-2], parts[-1]
    if lines is not None:
        mode: Mode = "within" if within else "sentence" if phrases is None else "sentences"
        pair = compiled(lines, mode, phrases is None)
    if options.wake is None:
        return (*parts[:-2], *pair)
    return (*parts[:-2], WakeGate(compiled(options.wake, "wake"), pair, own.wake_weights))


@lru_cache(8)
def _compiled(
    graph: Part, labeller: Part, lines: Lines, mode: Mode, templates: bool, supplied: Lines | None
) -> tuple[Any, ...]:
    lexicon = Lexicon(graph, labeller, supplied, guessing=True)
    try:
        if templates:
            from tagstream_plugins.tasks.speech.commands.templates import read_templates

            grammar = read_templates("\n".join(lines), lexicon)
        else:
            grammar = read_phrases(lines, lexicon, TAG if mode == "wake" else None)
        return *compile_grammar(grammar, lexicon, mode), lexicon.guesses
    except RecursionError as error:
        raise TagstreamError(
            "The grammar is nested too deeply, or a sentence is too long."
        ) from error
