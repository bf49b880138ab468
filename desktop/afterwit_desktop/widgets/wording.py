"""Counts, times and text as people read them."""

import re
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


def marked_spans(text: str, words: tuple[str, ...]) -> list[tuple[int, int]]:
    """Where the words are in the text, as whole words or as parts of an identifier."""
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    if not longest_first:
        return []
    start = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z])|(?=[^\x00-\x7f]))"
    pattern = start + "(?i:" + "|".join(map(re.escape, longest_first)) + ")"
    return [match.span() for match in re.finditer(pattern, text)]
