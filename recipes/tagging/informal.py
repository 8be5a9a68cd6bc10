"""Edits that make tidy text more like what people type, and put names where people put them."""

import random
import re
from collections.abc import Callable, Mapping

from recipes.tagging.recipe import replace_at
from recipes.tagging.word_classes import looks_like_a_person
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.preprocessing import with_spans

_HANDLE = re.compile(r"(?<!\w)@ ?(\w+)")
_WORD = re.compile(r"\b[a-z]{3,}\b")
_SOMEONE = re.compile(r"\b(?:he|she|him|his)\b", re.IGNORECASE)
_SOMETHING = re.compile(r"\b(?:it|they|them)\b(?!['’])", re.IGNORECASE)
_OPENING = re.compile(r"^(?:hi|hey|hello|yes|yeah|no|ok|okay|well|oh|wow|lol|thanks|sorry)\b", re.I)
_CLOSING = re.compile(r"(?<=\w)(?=[.!?]+(?: |$)|$)")

# Han, kana, Hangul, Thai, Devanagari, Arabic, Hebrew and emoji
_SCRIPTS = [
    *[(0x4E00, 0x9FA0)] * 3, (0x3041, 0x3094), (0xAC00, 0xD7A0), (0xE01, 0xE2F), (0x905, 0x93A),
    (0x627, 0x64B), (0x5D0, 0x5EB), (0x1F600, 0x1F650),
]  # fmt: skip
_MARKUP = """`{}` **{}** *{}* _{}_ "{}" '{}' ({}) [{}] [{}](https://example.com) <b>{}</b>
    <td>{}</td> __{}__ ~~{}~~ <{}> {{{}}} «{}» “{}” name="{}" "name":"{}", user={}
    |{}|""".split()  # noqa: SIM905


def relabel_handles(example: Example, classes: Mapping[str, int], judged: bool) -> Example:
    """A handle is a name if it spells one. If the corpus has `judged` them, it must agree."""
    text = example.text
    spans = [(a + (text[a] == "#"), b, tag) for a, b, tag in example.spans if text[a:b] != "#"]
    for handle in _HANDLE.finditer(text):
        within = [span for span in spans if span[0] < handle.end() and span[1] > handle.start()]
        spans = [span for span in spans if span not in within]
        allowed = not judged or any(tag == "PERSON" for *_, tag in within)
        if allowed and spells_a_name(handle[0], classes):
            spans.append((*handle.span(1), "PERSON"))
    return with_spans(example, text, sorted(spans))


def spells_a_name(handle: str, classes: Mapping[str, int]) -> bool:
    letters = re.sub("^[^a-z]+|[^a-z]+$", "", handle.lower())
    sizes = range(len(letters), 2, -1)
    for parts in ([letters[:size] for size in sizes], [letters[-size:] for size in sizes]):
        word = next((part for part in parts if part in classes), "")
        if len(word) >= 4 and looks_like_a_person(classes[word]):
            return True
    return False


def mistype(example: Example, chance: random.Random) -> Example:
    """Most strange words, and many capitals, are no names."""
    for _ in range(1 + len(example.text) // 150):
        if word := _pick(_WORD, example, chance):
            old, at = word[0], chance.randrange(1, len(word[0]))
            slips = [
                old[:at] + old[at + 1 :],
                old[:at] + old[at] * chance.randint(1, 4) + old[at:],
                old[: at - 1] + old[at] + old[at - 1] + old[at + 1 :],
                old[:at] + chance.choice("aeiouyrstz") + old[at + 1 :],
            ]
            other = chance.choice(_WORD.findall(example.text))
            code = chance.choice([old + other.title(), f"{old}_{other}", f"{old}.{other}()"])
            new = chance.choice([*slips, code, old.title(), old.title(), old.upper()])
            example = replace_at(example, *word.span(), new)
    return example


def mark_up(example: Example, chance: random.Random) -> Example:
    """With a span or a word in Markdown, HTML or JSON, as a language model or a log writes it."""
    word = _pick(_WORD, example, chance)
    choices = [*example.spans, *([(*word.span(), "")] if word else [])]
    if not choices:
        return example
    start, end, tag = chosen = chance.choice(choices)
    before, after = chance.choice(_MARKUP).format("\0").split("\0")
    rest = with_spans(example, example.text, [span for span in example.spans if span != chosen])
    return replace_at(rest, start, end, example.text[start:end], tag, before, after)


def in_another_script(example: Example, chance: random.Random) -> Example:
    """Made-up foreign words, in place of one of its own or alone. They are not for it to judge."""
    script, gap = chance.choice(_SCRIPTS), chance.choice(["", " ", "，"])
    words = gap.join(
        "".join(chr(chance.randrange(*script)) for _ in range(chance.randint(1, 7)))
        for _ in range(chance.randint(1, 8))
    )
    word = _pick(_WORD, example, chance) if chance.random() < 0.5 else None
    return replace_at(example, *word.span(), words) if word else with_spans(example, words, [])


def mention(
    example: Example,
    chance: random.Random,
    person: Callable[[], str],
    thing: Callable[[], str] | None,
) -> Example | None:
    """With a name in place of a pronoun, or as a form of address. None if it has no such place."""
    if found := _pick(_SOMEONE, example, chance):
        after = "'s" if found[0].lower() == "his" else ""
        return replace_at(example, *found.span(), person(), "PERSON", after=after)
    if thing and chance.random() < 0.5:
        found = _pick(_SOMETHING, example, chance)
        return found and replace_at(example, *found.span(), thing())
    addressed = re.search(r"(?i)\b(you|u|your|thanks|good|great|nice)\b", example.text)
    if found := addressed and _pick(chance.choice([_OPENING, _CLOSING]), example, chance):
        before = chance.choice([" ", " ", ", "])
        return replace_at(example, found.end(), found.end(), person(), "PERSON", before)
    return None


def _pick(pattern: re.Pattern, example: Example, chance: random.Random) -> re.Match | None:
    free = [
        found
        for found in pattern.finditer(example.text)
        if not any(start <= found.end() and found.start() <= end for start, end, _ in example.spans)
    ]
    return chance.choice(free) if free else None
