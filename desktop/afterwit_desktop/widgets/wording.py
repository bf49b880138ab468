"""Counts, times and text as people read them."""

import re
import time
from datetime import datetime

_PART_START = re.compile(r"(?<![A-Za-z])|(?<=[a-z])[A-Z]|[A-Z][a-z]|[^\x00-\x7f]")
_UNITS = (
    ("year", 31_536_000),
    ("month", 2_592_000),
    ("day", 86_400),
    ("hour", 3_600),
    ("minute", 60),
)


def plural(count: int, noun: str, several: str = "") -> str:
    return f"{count:,} {noun if count == 1 else several or noun + 's'}"


def ago(moment: float) -> str:
    """A time in seconds since the epoch; empty for 0, which means unknown."""
    if not moment:
        return ""
    seconds = time.time() - moment
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{plural(int(seconds // length), unit)} ago"
    return "just now"


def day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%d %b %Y}".lstrip("0") if moment else "no date"


def sentence_case(word: str) -> str:
    """A stored value such as schema_migration, as a label."""
    return word.replace("_", " ").capitalize()


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int = 200) -> str:
    return shortened(" ".join(text[: limit * 4].split()), limit)


def marked_spans(text: str, words: tuple[str, ...]) -> list[tuple[int, int]]:
    """Where the words start a word or a part of an identifier. Neighbours join into one span."""
    lowered = text.replace("İ", "i").lower()  # the one letter that lower() makes longer
    found = []
    for word in filter(None, map(str.lower, words)):
        start = lowered.find(word)
        while start >= 0:
            if _PART_START.match(text, start):
                found.append((start, start + len(word)))
            start = lowered.find(word, start + 1)
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if spans and text[spans[-1][1] : start] in ("", " ", ".", "_", "-"):
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans
