"""Recall: up to three lessons that clear the threshold, and often none."""

import math
import time
from collections.abc import Sequence
from typing import get_args

import msgspec

from afterwit.model.confidence import Assessment
from afterwit.model.environments import applies
from afterwit.model.errors import BadInput
from afterwit.model.nodes import Lesson
from afterwit.model.past_fixes import is_bare_fix, is_its_failure, past_fix
from afterwit.model.records import Stored
from afterwit.search import context
from afterwit.search.answers import MatchedChild, RecallAnswer, RecalledLesson
from afterwit.search.calibration import WORDS, formulas, situations_of
from afterwit.search.explanation import reasons_for, words_to_mark
from afterwit.search.filtering import Condition, condition_of
from afterwit.search.matches import Match, best_first
from afterwit.search.periods import period_in
from afterwit.search.possibilities import possibilities, unsolved_by_words
from afterwit.search.provenance import failure_behind, proving_runs
from afterwit.search.ranking import Ranker
from afterwit.search.reading import Query, bounded
from afterwit.search.requests import Mode, RecallRequest, SearchFilters
from afterwit.search.restating import distinct
from afterwit.store.evidence import assess_lessons
from afterwit.store.journal import Lookup
from afterwit.store.log import EACH, listed
from afterwit.store.projects import names_meant
from afterwit.store.steering import may_steer, steering_clause
from afterwit.store.store import Store

MOST_LESSONS = 3
_MODES = get_args(Mode.__value__)
_BY_WORDS = ("exact", "lexical")
# In a request, "last week" more often dates the story than the lesson.
_PERIOD_NUDGE = 0.2
_EACH_TRY = 0.9
_FEW_UNREVIEWED = 10


def recall(
    store: Store,
    ranker: Ranker,
    request: RecallRequest,
    *,
    agent: str,
    keep_text: bool,
    record: bool,
    with_possible: bool,
) -> RecallAnswer:
    started = time.perf_counter()
    mode, query = _checked(request)
    model = ranker.meaning_for(query, "lesson").model
    unsolved = None
    if with_possible and "\n" in query.text and mode not in _BY_WORDS:
        # It may not be needed, but the model takes longer over such a text.
        ranker.start_embedding(query, ["lesson"])
        unsolved = unsolved_by_words(ranker, query)
    candidates = _candidates(store, ranker, query, request, mode)
    if mode != "exact" and not any(match.relevance >= match.threshold for match in candidates):
        candidates = _with_sentences(store, ranker, query, request, mode, candidates)
    by_meaning = any(match.profile != WORDS for match in candidates)
    profile = model.profile if model and (by_meaning or not candidates) else WORDS
    relevant = [m for m in candidates if m.relevance >= (request.min_relevance or m.threshold)]
    if mode == "exact":
        relevant = [m for m in candidates if m.relevance >= request.min_relevance]
    families = _families(store, ranker, query, request, relevant)
    top_k = request.top_k or MOST_LESSONS
    chosen = families[:top_k]
    taken = {stored.id for stored, _ in families} | {match.stored.id for match in relevant}
    others = [match for match in candidates if match.stored.id not in taken]
    projects = names_meant(request.project)
    possible = (
        possibilities(store, ranker, query, relevant, others, projects, mode, unsolved)
        if with_possible
        else ()
    )
    assessed = assess_lessons(store, [head for head, _ in chosen])
    lessons = tuple(
        _recalled(store, query, head, match, assessed[head.id]) for head, match in chosen
    )
    latency = round((time.perf_counter() - started) * 1000, 1)
    lookup = Lookup(
        kind="recall",
        agent=agent,
        text=query.excerpt if keep_text else "",
        found=tuple(lesson.lesson_id for lesson in lessons),
        candidates=len(candidates),
        filtered=len(candidates) - len(relevant),
        latency_ms=latency,
        input_characters=len(request.text),
        output_characters=len(msgspec.json.encode(lessons).decode()) if lessons else 0,
    )
    silence = "below_relevance_threshold" if candidates else "no_candidates"
    is_ready = bool(model and not ranker.meaning_for(query, "lesson").problem)
    return RecallAnswer(
        attempt_id=store.journal.add(lookup) if record else "",
        mode=mode if mode != "auto" else "lexical" if profile == WORDS else "hybrid",
        semantic_status="ready" if is_ready else "vector_fallback_nonsemantic",
        lessons=lessons,
        total_latency_ms=latency,
        candidate_count=len(candidates),
        retrieved_count=len(lessons),
        filtered_below_threshold=lookup.filtered,
        collapsed_by_cluster=len(relevant) - len(families),
        trimmed_by_adaptive_limit=len(families) - len(chosen),
        applied_top_k=top_k,
        applied_min_relevance=request.min_relevance
        or (0 if mode == "exact" else formulas()[profile][situations_of(profile)[0]].threshold),
        abstention_reason=None if lessons else silence,
        store_scope="team" if store.team_id else "private",
        possible=possible,
    )


