"""Turns a stream's options into the parts that carry them out."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from tagstream.errors import TagstreamError, unknown
from tagstream.pipeline.part import Part
from tagstream.plugins.registry import registry
from tagstream_plugins.redaction.finding.lists import MOST_STEPS, Phrases, keys_of_phrases
from tagstream_plugins.redaction.finding.merging import ALWAYS, KNOWN, NEVER, Merger
from tagstream_plugins.redaction.finding.options import KINDS, PiiOptions, split_names
from tagstream_plugins.redaction.finding.parts import FindingLabeller
from tagstream_plugins.redaction.finding.recognisers import Pattern, Recogniser
from tagstream_plugins.redaction.finding.taggers import Tagger

_TAG = re.compile(r"[^\W\d_][\w-]*")
_NAME_PART = re.compile(r"[^\W\d_]{2,}")


def adapted(parts: tuple[Part, ...], options: PiiOptions) -> tuple[Part, ...]:
    *front, labeller = parts
    if not isinstance(labeller, FindingLabeller):
        raise TagstreamError("A pii model must end with the labeller 'pii-findings'.")
    tokenizer, lists = parts[0], {}
    recognisers = [*map(_pattern, filter(str.strip, options.patterns or ()))]
    recognisers += map(_recogniser, split_names(options.recognisers))
    models = [options.models] if isinstance(options.models, str) else options.models
    taggers = [Tagger(model, options.threshold, labeller.everyday) for model in models]
    own = [getattr(each, "tag", "") for each in recognisers] + [t for x in taggers for t in x.tags]
    wanted = _wanted(options.kinds, own, options.always or ())
    for rank, lines in {ALWAYS: options.always, NEVER: options.never}.items():
        if lines:
            lists[rank] = _listed(tokenizer, lines)

    known = [
        pair for pair in _tagged(options.known or ()) if pair[1] in wanted or pair[1] not in KINDS
    ]
    names = [word for text, tag in known if tag == "PERSON" for word in _NAME_PART.findall(text)]
    # A name's single words go to the labeller, which knows "Will" from "will".
    phrases = [
        (t, tag) for t, tag in known if tag != "PERSON" or not (t.isalpha() and t[0] < "\u0e00")
    ]
    if phrases:
        keys = keys_of_phrases(tokenizer, [text for text, _ in phrases])
        pairs = zip(keys, (tag for _, tag in phrases), strict=True)
        lists[KNOWN] = Phrases(pair for pair in pairs if len(pair[0]) <= MOST_STEPS)
    merger = (
        [Merger(lists, recognisers, taggers, wanted)] if lists or recognisers or taggers else []
    )
    return (*front, labeller.but(wanted, tuple(names)), *merger)


def _wanted(kinds: Any, own: list[str], always: Iterable[str]) -> tuple[str, ...]:
    """The user's own tags are always found, so naming them is no mistake."""
    named = KINDS if kinds is None else [kind.upper() for kind in split_names(kinds)]
    for kind in named:
        if kind not in KINDS and kind not in map(str.upper, own + [x[1] for x in _tagged(always)]):
            raise unknown("kind", kind, KINDS)
    return tuple(named)


def _tagged(lines: Iterable[str]) -> list[tuple[str, str]]:
    """A phrase is a person's name, unless a tab and a tag follow it."""
    pairs = (line.rpartition("\t") for line in lines if line.strip())
    return [
        (text, _tag(tag)) if text.strip() and tag else (text + tag, "PERSON")
        for text, _, tag in pairs
    ]


def _tag(tag: str) -> str:
    if not _TAG.fullmatch(tag := tag.strip()):
        raise TagstreamError(f"A tag is one word that begins with a letter, unlike {tag!r}.")
    return tag


@lru_cache(maxsize=8)
def _listed(tokenizer: Part, lines: tuple[str, ...]) -> Phrases:
    pairs = _tagged(lines)
    keys = keys_of_phrases(tokenizer, [text for text, _ in pairs])
    return Phrases(zip(keys, (tag for _, tag in pairs), strict=True))


@lru_cache(maxsize=256)
def _pattern(line: str) -> Recogniser:
    tag, *pattern = re.split(r"\t| +", line.lstrip(), maxsplit=1)
    if not any(pattern):
        raise TagstreamError(f"A pattern is a tag and then a regular expression, unlike {line!r}.")
    return Pattern(_tag(tag), pattern[0])


def _recogniser(name: str) -> Recogniser:
    found = registry().find("recognisers", name)
    return found() if isinstance(found, type) else found
