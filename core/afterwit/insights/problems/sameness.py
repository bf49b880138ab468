"""When two failures have one cause. Pure, and no rule looks at any third failure.

Failures with one key are the same. Others are compared only if they have a mark in common.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import chain, pairwise
from typing import Literal

from msgspec import Struct

from afterwit.model.nodes import Failure
from afterwit.search.passages import without_boilerplate
from afterwit.text.causes import causes
from afterwit.text.line_kinds import Kind, is_bare, kind_of, telling_words
from afterwit.text.log_scan import Report
from afterwit.text.log_text import TIME, frames, language, message_lines
from afterwit.text.long_logs import condensed
from afterwit.text.posts import is_post, is_prose
from afterwit.text.templates import normal_form, particulars, template, without_particulars
from afterwit.text.words import terms

# The mean of the cosines of two whole reports and of their titles. Below it, most pairs on two
# public trackers were about one subject, and not about one fault.
_SAME_MEANING = 0.78
_SAME_MEANING_GIVEN_CAUSE = 0.6
LEAST_LIKENESS = _SAME_MEANING_GIVEN_CAUSE

_ERROR_CHARACTERS = 30_000
_DESCRIPTION_CHARACTERS = 6_000
_LINE_CHARACTERS = 300
# A message that says this much without one of its words does not hang on that word.
_WORDS_BESIDE_A_NAME = 5
_MOST_TERMS = 16
# Three parts, since two may be a duration and four an address.
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+\.\d+(?!\.?\d)")
_DATE = re.compile(rf"{TIME}|\b\d{{4}}-\d\d-\d\d\b")
_WORD = re.compile(r"\w[\w.#/-]*\w|\w")
_IDENTIFIER = re.compile(r"[A-Za-z]_[A-Za-z]|[a-z][A-Z]")
_NAME = re.compile(r"[\d_.#/]|[a-z][A-Z]")
_TYPE = re.compile(r"'(\w+)' object\b")
# What a message is about: before its only colon, or before "is not".
_SUBJECT = re.compile(r"^[a-z][\w-]*(?=: [\w ]+$)|(?<=: )\w+(?= (?:is|does) not \w+$)")
_PLAIN_WORD = re.compile(r"(?<![\w'’=-])[A-Za-z][a-z]{2,}(?![\w'’:(-])")


class Mark(IntEnum):
    """What it takes for two that share one. It is the remainder of the mark's number by four."""

    WORDS = 0
    """Of a title: they must also mean the same."""
    CAUSE = 1
    """A log with this cause takes in the reports that quote it."""
    MESSAGE = 2
    """A message but for one word, which may be a name: nothing more."""


class Reading(Struct, frozen=True, array_like=True, gc=False):
    key: str
    form: Literal["output", "report", "document"]
    cause: str
    """What every occurrence of its error says; empty if it names none."""
    title: str
    """Empty for output, whose title only repeats its error."""


def reading_of(failure: Failure) -> Reading:
    title = " ".join(failure.title[:_LINE_CHARACTERS].split())
    error = condensed(failure.error, _ERROR_CHARACTERS)
    if found := causes(error):
        cause = _cause(found[0], title, error)
        return Reading(_digest("cause", cause), "output", cause, "")
    # A tracker has no column for the error: people paste it into the description.
    told = without_boilerplate(condensed(failure.description, _DESCRIPTION_CHARACTERS)).strip()
    if failure.read_as:  # incidents share such titles as "Outage", and quote many an error
        return Reading(_digest("document", title, error, told), "document", "", title)
    found = causes(told) if told else ()
    cause = _cause(found[0], title, told) if found and found[0].kind > Kind.OUTCOME else ""
    if cause and not _is_own_title(title, told) and _is_only_output(told, found[0]):
        return Reading(_digest("cause", cause), "output", cause, "")
    # Titles that name different versions are about different work, such as two upgrades.
    said = [normal_form(title), *_VERSION.findall(title), cause]
    if error or telling_words(title) < 2:  # "Crash" is the title of many faults
        said.append(normal_form(error or told))
    return Reading(_digest("report", *said), "report", cause, title)


