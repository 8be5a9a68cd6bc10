"""JSON of text with character spans, as doccano, Prodigy, Label Studio and spaCy export it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, NamedTuple

from tagstream_plugins.tasks.tagging.readers.example import (
    Example,
    Span,
    from_spans,
    malformed,
    offset,
)
from tagstream_plugins.tasks.tagging.readers.file import File
from tagstream_plugins.tasks.tagging.readers.offsets import CODE_POINTS, is_whole, readings

_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")
_SHAPE = 'expected {"text": "...", "spans": [{"start": 0, "end": 4, "label": "..."}]}'
_SAMPLE = 1000  # records that the text's field is found from


class Record(NamedTuple):
    """`marks` are in the tool's own form, and None if nobody has annotated it yet."""

    where: str
    fields: dict[str, Any]
    marks: list[Any] | None


def read_annotations(file: File) -> Iterator[Example]:
    records = _records(file)
    sample = list(islice(records, _SAMPLE))
    field = _text_field(sample, file)
    # The units of offsets that records have proved, and the records that fit either.
    proved: set[str] = set()
    unclear: list[tuple[str, str, dict[str, list[Span]]]] = []
    for where, fields, marks in chain(sample, records):
        if marks is not None:
            with _shaped(where):
                text = fields[field] + ""
                every = readings(text, [_span(mark) for mark in marks])
                likely = _likely(every, text, marks, where, file.offsets)
            if len(likely) > 1:
                unclear.append((where, text, likely))
                continue
            proved.update(likely if len(every) > 1 else ())
            [spans] = likely.values()
            yield from_spans(text, spans, file.task, where)
    for where, text, likely in unclear:
        if len(proved) != 1:
            raise malformed(
                where,
                "after an emoji, its offsets may count UTF-16 units or code points. "
                "Give --offsets utf-16 or --offsets code-points",
            )
        yield from_spans(text, likely[next(iter(proved))], file.task, where)


def _likely(
    every: dict[str, list[Span]], text: str, marks: list[Any], where: str, given: str | None
) -> dict[str, list[Span]]:
    """The readings of a record's offsets that nothing in it rules out."""
    if given in every:
        every = {given: every[given]}
    if any(quotes := list(map(_quote, marks))):
        wrong = {unit: _misquoted(text, spans, quotes) for unit, spans in every.items()}
        if all(wrong.values()):
            raise malformed(where, next(iter(wrong.values())))
        return next({unit: spans} for unit, spans in every.items() if not wrong[unit])
    if len(every) == 1:
        return every
    # doccano writes either. The others that quote nothing count code points.
    if all(isinstance(mark, dict) and "start" in mark for mark in marks):
        return {CODE_POINTS: every[CODE_POINTS]}
    whole = {unit: spans for unit, spans in every.items() if all(is_whole(text, s) for s in spans)}
    return whole or every


def _quote(mark: Any) -> str | None:
    return mark.get("text") if isinstance(mark, dict) else None


def _misquoted(text: str, spans: list[Span], quotes: list[str | None]) -> str:
    for (start, end, _), quote in zip(spans, quotes, strict=True):
        marked = text[start:end]
        # Label Studio writes a line break within a quotation as \n.
        if quote and quote.replace("\\n", "\n").split() != marked.replace("\\n", "\n").split():
            return f"the span {start}-{end} is {marked[:40]!r}, not {quote[:40]!r}"
    return ""


def _text_field(sample: list[Record], file: File) -> str:
    """Label Studio lets users name it, but its spans quote from it."""
    names, quoted = dict[str, None](), dict[str, None]()
    for where, fields, marks in sample:
        with _shaped(where):
            quotes = [quote.split("\\n")[0] for quote in map(_quote, marks or ()) if quote]
        texts = {name: text for name, text in fields.items() if isinstance(text, str)}
        names |= dict.fromkeys(texts)
        if quotes:
            holding = [name for name, text in texts.items() if all(q in text for q in quotes)]
            quoted = dict.fromkeys([name for name in holding if name in quoted] or holding)
    found = list(quoted or names)
    if file.text_column:
        found = [name for name in names if name == file.text_column]
    elif usual := [name for name in ("text", "data") if name in found]:
        return usual[0]
    if len(found) != 1 and names:
        listed = ", ".join(map(repr, found or names))
        raise malformed(file.name, f"the text's field is unclear. Give --text-column: {listed}")
    return found[0] if found else "text"


