"""JSON Lines of plain lessons, and JSON arrays such as `gh issue list --json` prints."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from afterwit.exchange.findings import Findings, Omission, ReadOptions
from afterwit.exchange.readers import limits
from afterwit.exchange.readers.columns import column_name
from afterwit.exchange.readers.jira import rich_text
from afterwit.exchange.readers.rows import Row, read_rows
from afterwit.exchange.readers.text import lines_of, tidy
from afterwit.model.errors import BadInput

_BETWEEN_VALUES = re.compile(r"[\s,]*")
# Where an object stands for one piece of text: a label, a comment, a repository.
_TEXT_KEYS = ("body", "name", "title", "text", "value", "login")
_DECODER = json.JSONDecoder(strict=False)

type _Value = tuple[int, object] | Omission


def read_json(path: Path, options: ReadOptions) -> Findings:
    limits.refuse_larger(path, limits.STREAMED_BYTES, "JSON Lines")
    lines = ((number, line) for number, line in enumerate(lines_of(path), 1) if line.strip())
    first = next(lines, (1, ""))
    start = first[1].strip()
    if start.startswith("[") or start == "{" or path.suffix.lower() == ".json":
        limits.refuse_larger(path, limits.WHOLE_FILE_BYTES, "a JSON document")
        values = _document("".join(lines_of(path)))
    else:
        values = _json_lines(chain([first], lines))
    yield from read_rows(_rows(values), "json", options)


def _json_lines(lines: Iterable[tuple[int, str]]) -> Iterator[_Value]:
    for number, line in lines:
        if len(line) > limits.ROW_CHARACTERS:
            yield Omission(f"it is longer than {limits.ROW_CHARACTERS:,} characters.", number)
            continue
        try:
            yield number, _DECODER.decode(line.strip().removesuffix(","))
        except json.JSONDecodeError as error:
            yield Omission(f"it is not valid JSON: {error.msg} at column {error.colno}.", number)
        except RecursionError:
            yield Omission(str(limits.too_deep()), number)
        except ValueError:
            yield Omission("it holds a number that is too long.", number)


def _document(text: str) -> Iterator[_Value]:
    """The values of an array, or values one after another, each with the line it starts on."""
    position = len(text) - len(text.lstrip().removeprefix("["))
    in_array = text[:position].endswith("[")
    line, counted = 1, 0
    while (position := _skip(text, position)) < len(text):
        if in_array and text[position] in "][":  # paged output is several arrays in a row
            position += 1
            continue
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
        except RecursionError as error:
            raise limits.too_deep() from error
        except ValueError as error:
            yield Omission(f"it is not valid JSON from here on: {error}.", line)
            return
        yield from ((line, item) for item in ([value] if in_array else _listed_in(value)))
    if in_array and not text.rstrip().endswith("]"):
        yield Omission("the array is not closed, so the file may be cut short.", line)


def _skip(text: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position


def _listed_in(value: object) -> list[object]:
    """The records inside a wrapper such as {"issues": [...]}, else the value itself."""
    if isinstance(value, dict) and not value.keys() & {"title", "summary", "rule"}:
        for inner in value.values():
            if isinstance(inner, list) and inner and isinstance(inner[0], dict):
                return inner
    return [value]


def _rows(values: Iterator[_Value]) -> Iterator[Row | Omission]:
    spellings: dict[str, str] = {}
    for value in values:
        if isinstance(value, Omission):
            yield value
            continue
        line, record = value
        if not isinstance(record, dict):
            yield Omission("it is not a JSON object with named fields.", line)
            continue
        if isinstance(record.get("fields"), dict):  # Jira's REST API
            record = record | record.pop("fields")
        if "number" in record:  # GitHub's `id` is opaque; people know the number
            record.pop("id", None)
        if isinstance(cues := record.get("cues"), list):  # a cell holds one cue on each line
            record["cues"] = [" ".join(c.split()) if isinstance(c, str) else c for c in cues]
        if isinstance(guards := record.get("guards"), list | dict):  # and guards as JSON
            record["guards"] = json.dumps(guards)
        try:
            cells = {
                spellings.setdefault(column_name(key), tidy(key)): _text(field).strip()
                for key, field in record.items()
            }
        except BadInput as refusal:
            yield Omission(str(refusal), line)
        else:
            yield Row(line, cells)


def _text(value: object, depth: int = 0) -> str:
    if depth > limits.NESTING:
        raise limits.too_deep()
    if isinstance(value, dict) and value.get("type") == "doc":
        value = rich_text(value)
    if isinstance(value, dict):
        known = [value[key] for key in _TEXT_KEYS if key in value]
        value = known[:1] or [inner for inner in value.values() if isinstance(inner, dict | list)]
    if isinstance(value, list):
        return "\n".join(filter(None, (_text(item, depth + 1) for item in value)))
    return "" if value is None else tidy(str(value))
