"""How grave one failure is, by what its own report says. Pure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit.insights.problems.sameness import Reading
from afterwit.model.nodes import Failure
from afterwit.text.line_kinds import Kind, kind_of
from afterwit.text.sentences import sentence_spans

# Design choices, in units of one occurrence.
COST_OF_MINUTE = 0.1
_COST_OF_INCIDENT = 5
_COST_OF_CHORE = 0.25
_SHARE_IN_DOUBT = 0.5
_PRIORITIES = (
    (3, re.compile(r"(?i)\b(?:blocker|highest|urgent|emergency|(?:p|s|sev)[ -]?0)\b")),
    (2, re.compile(r"(?i)\b(?:critical|high|(?:p|s|sev)[ -]?1)\b|^1$")),
)
_NO_FAULT = re.compile(r"(?i)invalid|not[ _]?a[ _]?(?:bug|problem)|(?:as|by) (?:design|intend)")
# Faults are told in countless ways, and work is asked for in few. Tags or a component may lead.
_ASKS_FOR_WORK = re.compile(
    r"(?i)(?:^|[\]:.] ?| - )(?:add|allow|backport|bump|change|clean ?up|convert|create|deprecate"
    r"|disable|document|drop|enable|expose|implement|improve|introduce|make|migrate|move|optimi[sz]e"
    r"|port|provide|refactor|release|remove|rename|replace|support|switch|update|upgrade|use) "
)
# People's words for harm, which programs seldom print: "Upgrade crashes the app".
_HARM = re.compile(
    r"(?i)\b(?:crash|hangs?\b|hanging|freez|leak|breaks\b|deadlock|regression|wrong|incorrect"
    r"|stuck|flaky|intermittent|not working|(?:NPE|OOM)\b)"
)

# An account says what it cost in its opening. Further down are the steps of the repair.
_OPENING_CHARACTERS = 1_000
_BLOCK_START = re.compile(r"\n\s*[\n*#|-]")
_OUTAGE = re.compile(
    r"(?i)\b(?:outages?|downtime|down|unavailable|offline|degraded|disrupt\w+|lasted|duration)\b"
)
# It tells of another outage, or of how long this one went unseen.
_ASIDE = re.compile(r"(?i)\b(?:previous|earlier|last (?:time|week|month|year)|ago\b|notic|detect)")
_NUMBERS = re.findall(r"\w+", "one two three four five six seven eight nine ten eleven twelve")
_MINUTES_IN = {"m": 1, "h": 60, "d": 1_440}
_LENGTH = rf"\b(?P<count>\d{{1,4}}(?:\.\d+)?|an?|{'|'.join(_NUMBERS)})[ -]?"
_LENGTH += r"(?P<unit>min(?:ute)?s?|hours?|hrs?|days?|(?<=\d)[hm])(?![a-z])"
_SPAN = re.compile(rf"(?i){_LENGTH}(?:(?:,? and |,? )?(?P<minutes>\d\d?) ?m(?:in\w*)?\b)?")
# A span that is the outage's own, and not the time before or after it.
_BEFORE_SPAN = re.compile(
    r"(?i)\b(?:for|lasted|lasting|of|duration|downtime)\W+"
    r"(?:(?:about|approx\w*|around|roughly|nearly|almost|over|some|\d+(?: to)?)\W+)?$"
)
_AFTER_SPAN = re.compile(r"(?i)(?: of)?(?: \w+)? (?:outage|downtime|disruption)\b")


class Severity(NamedTuple):
    cost: float = 1
    words: str = ""
    """Why it costs more than one."""


def severity_of(failure: Failure, reading: Reading, told: str) -> Severity:
    """`told` is the text of its document, which an imported lesson may hold."""
    if failure.read_as == "account":
        minutes = outage_minutes(f"{failure.impact}\n\n{told}") or outage_minutes(failure.title)
        words = f"{_length(minutes)} outage" if minutes else "incident report"
        return Severity(_COST_OF_INCIDENT + COST_OF_MINUTE * minutes, words)
    if _NO_FAULT.search(failure.details.get("Resolution", "")[:40]):
        return Severity(_COST_OF_CHORE)
    priority = failure.details.get("Priority", "")[:40]
    graded = (Severity(cost, priority) for cost, names in _PRIORITIES if names.search(priority))
    as_fault = next(graded, Severity())
    is_ticket = "Status" in failure.details and not failure.error
    title = reading.title
    if not is_ticket or reading.cause or kind_of(title) >= Kind.VERDICT or _HARM.search(title):
        return as_fault
    # Trackers also hold upgrades and wishes, whose priority is haste and not harm.
    if _ASKS_FOR_WORK.search(title):
        return Severity(_COST_OF_CHORE)
    return as_fault._replace(cost=as_fault.cost * _SHARE_IN_DOUBT)


def outage_minutes(text: str) -> float:
    """The first length that a sentence gives to an outage, in English. Else 0."""
    for sentence in _opening(text):
        for span in _SPAN.finditer(sentence) if _OUTAGE.search(sentence) else ():
            before, after = sentence[: span.start()], sentence[span.end() :]
            is_own = _BEFORE_SPAN.search(before) and not _ASIDE.search(sentence)
            if is_own or (_AFTER_SPAN.match(after) and not _ASIDE.search(after)):
                minutes = _count(span["count"].lower()) * _MINUTES_IN[span["unit"][0].lower()]
                return minutes + int(span["minutes"] or 0)
    return 0


def _opening(text: str) -> Iterator[str]:
    """The last sentence is read to its end, which may say what a length is of."""
    read = 0
    for block in _BLOCK_START.split(text[: 2 * _OPENING_CHARACTERS]):
        for start, end in sentence_spans(block):
            if read + start < _OPENING_CHARACTERS:
                yield " ".join(block[start:end].split())
        read += len(block) + 2


def _count(word: str) -> float:
    return float(word) if word[0].isdigit() else _NUMBERS.index(word) + 1 if word in _NUMBERS else 1


def _length(minutes: float) -> str:
    return f"{minutes:.0f} min" if minutes < 120 else f"{round(minutes / 60, 1):g} h"
