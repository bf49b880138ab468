"""Text from files, and the small cuts that every reader makes in it."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import chardet

from afterwit.exchange.readers import limits
from afterwit.model.errors import BadInput
from afterwit.text.sentences import first_sentence

TITLE_CHARACTERS = 200

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# Named so that they are not taken for Windows-1252. A short text cannot tell them apart.
_REFUSED_ENCODINGS = ["cp1250", "cp1251", "cp932", "cp949", "gb18030"]
_SAMPLE_BYTES = 16 * limits.MEGABYTE
_NOT_TEXT = "it is not UTF-8, UTF-16 or Windows-1252 text throughout. Save it as UTF-8."
_SLOT = re.compile(r"\$?\{+[^{}]*\}+|<+[^<>]*>+|\[+[^\[\]]*\]+|%\w+%|\$[A-Z_]+\b|__\w+__")
_FIELD = r"title|name|summary|description|subject|problem|issue|symptom|question|error|topic"
_ASKS_FOR_TITLE = re.compile(rf"(?:{_FIELD})\b|\bdescribe\b")
# What a template has around the slot, or in place of its brackets.
_AROUND_SLOT = re.compile(
    r"\b(?:post ?mortem|incident|outage|rca|report|runbook|lesson|learned|adr|bug|title|short|your"
    r"|insert|the|of|goes|here|x{2,}|n{3,}|0{3,}|yyyy|mm|dd)\b"
)


def lines_of(path: Path) -> Iterator[str]:
    """The lines of a text file, each ending in a plain newline, without a byte-order mark."""
    with path.open(encoding=encoding_of(path)) as file:
        try:
            while line := file.readline(limits.WHOLE_FILE_BYTES):
                yield line.removeprefix("\ufeff")
        except UnicodeError as error:
            raise BadInput(_NOT_TEXT) from error


def text_of(path: Path) -> str:
    return tidy("".join(lines_of(path)))


def tidy(text: str) -> str:
    """Without the differences that cannot be seen: split accents, no-break spaces, line ends."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if text.isascii():
        return text
    whole = text.encode(errors="replace").decode()  # JSON and YAML can spell half a character
    return unicodedata.normalize("NFC", whole).replace("\xa0", " ")


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        encoding = chardet.detect(
            file.read(min(_SAMPLE_BYTES, path.stat().st_size)),
            max_bytes=_SAMPLE_BYTES,
            include_encodings=["ascii", *_ENCODINGS, *_REFUSED_ENCODINGS],
            compat_names=False,
        )["encoding"]
    if encoding in _REFUSED_ENCODINGS:
        raise BadInput(_NOT_TEXT)
    # The library calls a log that is thick with colour codes binary, and names nothing.
    return encoding if encoding in _ENCODINGS else "utf-8"


def plain_words(text: str) -> str:
    """Lower-case words without accents or punctuation, by which names are compared."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f'’]", "", decomposed)))


def shorten(text: str, limit: int) -> str:
    """Cut at a word, and show that something is missing."""
    if len(text) <= limit:
        return text
    kept = text[: limit - 1]
    return (kept.rpartition(" ")[0] or kept).rstrip() + "…"


def is_unfilled(title: str) -> bool:
    """True of "{TITLE}" and "Postmortem: <incident name>", and not of "/users/{name} is 404"."""
    title = title[:TITLE_CHARACTERS]
    slots, rest = _SLOT.findall(title), plain_words(_SLOT.sub(" ", title))
    # "[ERROR]" is what a program prints.
    is_asked = any(_ASKS_FOR_TITLE.search(plain_words(s)) for s in slots if s != "[ERROR]")
    return (is_asked or "title" in rest.split()) and not _AROUND_SLOT.sub("", rest).strip()


def title_from(text: str) -> str:
    return shorten(first_sentence(text.strip().partition("\n")[0]), TITLE_CHARACTERS)
