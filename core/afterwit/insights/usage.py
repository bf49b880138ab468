"""What people and agents asked for, and what it did for them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from afterwit.insights.graph import Graph
from afterwit.insights.report import Finding, last_seen, ranked, times
from afterwit.model.curation import Feedback, Report
from afterwit.model.nodes import SEEN_BY_A_HOOK
from afterwit.store.journal import Lookup
from afterwit.store.store import Store
from afterwit.text.errors import error_lines, without_particulars
from afterwit.text.phrases import counted
from afterwit.text.words import terms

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
            detail=f"asked {times(len(asked))}, {last_seen(asked[-1].at, now, len(asked))}",
            query=asked[-1].text,
        )
        for asked in sorted(misses.values(), key=lambda asked: -asked[-1].at)
    ]
    return ranked(findings)


def helped(
    store: Store, graph: Graph, lookups: Sequence[Lookup], since: float
) -> tuple[Finding, ...]:
    """By someone's word. That a command passed after a lesson was shown says nothing."""
    reported = _reports(store, _HELPFUL, since)
    reported.update(lesson for lesson, *_ in store.database.query(_CONFIRMED, (since,)))
    recalls = Counter(id_ for lookup in lookups if lookup.kind == "recall" for id_ in lookup.found)
    findings = []
    for lesson, count in sorted(reported.items(), key=lambda item: (-recalls[item[0]], item)):
        if lesson in graph.row_of:
            counts = ((reported, "good report"), (recalls, "recall"))
            detail = ", ".join(
                counted(tally[lesson], noun) for tally, noun in counts if tally[lesson]
            )
            title = graph.titles[graph.row_of[lesson]]
            findings.append(Finding(title=title, value=count, detail=detail, ids=(lesson,)))
    return ranked(findings)


def caught(store: Store, graph: Graph) -> tuple[Finding, ...]:
    """The places in code at which each lesson's guards have spoken, on this machine."""
    counts = store.journal.catches()
    reports = store.all(Report, "body ->> 'claim' = 'wrong_finding'")
    counts += Counter((report.record.lesson, "reported") for report in reports)
    return ranked(
        [
            Finding(
                title=graph.titles[graph.row_of[lesson]],
                value=counts[lesson, "caught"],
                detail=f"{counted(counts[lesson, 'caught'], 'place')} caught"
                + "".join(
                    f", {counts[lesson, kind]:,} {kind}"
                    for kind in ("waived", "reported")
                    if counts[lesson, kind]
                ),
                ids=(lesson,),
            )
            for lesson in sorted({lesson for lesson, _ in counts})
            if lesson in graph.row_of
        ]
    )


def reported_returns(store: Store, since: float) -> Counter[str]:
    """How often each lesson was said not to have prevented its failure."""
    return _reports(store, _RETURNED, since)


def _reports(store: Store, outcomes: Mapping[str, tuple[str, ...]], since: float) -> Counter[str]:
    """By lesson. Two reports on one recall or repair are one."""
    reports = {
        (stored.record.target_id, lesson)
        for stored in store.all(Feedback, "created_at >= ?", since)
        if stored.record.outcome in outcomes.get(stored.record.target_type, ())
        and stored.record.evidence_code not in SEEN_BY_A_HOOK
        for lesson in stored.record.lessons
    }
    return Counter(lesson for _, lesson in reports)


def _headline(text: str) -> str:
    """The line of a pasted log that says most."""
    lines = error_lines(text, limit=1) if "\n" in text else []
    return " ".join((lines[0] if lines else text).split())[:200]