def _checked(request: RecallRequest) -> tuple[str, Query]:
    mode = request.mode.strip().lower() or "auto"
    if mode not in _MODES:
        raise BadInput(
            f"mode must be one of {', '.join(_MODES)}. Correct it and retry.", field="mode"
        )
    if not 0 <= request.top_k <= MOST_LESSONS:
        raise BadInput("top_k must be 1 to 3, or 0 for 3. Correct it and retry.", field="top_k")
    if not 0 <= request.min_relevance <= 1:
        message = "min_relevance must be from 0 to 1. Correct it and retry."
        raise BadInput(message, field="min_relevance")
    more = (request.expected_invariant, request.controllable_cause, request.prevention_action)
    text = bounded("\n".join((request.text, *more)))
    if not text:
        raise BadInput("text is empty. Give the error, the symptom or the task.", field="text")
    return mode, Query(text, bounded(request.component)[:200])


def _candidates(
    store: Store, ranker: Ranker, query: Query, request: RecallRequest, mode: str
) -> list[Match]:
    projects = names_meant(request.project)
    condition = condition_of(store, SearchFilters())
    if projects:
        own, parameters = f"{condition.sql} AND project IN {EACH}", listed(["", *projects])
        condition = condition._replace(sql=own, parameters=(*condition.parameters, parameters))
    if steering := steering_clause(store):
        sql, values = f"{condition.sql} AND {steering[0]}", (*condition.parameters, *steering[1])
        condition = Condition(sql, values, is_narrow=_has_many_unreviewed(store))
    by_meaning = mode not in _BY_WORDS
    if by_meaning:
        ranker.start_embedding(query, ["lesson"])
    matches = ranker.matches(query, "lesson", condition, by_meaning=by_meaning)
    if steering:
        matches = [match for match in matches if may_steer(store, match.stored)]
    matches = [m for m in matches if applies(m.stored.record.versions, request.environment)]
    # A query that only names a technology says nothing of what is to be done with it.
    asked = set(query.terms)
    matches = [
        m for m in matches if m.is_quoted or m.document.terms_naming_component(asked) != asked
    ]
    if mode == "exact":
        matches = [match for match in matches if _is_exact(query, match)]
    # A project's tests fail in much the same words. The one that is named tells them apart.
    fixes = [m.stored for m in matches if is_bare_fix(m.stored.record)]
    unnamed = {fix.id for fix in fixes if not is_its_failure(fix.record, query.text)}
    if len(unnamed) < len(fixes):
        matches = [m for m in matches if m.stored.id not in unnamed]
    context.add_setting(matches, projects, query.component)
    context.add_graph(store, matches)
    if "\n" not in query.text and (period := period_in(query.text, store.now())):
        context.add_period(matches, period, 0, -_PERIOD_NUDGE)
    allowed = [
        match
        for match in matches
        if not context.is_excluded(ranker, query, match.stored.record.exclusions)
    ]
    return best_first(allowed)


def _has_many_unreviewed(store: Store) -> bool:
    """So many could fill the places that ranking has, unless they are filtered out first."""
    proposed = "kind = 'lesson' AND state = 'proposed' AND author != ?"
    sql = f"SELECT 1 FROM records WHERE {proposed} LIMIT 1 OFFSET {_FEW_UNREVIEWED}"
    return bool(store.database.value(sql, (store.identity.key,)))


