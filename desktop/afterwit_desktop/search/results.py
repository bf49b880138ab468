"""Runs a query, and words its answer for the list. All but `note_search` is off the UI thread."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from afterwit.api.search import SearchAnswer, SearchFilters, SearchHit
from afterwit_desktop.pages.page import NO_MATCH, Match
from afterwit_desktop.search.query import Query
from afterwit_desktop.session import Session
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.widgets.labels import tone_of
from afterwit_desktop.widgets.rows import Row
from afterwit_desktop.widgets.wording import ago, capitalized, plural, sentence_case

if TYPE_CHECKING:
    from afterwit import Memory

DAY = 86_400
MOST_POSSIBLE = 3
_POSSIBLE = "Only a possibility. Check that it fits your case."
_FAR_OFF = "No match. It is only among the nearest."


@dataclass(frozen=True)
class Results:
    query: Query = field(default_factory=Query)
    hits: tuple[SearchHit, ...] = ()
    rows: tuple[Row, ...] = ()
    summary: str = ""
    note: str = ""
    needs_model: bool = False
    error_line: str = ""
    is_folded: bool = False
    why_empty: tuple[str, str] = ("", "")
    store_is_empty: bool = False

    @property
    def strong_ids(self) -> list[str]:
        return [hit.id for hit in self.hits if not hit.weak] if self.query.text else []

    def match_of(self, record_id: str) -> Match:
        for hit in self.hits:
            if hit.id == record_id and self.query.text:
                relevance = _relevance(hit) and f"Relevance {_relevance(hit)}"
                text = " · ".join(filter(None, (relevance, "; ".join(hit.reasons))))
                doubt = (_POSSIBLE if hit.possible else _FAR_OFF) if hit.weak else ""
                return Match(capitalized(text), _worth_marking(hit), doubt)
        return NO_MATCH


def find(memory: Memory, query: Query, limit: int, *, fold: bool) -> Results:
    filters = _filters(query)
    if query.text:
        answer = memory.search(query.text, limit=limit, filters=filters)
    else:
        answer = memory.browse(filters, limit=limit)
    hits = answer.results
    if fold:
        possible = [hit for hit in hits if hit.possible][:MOST_POSSIBLE]
        hits = (*(hit for hit in hits if not hit.weak), *possible)
    is_folded = len(hits) < len(answer.results)
    rows = tuple(_row(hit) for hit in hits)
    if hits and query.text:
        note, error_line = _note(memory, answer), next(iter(answer.error_lines), "")
        summary, needs_model = _summary(hits, limit), answer.semantic_status != "ready"
        return Results(query, hits, rows, summary, note, needs_model, error_line, is_folded)
    status = memory.status(digests=False)
    is_empty = not (status.lessons or status.failures)
    size = f"{plural(status.lessons, 'lesson')}, {plural(status.failures, 'failure')}"
    summary, why_empty = "" if is_empty else size, _why_empty(query, is_empty)
    return Results(
        query,
        hits,
        rows,
        summary,
        is_folded=is_folded,
        why_empty=why_empty,
        store_is_empty=is_empty,
    )


def note_search(session: Session, query: Query) -> None:
    """Insights lists the searches that found nothing, so a filter must not make one look so."""
    if query.text:
        session.run(
            "Noting the search",
            lambda memory, _: memory.search(query.text, record=True),
            failed=lambda _: None,  # the screen has already said what is wrong with the query
            background=True,
        )


def _filters(query: Query) -> SearchFilters:
    lists = {"kinds": query.kind, "states": query.state, "tiers": query.tier}
    fields: dict[str, object] = {name: [value] for name, value in lists.items() if value}
    if query.scope:
        fields["scope"] = query.scope
    since = time.time() - int(query.days) * DAY if query.days else 0
    return msgspec.convert({**fields, "component": query.component, "since": since}, SearchFilters)


def _row(hit: SearchHit) -> Row:
    repeats = f"seen {hit.occurrences:,} times" if hit.occurrences > 1 else ""
    facts = (hit.component, repeats, ago(hit.occurred_at))
    return Row(
        hit.id,
        hit.title,
        hit.snippet,
        hit.kind,
        badges=_badges(hit),
        meta=" · ".join(filter(None, facts)),
        trailing=_relevance(hit),
        marks=_worth_marking(hit),
        dimmed=hit.weak and not hit.possible,
        tooltip=hit.title,
    )


def _worth_marking(hit: SearchHit) -> tuple[str, ...]:
    """A pasted log's hours and minutes would speckle every other log."""
    return tuple(word for word in hit.matched_words if len(word) > 2 or not word.isdigit())


def _relevance(hit: SearchHit) -> str:
    """Never certain. A few keywords match without singling one failure out, and get no figure."""
    is_likely = not hit.weak and hit.relevance_score >= 0.5
    return f"{min(hit.relevance_score, 0.99):.0%}" if is_likely else ""


def _badges(hit: SearchHit) -> tuple[tuple[str, Tone], ...]:
    if hit.weak:
        return (("Possible", "warning"),) if hit.possible else (("No match", "neutral"),)
    words = [hit.state or hit.kind, *(["verified"] if hit.tier == "verified" else [])]
    return tuple((sentence_case(word), tone_of(word)) for word in words)


def _summary(hits: tuple[SearchHit, ...], limit: int) -> str:
    strong = sum(not hit.weak for hit in hits)
    if strong == limit:
        return f"{strong}+ matches"
    possible = sum(hit.weak and hit.possible for hit in hits)
    matches = plural(strong, "match", "matches") if strong else "No match"
    return f"{matches}, {possible} possible" if possible else matches


def _note(memory: Memory, answer: SearchAnswer) -> str:
    if answer.semantic_status == "ready":
        return answer.notice
    return memory.index_status().problem or "Searching by words only: no model yet."


def _why_empty(query: Query, store_is_empty: bool) -> tuple[str, str]:
    if store_is_empty:
        return (
            "Nothing here yet",
            "Record a failure, or import the ones your team has written down.",
        )
    if query.is_filtered:
        return "Nothing fits these filters", "Clear them to search everything."
    if query.text:
        return (
            "Nothing matches",
            "Try the error's own words. If it is new, record it for next time.",
        )
    return "No lesson is active", "Choose a state above to see stale, superseded or retired ones."
