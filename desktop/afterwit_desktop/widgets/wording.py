"""Counts and times as people say them."""

import time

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


def sentence_case(word: str) -> str:
    """A stored value such as schema_migration, as a label."""
    return word.replace("_", " ").capitalize()


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"
