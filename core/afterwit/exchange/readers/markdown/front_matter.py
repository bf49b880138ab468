"""The YAML or TOML header of a document."""

import re
import tomllib
from collections.abc import Mapping

import yaml

from afterwit.exchange.readers.text import plain_words, tidy

_HEADER = re.compile(
    r"\s{0,20}(---|\+\+\+)[ \t]*\n(.{0,20000}?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.S
)
_SIMPLE_FIELD = re.compile(r"^([\w -]{1,40}):[ \t]+(.+)$", re.MULTILINE)


class FrontMatter:
    """Fields by their plain lower-case names. Every value is a list of texts."""

    def __init__(self, fields: Mapping[object, object]) -> None:
        self._fields = {plain_words(str(key)): _texts(value) for key, value in fields.items()}

    def values(self, *names: str) -> list[str]:
        """The values of the first of these fields that has any."""
        return next((self._fields[name] for name in names if self._fields.get(name)), [])

    def text(self, *names: str) -> str:
        return "\n".join(self.values(*names))

    def items(self) -> list[tuple[str, str]]:
        return [(name, "\n".join(values)) for name, values in self._fields.items() if values]


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    """The header's fields, and the text with the header blanked so that lines keep their number."""
    match = _HEADER.match(text)
    fields = _parse(match[1], match[2]) if match else None
    if not match or not isinstance(fields, dict):
        return FrontMatter({}), text
    return FrontMatter(fields), "\n" * match[0].count("\n") + text[match.end() :]


def _parse(fence: str, header: str) -> object:
    try:
        if fence == "+++":
            return tomllib.loads(header)
        # This loader builds only texts, lists and mappings, so "no" and "1.10" stay as written.
        return yaml.load(header, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        # People write "title: Error: disk full", which is not YAML.
        return {key: value.strip("\"'[] ") for key, value in _SIMPLE_FIELD.findall(header)}


def _texts(value: object) -> list[str]:
    # Nested values are not followed: aliases can make them exponentially large.
    items = value[:200] if isinstance(value, list) else [value]
    texts = (str(item).strip() for item in items if not isinstance(item, list | dict))
    return [tidy(text) for text in texts if text]
