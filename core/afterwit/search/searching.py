"""Search: a ranked list of lessons and failures for a person, with weak matches marked."""

from collections.abc import Collection
from typing import Any

import msgspec

from afterwit.model.errors import BadInput
from afterwit.model.records import Stored
from afterwit.search import context
from afterwit.search.answers import SearchHit
from afterwit.search.explanation import reasons_for, snippet_of, words_to_mark
from afterwit.search.filtering import JOINED, Condition, admitted, condition_of, kinds_wanted
from afterwit.search.matches import Match, best_first
from afterwit.search.periods import Period, period_in
from afterwit.search.possibilities import MOST_POSSIBLE
from afterwit.search.provenance import occurrences_of
from afterwit.search.ranking import Ranker
from afterwit.search.reading import Query
from afterwit.search.requests import Kind, SearchFilters
from afterwit.search.word_index import KINDS, time_of
from afterwit.store.evidence import assess_lessons
from afterwit.store.log import EACH, listed
from afterwit.store.store import Store
from afterwit.text.words import terms, words

MOST_RESULTS = 1000
# Below it, a record that shares no word with the query is only the least unrelated one.
_NOISE = 0.004
_NAMED = 20.0
_OUTSIDE_PERIOD = -1.5
_KEYWORDS = 4
_ASKING_WORDS = frozenset(terms("lessons failures errors bugs happened broke went wrong show"))
# A failure that a lesson was written from, or that repeats it, is shown as that lesson.
_LESSON_OF = """
    SELECT lesson.row FROM edges CROSS JOIN records AS lesson ON lesson.id = source
    WHERE target = records.id AND type = 'PREVENTS' AND lesson.source_id = records.source_id
"""


def search(
    store: Store, ranker: Ranker, query: Query, filters: SearchFilters, limit: int
) -> list[SearchHit]:
    _check_limit(limit)
    limit = min(limit, MOST_RESULTS)
    is_typed = "\n" not in query.text and not query.is_error
    period = period_in(query.text, store.now()) if is_typed else None
    if period:
        query = Query(" ".join(query.text.replace(period.phrase, " ").split()))
        if _ASKING_WORDS.issuperset(query.terms):
            return browse(store, _within(filters, period), limit, 0)
    kinds, condition = kinds_wanted(filters), condition_of(store, filters)
    ranker.start_embedding(query, kinds)
    if is_typed:
        query = _completed(ranker, query, kinds)
    matches = _matches(store, ranker, query, kinds, condition, limit)
    if period:
        inside = condition_of(store, _within(filters, period))
        found = _matches(store, ranker, query, kinds, inside, limit)
        matches = list({match.stored.id: match for match in (*found, *matches)}.values())
        context.add_period(matches, period, 0, _OUTSIDE_PERIOD)
    context.add_graph(store, [match for match in matches if match.stored.kind == "lesson"])
    _put_lessons_before_their_failures(store, best_first(matches)[:limit])
    wanted = {*query.counts, *query.terms}
    shown = [
        match
        for match in best_first(matches)
        if match.relevance >= _NOISE or not wanted.isdisjoint(match.document.all_terms)
    ]
    hits = [_hit(ranker, query, match, wanted, at) for at, match in enumerate(shown[:limit])]
    hits.sort(key=lambda hit: hit.weak)
    return _with_evidence(store, hits, [match.stored for match in shown[:limit]])


def browse(store: Store, filters: SearchFilters, limit: int, offset: int) -> list[SearchHit]:
    _check_limit(limit)
    kinds, condition = kinds_wanted(filters), condition_of(store, filters)
    is_own_entry = f"(state != '' OR NOT EXISTS ({_LESSON_OF}))" if "lesson" in kinds else "1"
    rows = store.database.query(
        f"SELECT row FROM {JOINED} WHERE search_rows.kind IN {EACH} AND {condition.sql} "
        f"AND {is_own_entry} ORDER BY at DESC, row DESC LIMIT ? OFFSET ?",
        (listed(kinds), *condition.parameters, min(limit, 2**31), offset),
    )
    found = store.at_rows([row for (row,) in rows])
    records = [found[row] for (row,) in rows if row in found]
    return _with_evidence(store, [_listed(stored) for stored in records], records)


def components(store: Store) -> dict[str, int]:
    rows = store.database.query(
        f"SELECT component, count(*) FROM records WHERE kind IN {EACH} AND component != '' "
        f"AND (state != '' OR NOT EXISTS ({_LESSON_OF})) "
        "GROUP BY component COLLATE NOCASE ORDER BY 2 DESC, 1",
        [listed(KINDS)],
    )
    return {row[0]: row[1] for row in rows}


def _with_evidence(
    store: Store, hits: list[SearchHit], records: list[Stored[Any]]
) -> list[SearchHit]:
    assessed = assess_lessons(store, [stored for stored in records if stored.kind == "lesson"])
    counts = occurrences_of(store, assessed)
    return [
        msgspec.structs.replace(hit, tier=assessed[hit.id].tier, occurrences=counts.get(hit.id, 1))
        if hit.id in assessed
        else hit
        for hit in hits
    ]


def _check_limit(limit: int) -> None:
    if limit < 1:
        raise BadInput("The limit must be 1 or more.", field="limit")


def _within(filters: SearchFilters, period: Period) -> SearchFilters:
    until = min(filters.until or period.end, period.end)
    return msgspec.structs.replace(filters, since=max(filters.since, period.start), until=until)