def _with_sentences(
    store: Store,
    ranker: Ranker,
    query: Query,
    request: RecallRequest,
    mode: str,
    whole: list[Match],
) -> list[Match]:
    """A request often has one sentence that matters. Each further try has to be surer."""
    matches = list(whole)
    for sentence in query.sentences:
        for match in _candidates(store, ranker, sentence, request, mode)[:1]:
            if match.situation == "close":
                continue  # among lessons that are all alike, some sentence always fits one
            match.nudges["fits one sentence"] = -_EACH_TRY * math.log(len(query.sentences) + 1)
            if not context.is_excluded(ranker, query, match.stored.record.exclusions):
                matches.append(match)
    best = {match.stored.id: match for match in sorted(matches, key=lambda match: match.log_odds)}
    return sorted(best.values(), key=lambda match: -match.log_odds)


def _is_exact(query: Query, match: Match) -> bool:
    """The same error, or the lesson's own words. A component is never enough."""
    lesson = match.stored.record
    lines = {" ".join(line.casefold().split()) for line in query.text.split("\n")} - {""}
    parts = (
        " ".join(p.casefold().split())
        for p in (lesson.title, lesson.rule, lesson.cause, lesson.prevention)
    )
    return bool(match.signals["same_error"]) or not lines.isdisjoint(parts)


def _families(
    store: Store, ranker: Ranker, query: Query, request: RecallRequest, matches: Sequence[Match]
) -> list[tuple[Stored[Lesson], Match]]:
    """Each lesson to return, with the match that speaks for it: its best child's, if one fits."""
    projects = names_meant(request.project)

    def fits(parent: Lesson) -> bool:
        return (
            parent.state == "approved"
            and (not projects or parent.project in ("", *projects))
            and applies(parent.versions, request.environment)
            and not context.is_excluded(ranker, query, parent.exclusions)
        )

    families: dict[str, tuple[Stored[Lesson], Match]] = {}
    for match in matches:
        line = [match.stored]
        while (parent := store.get(line[-1].record.parent, Lesson)) and fits(parent.record):
            if parent in line:  # concurrent merges can make a cycle; all its members pick one head
                line.append(min(line[line.index(parent) :], key=lambda member: member.id))
                break
            line.append(parent)
        head = line[-1]
        if head.id not in families or families[head.id][1].stored.id == head.id:
            families[head.id] = head, match
    alone = [match for head, match in families.values() if head.id == match.stored.id]
    repeats = {m.stored.id for m in alone} - {m.stored.id for m in distinct(alone)}
    return [family for head_id, family in families.items() if head_id not in repeats]


def _recalled(
    store: Store, query: Query, head: Stored[Lesson], match: Match, assessment: Assessment
) -> RecalledLesson:
    lesson, matched = head.record, match.stored.record
    reasons = reasons_for(query, match, words_to_mark(matched, set(query.terms)))
    child = None
    if match.stored.id != head.id:
        reasons = (f"generalizes “{matched.title}”", *reasons)
        child = MatchedChild(
            lesson_id=match.stored.id,
            source_id=matched.source_id,
            title=matched.title,
            rule=matched.rule,
            prevention=matched.prevention,
            verification=matched.verification,
            component=matched.component,
        )
    return RecalledLesson(
        lesson_id=head.id,
        lesson_version_id=head.version_id,
        source_id=lesson.source_id,
        title=lesson.title,
        rule=lesson.rule,
        past_fix=fix.summary if (fix := past_fix(lesson)) else "",
        cause=lesson.cause,
        prevention=lesson.prevention,
        verification=lesson.verification,
        applicability=lesson.applicability,
        counterexamples=lesson.counterexamples,
        cause_layer=lesson.cause_layer,
        failure_mode=lesson.failure_mode,
        component=lesson.component,
        relevance_score=match.relevance,
        retrieval_reasons=reasons,
        state=lesson.state,
        tier=assessment.tier,
        confidence=assessment.confidence,
        failure=failure_behind(store, match.stored.id),
        runs=proving_runs(store, match.stored.id),
        matched_child=child,
    )
