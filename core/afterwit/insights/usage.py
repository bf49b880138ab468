"""What people and agents asked for, and what it did for them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from afterwit.insights.graph import Graph
from afterwit.insights.report import Finding, counted, last_seen, ranked, times
from afterwit.model.curation import Feedback
from afterwit.search.errors import error_lines, without_particulars
from afterwit.search.words import terms
from afterwit.store.journal import Lookup
from afterwit.store.store import Store

_HELPFUL = {
    "recall": ("applied", "prevented_recurrence"),
    "repair": ("applied", "partially_applied", "verified_effective"),
}
# Read from the evidence, which teammates share and an undo removes. One a day for each person.
_CONFIRMED = """
SELECT DISTINCT support.source, outcome.author, CAST(outcome.created_at / 86400 AS INTEGER)
FROM records AS outcome
CROSS JOIN edges AS support ON support.target = outcome.id AND support.type = 'SUPPORTED_BY'
WHERE outcome.kind = 'outcome' AND outcome.title = 'Reported: confirmed' AND outcome.created_at >= ?
"""
_RETURNED = {"recall": ("failed_to_prevent",), "repair": ("recurrence_observed",)}
# A lesson's own check runs are left out: they show that it is true, not that it was of use.
_INFORMED_PASSES = """
SELECT informed.target FROM edges AS informed
JOIN records AS attempt ON attempt.id = informed.source
JOIN records AS outcome ON outcome.id = attempt.body ->> 'outcome'
WHERE informed.type = 'INFORMED_BY' AND attempt.created_at >= ?
AND outcome.body ->> 'exit_code' = 0 AND coalesce(attempt.body ->> 'step', '') = ''
"""


def unanswered(lookups: Sequence[Lookup], now: float) -> tuple[Finding, ...]:
    """Questions with the same words are one, and leave the list once they find something."""
    misses: dict[frozenset[str], list[Lookup]] = defaultdict(list)
    for lookup in lookups:
        headline = _headline(lookup.text)
        words = frozenset(terms(without_particulars(headline)) or [headline])
        if lookup.found:
            misses.pop(words, None)
        elif headline:
            misses[words].append(lookup)
    findings = [
        Finding(
            title=_headline(asked[-1].text),
            value=len(asked),
            detail=f"asked {times(len(asked))}, {last_seen(now - asked[-1].at)}",
            query=asked[-1].text,
        )
        for asked in sorted(misses.values(), key=lambda asked: -asked[-1].at)
    ]
    return ranked(findings)


def helped(
    store: Store, graph: Graph, lookups: Sequence[Lookup], since: float
) -> tuple[Finding, ...]:
    reported = _reports(store, _HELPFUL, since)
    reported.update(lesson for lesson, *_ in store.database.query(_CONFIRMED, (since,)))
    passes = Counter(lesson for (lesson,) in store.database.query(_INFORMED_PASSES, (since,)))
    recalls = Counter(id_ for lookup in lookups if lookup.kind == "recall" for id_ in lookup.found)
    findings = []
    for lesson, count in sorted(
        (reported + passes).items(), key=lambda item: (-recalls[item[0]], item)
    ):
        if lesson in graph.row_of:
            counts = ((reported, "good report"), (passes, "passing run"), (recalls, "recall"))
            detail = ", ".join(
                counted(tally[lesson], noun) for tally, noun in counts if tally[lesson]
            )
            title = graph.titles[graph.row_of[lesson]]
            findings.append(Finding(title=title, value=count, detail=detail, ids=(lesson,)))
    return ranked(findings)


def reported_returns(store: Store, since: float) -> Counter[str]:
    """How often each lesson was said not to have prevented its failure."""
    return _reports(store, _RETURNED, since)


def _reports(store: Store, outcomes: Mapping[str, tuple[str, ...]], since: float) -> Counter[str]:
    """By lesson. Two reports on one recall or repair are one."""
    reports = {
        (stored.record.target_id, lesson)
        for stored in store.all(Feedback, "created_at >= ?", since)
        if stored.record.outcome in outcomes.get(stored.record.target_type, ())
        for lesson in stored.record.lessons
    }
    return Counter(lesson for _, lesson in reports)


def _headline(text: str) -> str:
    """The line of a pasted log that says most."""
    lines = error_lines(text, limit=1) if "\n" in text else []
    return " ".join((lines[0] if lines else text).split())[:200]