def _completed(ranker: Ranker, query: Query, kinds: Collection[Kind]) -> Query:
    """Takes a last word that no record has for the start of one that is still being typed."""
    typed = words(query.text)[-1:]
    last = terms(typed[0])[:1] if typed and query.text.endswith(typed[0]) else []
    indexes = [ranker.words[kind] for kind in kinds]
    if not last or any(index.rarity(last).frequencies.get(last[0]) for index in indexes):
        return query
    # A stem can be shorter than what was typed so far: "migrati" has passed "migrat".
    shorter = [last[0][:length] for length in range(len(last[0]) - 1, 4, -1)][:3]
    for index in indexes:
        known = [stem for stem in shorter if index.rarity([stem]).frequencies.get(stem)]
        if found := index.completions(last[0]) or known:
            return Query(query.text, completion=(last[0], found[0]))
    return query


def _matches(
    store: Store, ranker: Ranker, query: Query, kinds: list[Kind], condition: Condition, limit: int
) -> list[Match]:
    named = _named(store, query, condition)
    by_kind: dict[str, list[int]] = {kind: [] for kind in kinds}
    for stored in named:
        by_kind.get(stored.kind, []).append(stored.row)
    # Failures first, as their scan is the long one.
    pools = {
        kind: ranker.by_words(query, kind, condition, limit, scan=kind == "failure")
        for kind in reversed(kinds)
    }
    matches, stand_ins = [], {}
    if "failure" in kinds:
        failures = ranker.ranked(pools["failure"], also=by_kind["failure"])
        lessons_of = _lessons_of(store, failures) if "lesson" in kinds else {}
        matches = [match for match in failures if match.stored.row not in lessons_of]
        strong = [m for m in failures if m.stored.row in lessons_of and m.relevance >= m.threshold]
        stand_ins = {lessons_of[match.stored.row]: match for match in reversed(strong)}
    if "lesson" in kinds:
        also = [*by_kind["lesson"], *stand_ins]
        matches += ranker.ranked(pools["lesson"], also=also)
    for match in matches:
        failure = stand_ins.get(match.stored.row)
        # An imported lesson's failure only repeats it; a recorded one has an account of its own.
        if failure and failure.stored.record.description and failure.log_odds > match.log_odds:
            match.nudges["one of its failures matches"] = failure.log_odds - match.log_odds
        if match.stored in named:
            match.nudges["its id"] = _NAMED
    return matches


def _put_lessons_before_their_failures(store: Store, ranked: list[Match]) -> None:
    """Where both are near, the lesson holds the fix and leads to the failure."""
    ahead: dict[str, float] = {}
    for match in ranked:
        if match.stored.kind == "failure" and "its id" not in match.nudges:
            ahead[match.stored.id] = match.log_odds
        elif ahead and (match.relevance >= match.threshold or match.is_possible):
            own = [ahead[f.id] for f in store.targets(match.stored.id, "PREVENTS") if f.id in ahead]
            if own:
                match.nudges["its failure matches too"] = max(own) - match.log_odds + 0.001


def _named(store: Store, query: Query, condition: Condition) -> list[Stored[Any]]:
    if len(query.text) > 200:
        return []
    found = [*store.with_source_ids([query.text]), *store.get_many([query.text]).values()]
    allowed = admitted(store, condition, [stored.row for stored in found])
    return [stored for stored in found if stored.row in allowed]


def _lessons_of(store: Store, failures: Collection[Match]) -> dict[int, int]:
    sql = f"SELECT row, ({_LESSON_OF}) FROM records WHERE row IN {EACH}"
    rows = store.database.query(sql, [listed(match.stored.row for match in failures)])
    return {row: lesson for row, lesson in rows if lesson is not None}


def _hit(ranker: Ranker, query: Query, match: Match, wanted: set[str], place: int) -> SearchHit:
    record = match.stored.record
    marked = words_to_mark(record, wanted)
    reasons = reasons_for(query, match, marked)
    # A few keywords describe no one failure, yet whatever has them all is what was asked for.
    asked = set(query.terms)
    has_keywords = 0 < len(asked) <= _KEYWORDS and asked <= match.document.all_terms
    is_weak = match.relevance < match.threshold and not has_keywords
    has_a_keyword = len(asked) <= _KEYWORDS and not asked.isdisjoint(match.document.all_terms)
    is_possible = is_weak and ((match.is_possible and place < MOST_POSSIBLE) or has_a_keyword)
    if context.is_excluded(ranker, query, getattr(record, "exclusions", ())):
        is_weak, is_possible = True, False
        reasons = (*reasons, "but marked as not fitting such a query")
    return msgspec.structs.replace(
        _listed(match.stored, marked),
        relevance_score=match.relevance,
        weak=is_weak,
        possible=is_possible,
        reasons=reasons,
    )


def _listed(stored: Stored[Any], marked: tuple[str, ...] = ()) -> SearchHit:
    record = stored.record
    return SearchHit(
        id=stored.id,
        source_id=record.source_id,
        kind=stored.kind,
        title=record.title,
        matched_words=marked,
        snippet=snippet_of(record, marked),
        component=record.component,
        state=getattr(record, "state", None),
        occurrences=getattr(record, "occurrences", 1),
        scope=stored.scope,
        occurred_at=time_of(stored),
    )
