"""Parses a JSON request into its type, with errors that name the field."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from afterwit.model.errors import BadInput

_PATH = re.compile(r" - at `(?:key` in `)?\$\.?(.*)`$")
_NAMED_FIELD = re.compile(r"(?:missing required|unknown) field `(.*?)`")
_JSON_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_DEEPEST = 8


def parse_request[T](request: object, request_type: type[T]) -> T:
    """A null counts as a field left out, as many clients send it."""
    if isinstance(request, request_type):
        return request
    if not isinstance(request, Mapping):
        raise BadInput("The request must be one JSON object. Correct it and retry.")
    try:
        return msgspec.convert(_cleaned(request, _DEEPEST), request_type)
    except msgspec.ValidationError as error:
        located, named = _PATH.search(str(error)), _NAMED_FIELD.search(str(error))
        field = ".".join(match[1] for match in (located, named) if match and match[1])
        field = field.removesuffix("[...]")
        problem = _in_json_terms(_PATH.sub("", str(error)))
        raise BadInput(f"{field}: {problem}. Correct it and retry.", field=field) from error


def _in_json_terms(problem: str) -> str:
    if "missing required field" in problem:
        return "it is missing"
    return re.sub(r"\b(?:str|int|float|bool)\b(?=[ `])", lambda m: _JSON_TYPES[m[0]], problem)


def _cleaned(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can spell a lone surrogate
    if isinstance(value, Mapping) and depth:
        items = ((key, item) for key, item in value.items() if item is not None)
        return {_cleaned(key, 0): _cleaned(item, depth - 1) for key, item in items}
    if isinstance(value, list) and depth:
        return [_cleaned(item, depth - 1) for item in value]
    return value
