"""JSON of text with character spans, as doccano, Prodigy, Label Studio and spaCy export it."""

import json
from collections.abc import Iterator, Sequence
from operator import index
from typing import Any

from tagstream_plugins.tasks.tagging.readers.example import Example, Span, from_spans, malformed

_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")
_SHAPE = 'expected {"text": "...", "spans": [{"start": 0, "end": 4, "label": "..."}]}'


def read_annotations(lines: Sequence[str], name: str, task: str) -> Iterator[Example]:
    annotated = False
    for where, record in _records(lines, name):
        try:
            if isinstance(record, list):  # spaCy's [text, {"entities": ...}]
                record = {"text": record[0], **record[1]}
            if record.get("answer", "accept") != "accept":  # turned down in Prodigy
                continue
            text = record.get("text", record.get("data"))
            text = text["text"] if isinstance(text, dict) else text
            if not isinstance(text, str):
                raise TypeError
            annotated = annotated or any(key in record for key in _SPAN_KEYS)
            marks = _marks(record)
            spans = [_span(mark, text, where) for mark in marks or ()]
        except (TypeError, LookupError, AttributeError) as error:
            raise malformed(where, _SHAPE) from error
        if marks is not None:
            yield from_spans(text, spans, task, where)
    if not annotated:
        raise malformed(name, f"no record has spans; {_SHAPE}")


def _records(lines: Sequence[str], name: str) -> Iterator[tuple[str, Any]]:
    """The records of JSON Lines, or of one JSON array."""
    whole = "\n".join(lines)
    body = whole.lstrip()
    if body.startswith("[") and not body[1:].lstrip().startswith('"'):
        for number, record in enumerate(_parse(whole, name, 1), 1):
            yield f"{name}: record {number}", record
    else:
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield f"{name}:{number}", _parse(line, name, number)


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"{name}:{first_line + error.lineno - 1}"
        raise malformed(where, f"this is not JSON ({error.msg}, column {error.colno})") from error
    except (RecursionError, ValueError) as error:
        raise malformed(f"{name}:{first_line}", "this JSON is too deep or too large") from error


def _marks(record: dict[str, Any]) -> list[Any] | None:
    """A record's spans in its tool's own form; None if nobody has annotated it yet."""
    marks: list[Any] = next((record[key] for key in _SPAN_KEYS if record.get(key)), [])
    if isinstance(record.get("data"), dict):  # Label Studio: one entry for each annotator
        done = [entry for entry in marks if not entry.get("was_cancelled")]
        if not done:
            return None
        return [item["value"] for item in done[-1]["result"] if item.get("type") == "labels"]
    return marks


def _span(mark: Any, text: str, where: str) -> Span:
    if not isinstance(mark, dict):
        start, end, tag = mark[0], mark[1], mark[2]
    else:
        start = mark.get("start", mark.get("start_offset"))
        end = mark.get("end", mark.get("end_offset"))
        tag = mark["labels"][0] if "labels" in mark else mark.get("label", mark.get("tag"))
        quoted = mark.get("text")
        # Label Studio writes a line break within a quotation as \n.
        if (
            quoted
            and quoted.replace("\\n", "\n").split() != text[start:end].replace("\\n", "\n").split()
        ):
            raise malformed(
                where,
                f"the span {start}-{end} is {text[start:end][:40]!r}, not {quoted[:40]!r}; "
                "offsets must count code points",
            )
    if not isinstance(tag, str | int):
        raise TypeError
    return index(start), index(end), str(tag)
