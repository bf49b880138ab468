"""Says in words why a record was found."""

import re
from collections.abc import Collection

from afterwit.model.nodes import Failure, Lesson
from afterwit.model.past_fixes import is_its_failure, past_fix
from afterwit.search.matches import Match
from afterwit.search.passages import without_boilerplate
from afterwit.search.reading import Query
from afterwit.text.errors import plain_text
from afterwit.text.words import matching_words

_SNIPPET_CHARACTERS = 200
_READ_CHARACTERS = 3000
_NAMED_WORDS = 5
# Cosines below it are what unrelated texts reach.
_ALIKE = 0.25
_BY_CUE = 0.05
_MARKS = re.compile(r"(?m)^ *(?:> ?|#+ |```.*)+|(?<!\S)\*\*(?=\w)|(?<=[\w:.])\*\*(?![\w/])")
_VIEWS = {"error": "its error", "cause": "its cause", "rule": "its rule", "title": "its title"}


def reasons_for(query: Query, match: Match, matched_words: Collection[str]) -> tuple[str, ...]:
    signals, document = match.signals, match.document
    is_same = signals.get("same_error") or signals.get("same_cause")
    reasons = ["same error"] if is_same and not signals.get("bare_cause") else []
    if match.stored.kind == "lesson":
        if is_its_failure(match.stored.record, query.text):
            reasons.append("the same test fails with the same error")
        if same := (query.codes & document.codes) | (query.classes & document.classes):
            reasons.append(f"both name {', '.join(sorted(same))}")
        if signals["other_code"]:
            reasons.append(f"but its code is {', '.join(sorted(document.codes))}")
        if signals["other_language"]:
            reasons.append(f"but its trace is from {document.language}")
        if match.situation == "log" and query.signature.is_cause and not is_same:
            reasons.append("but its error reads differently")
        if query.folded in document.folded_cues or signals.get("meaning_cue_gain", 0) > _BY_CUE:
            reasons.append("like one of its cues")
    if matched_words:
        reasons.append(f"shares words: {', '.join(list(matched_words)[:_NAMED_WORDS])}")
    cosines = {name: signals.get(f"meaning_{view}", 0) for view, name in _VIEWS.items()}
    closest = max(cosines, key=cosines.__getitem__)
    if cosines[closest] >= _ALIKE:
        reasons.append(f"close in meaning to {closest}")
    elif "meaning_whole" in signals and (signals["meaning_whole"] >= _ALIKE or not reasons):
        reasons.append(
            "close in meaning" if signals["meaning_whole"] >= _ALIKE else "loosely related"
        )
    return (*reasons, *match.nudges)


def words_to_mark(record: Lesson | Failure, terms: Collection[str]) -> tuple[str, ...]:
    text = "\n".join([record.title, record.component, *_parts(record)])
    return tuple(matching_words(text, terms)[:40])


def snippet_of(record: Lesson | Failure, marked: Collection[str] = ()) -> str:
    """A lesson's rule; of a failure, the line with the most of the marked words."""
    if isinstance(record, Lesson) and record.rule:
        return _shortened(_MARKS.sub("", record.rule[:_READ_CHARACTERS]))
    if isinstance(record, Lesson) and past_fix(record):
        return _shortened(f"Past fix for: {record.check and record.check.expected_error}")
    lines = [line for part in _parts(record) for line in plain_text(part).split("\n")]
    lines = [line for line in lines if line.strip() not in ("", record.title)]
    best = max(lines, key=lambda line: sum(word in line for word in marked), default="")
    first = min((best.find(word) for word in marked if word in best), default=0)
    if first > _SNIPPET_CHARACTERS - 40:
        best = "…" + best[first - 40 :].partition(" ")[2]
    return _shortened(best)


def _parts(record: Lesson | Failure) -> list[str]:
    parts = [record.error, record.description]
    if isinstance(record, Lesson):
        parts = [record.rule, record.cause, record.prevention, record.verification, *parts]
    return [without_boilerplate(part[:_READ_CHARACTERS]) for part in parts]


def _shortened(text: str) -> str:
    line = " ".join(text[:_READ_CHARACTERS].split())
    return line if len(line) <= _SNIPPET_CHARACTERS else line[: _SNIPPET_CHARACTERS - 1] + "…"