def marks_of(reading: Reading) -> set[int]:
    marks = {_mark(Mark.CAUSE, reading.cause)} if reading.cause else set()
    if reading.form == "output":
        return marks | {_mark(Mark.MESSAGE, text) for text in _but_for_a_word(reading.cause)}
    said = terms(reading.title)[:_MOST_TERMS]
    return marks | {_mark(Mark.WORDS, text) for text in (*said, *map(" ".join, pairwise(said)))}


def mean_the_same(one: Reading, other: Reading, likeness: float) -> bool:
    """Titles of a series are nearest of all in meaning, and differ in just the name that counts."""
    has_same_cause = bool(one.cause) and one.cause == other.cause
    if likeness < (_SAME_MEANING_GIVEN_CAUSE if has_same_cause else _SAME_MEANING):
        return False
    # With one error, it takes more than a number to tell two titles apart.
    name = _IDENTIFIER if has_same_cause else _NAME
    ours, theirs = _names(one.title, name), _names(other.title, name)
    if _lacks(other.title, ours) and _lacks(one.title, theirs):
        return False
    return has_same_cause or not (one.cause and other.cause) or bool(ours & theirs)


def _cause(report: Report, title: str, log: str) -> str:
    """Names are left out, unless the message says too little without them."""
    lines = [line[:_LINE_CHARACTERS] for line in report.identity]
    said = [*map(template, lines), *_TYPE.findall(lines[0])]
    if all(map(is_bare, lines)):
        said += [test] if (test := _test_of(report, title)) else _telling_names(lines)
        if not (test or any(map(particulars, lines))):
            said.append(_place_of(log, title if telling_words(lines[0]) < 2 else ""))
    return "\n".join(said)


def _place_of(log: str, otherwise: str) -> str:
    """Where it was thrown. Python lists that frame last, and other languages first."""
    stack = frames(log) or [otherwise]
    return normal_form(stack[-1 if language(log) == "python" else 0])


def _test_of(report: Report, title: str) -> str:
    """A failure from a test report has the test's name before its error, in its title."""
    name, _, headline = title.partition(": ")
    first = " ".join(report.lines[0].split())
    is_titled = headline and " " not in name and first.startswith(headline.removesuffix("…"))
    test = report.test or (name if is_titled else "")
    return re.split(r"[.:/]", test.partition("[")[0])[-1]


def _telling_names(lines: Sequence[str]) -> list[str]:
    """Without the folders, which differ between machines."""
    names = (re.split(r"[/\\]", each)[-1] for line in lines for each in particulars(line))
    return [re.sub(r"0x\w+|\d+", "9", name) for name in names]


def _is_own_title(title: str, log: str) -> bool:
    """Whether it is more than "Build failed", or a line copied from the log."""
    is_generic = len(terms(without_particulars(title))) < 3 and not _IDENTIFIER.search(title)
    return not is_generic and title.removesuffix("…") not in " ".join(log.split())


def _is_only_output(text: str, cause: Report) -> bool:
    """As opposed to a person's report, which may quote an error that many faults give."""
    opening = " ".join(message_lines("\n".join(text.split("\n")[: cause.start]))[:3])
    return not (is_post(text) or (len(opening.split()) > 3 and is_prose(opening)))


def _but_for_a_word(cause: str) -> Iterator[str]:
    """Nothing marks some names as names, as in "Object of type date is not JSON serializable"."""
    is_long = telling_words(cause) > _WORDS_BESIDE_A_NAME
    for word in chain(_SUBJECT.finditer(cause), _PLAIN_WORD.finditer(cause) if is_long else ()):
        if kind_of(word[0]) is Kind.ROUTINE:
            yield f"{cause[: word.start()]}\0{cause[word.end() :]}"


def _names(title: str, name: re.Pattern[str]) -> set[str]:
    return {word.casefold() for word in _WORD.findall(_DATE.sub("", title)) if name.search(word)}


def _lacks(title: str, names: set[str]) -> bool:
    return any(name not in title.casefold() for name in names)


def _digest(*parts: str) -> str:
    return hashlib.sha256("\x1f".join(parts).encode(errors="replace")).hexdigest()[:20]


def _mark(kind: Mark, text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest()
    return int.from_bytes(digest) * 4 + kind