def _records(file: File) -> Iterator[Record]:
    annotated = False
    for where, record in _values(file):
        with _shaped(where):
            if isinstance(record, list):  # spaCy's [text, {"entities": ...}]
                record = {"text": record[0], **record[1]}
            if record.get("answer", "accept") != "accept":  # turned down in Prodigy
                continue
            marks = _marks(record, file)
            annotated = annotated or bool(marks) or any(key in record for key in _SPAN_KEYS)
            fields = record["data"] if isinstance(record.get("data"), dict) else record
        yield Record(where, fields, marks)
    if not annotated:
        raise malformed(file.name, f"no record has spans; {_SHAPE}")


def _values(file: File) -> Iterator[tuple[str, Any]]:
    """The values of JSON Lines, of one JSON array, or one object laid out over many lines."""
    start = "\n".join(file.head[:100]).lstrip()
    array = start.startswith("[") and not start[1:].lstrip().startswith('"')
    if array or start.partition("\n")[0].strip() == "{":
        whole = _parse("\n".join(line for _, line in file.lines()), file.name, 1)
        for number, record in enumerate(whole if array else [whole], 1):
            yield f"{file.name}: record {number}", record
    else:
        for number, line in file.lines():
            if line.strip():
                yield f"{file.name}:{number}", _parse(line, file.name, number)


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"{name}:{first_line + error.lineno - 1}"
        raise malformed(where, f"this is not JSON ({error.msg}, column {error.colno})") from error
    except (RecursionError, ValueError) as error:
        raise malformed(f"{name}:{first_line}", "this JSON is too deep or too large") from error


def _marks(record: dict[str, Any], file: File) -> list[Any] | None:
    wanted = file.tag_column
    if isinstance(record.get("data"), dict):  # Label Studio: one entry for each annotator
        done = [
            entry for entry in record.get("annotations") or () if not entry.get("was_cancelled")
        ]
        if not done:
            return None
        results = [item for item in done[-1]["result"] if item.get("type") == "labels"]
        return [item["value"] for item in results if wanted in (None, item.get("from_name"))]
    tokens, tag = record.get("tokens"), wanted or "pos"
    if file.task != "names" and tokens and isinstance(tokens[0], dict) and tag in tokens[0]:
        words = [token for token in tokens if record["text"][token["start"] : token["end"]].strip()]
        return [{"start": word["start"], "end": word["end"], "label": word[tag]} for word in words]
    if isinstance(record.get("spans"), dict):  # spaCy's groups, beside its entities
        groups = {"ents": record.get("ents", []), **record["spans"]}
        return [mark for name, group in groups.items() if wanted in (None, name) for mark in group]
    # Label Studio's short export has the user's own name for them.
    named = (key for key, value in record.items() if _is_from_label_studio(value))
    keys = [wanted] if wanted else chain(_SPAN_KEYS, named)
    return next((record[key] for key in keys if record.get(key)), [])


def _is_from_label_studio(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and {"start", "labels"} <= first.keys()


def _span(mark: Any) -> Span:
    if not isinstance(mark, dict):
        start, end, tag = mark[0], mark[1], mark[2]
    else:
        start = mark.get("start", mark.get("start_offset"))
        end = mark.get("end", mark.get("end_offset"))
        tag = mark["labels"][0] if "labels" in mark else mark.get("label", mark.get("tag"))
    if not isinstance(tag, str | int):
        raise TypeError
    return offset(start), offset(end), str(tag)


@contextmanager
def _shaped(where: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, LookupError, AttributeError) as error:
        raise malformed(where, _SHAPE) from error
