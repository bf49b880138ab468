"""How often the right record is found, and how often recall stays silent."""

from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean
from unittest import mock

import numpy as np

from afterwit.search.calibration import WORDS, formulas
from afterwit.search.errors import looks_like_error
from tests.benchmarks.search import fit, peers, sets
from tests.support.lessons_to_find import in_build_log

BUG_TARGETS = {"hadoop": "≥ 0.80", "seamonkey": "≥ 0.87"}
NAMES = {
    "english": "**Afterwit**",
    "spare": "Afterwit, spare model",
    WORDS: "Afterwit, no model",
    "multilingual": "**Afterwit, multilingual**",
    "spare-multilingual": "Afterwit, spare multilingual model",
}
BANDS = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1.01)


@dataclass(frozen=True)
class Result:
    question: sets.Question
    ranked: list
    """(id, score), best first."""
    recalled: list


def lessons(options, work):
    header = ("Set", "Method", "Found", "Errors", "Symptoms", "Tasks", "Silent", "First")
    rows = [("", "Target", "≥ 0.90", "≥ 0.97", "", "", "≥ 0.95", "≥ 0.95")]
    every = [*sets.fitted_sets(options.data), sets.lesson_set(sets.OWN / sets.HELD_OUT_SET)]
    unseen = {profile: _held_out(work, options.data, profile) for profile in options.profiles}
    scored, small = defaultdict(list), defaultdict(list)
    for labelled in every:
        questions = [q for q in labelled.questions if not q.kind.startswith("foreign")]
        for profile, formula_for in unseen.items():
            with sets.opened(work, labelled, profile) as memory:
                results = _asked(memory, questions, profile, formula_for(labelled))
            rows.append((labelled.name, NAMES[profile], *_figures(results)))
            scored[profile] += results
            for store in labelled.small_stores(work, 2 if labelled is not every[-1] else 4):
                with sets.opened(work, store, profile) as memory:
                    english = [q for q in store.questions if not q.kind.startswith("foreign")]
                    small[profile] += _asked(
                        memory, english, profile, formula_for(labelled), ranks=False
                    )
        for name, answers in _peer_answers(options, work, labelled, questions):
            rows.append((labelled.name, name, *_figures(_cut_with_hindsight(questions, answers))))
    rows += [("all", NAMES[profile], *_figures(results)) for profile, results in scored.items()]
    yield "Lessons", header, rows
    yield _long_queries(work, options.data, every, unseen)
    yield _small_stores(small)
    yield _reliability(scored)


def languages(options, work):
    rows = []
    profile = "spare-multilingual" if options.spare else "multilingual"
    formula_for, results = _held_out(work, options.data, profile), defaultdict(list)
    for labelled in sets.fitted_sets(options.data):
        questions = [q for q in labelled.questions if q.kind.startswith("foreign")]
        with sets.opened(work, labelled, profile) as memory:
            source = "lessons" if labelled.name == "lessons" else "services, apps"
            results[source] += _asked(memory, questions, profile, formula_for(labelled))
    for source, asked in results.items():
        right = [r for r in asked if r.question.relevant]
        first = _share(_is_among(r, r.ranked[:1]) for r in right)
        rows.append((source, NAMES[profile], len(right), _found(right), _silent(asked), first))
    yield "Other languages", ("Set", "Method", "Answerable", "Found", "Silent", "First"), rows


def bugs(options, work):
    rows = []
    examples = {p: list(fit.failure_examples(work, options.data, p)) for p in options.profiles}
    for labelled in sets.bug_sets(options.data):
        questions = labelled.questions
        rows.append((labelled.name, "Target", BUG_TARGETS.get(labelled.name, ""), ""))
        methods = []
        for profile, all_examples in examples.items():
            others = [example for example in all_examples if example.source != labelled.name]
            formula = fit.calibrated(others, profile)
            with sets.opened(work, labelled, profile) as memory, _using(profile, failure=formula):
                methods.append((NAMES[profile], [_ranked(memory, q) for q in questions]))
        methods += _peer_answers(options, work, labelled, questions)
        for name, answers in methods:
            results = [Result(q, ranked, []) for q, ranked in zip(questions, answers, strict=True)]
            shares = (_share(_is_among(r, r.ranked[:top]) for r in results) for top in (5, 1))
            rows.append((labelled.name, name, *shares))
    yield "Real duplicates", ("Set", "Method", "In the top 5", "First"), rows
    yield _among_reports(options, work)


def _among_reports(options, work):
    labelled, profile = sets.lesson_set(options.data / "lessons"), options.profiles[0]
    reports = next(sets.bug_sets(options.data))
    questions = [q for q in labelled.questions if not q.kind.startswith("foreign")]
    formula_for = _held_out(work, options.data, profile)(labelled)
    with sets.opened(work, labelled, profile) as memory:
        alone = _asked(memory, questions, profile, formula_for)
    with sets.copied(work, reports, profile) as memory:
        memory.exchange.import_paths([labelled.file])
        mixed = _asked(memory, questions, profile, formula_for)
    rows = [("alone", *_figures(alone)), (f"among {len(reports.records):,}", *_figures(mixed))]
    header = ("Lessons", "Found", "Errors", "Symptoms", "Tasks", "Silent", "First")
    return "Lessons among bug reports (target: found and silent within 0.03)", header, rows


def _held_out(work, data, profile):
    """For a set, then a question, a formula whose weights and threshold never saw its lesson."""
    examples = list(fit.lesson_examples(work, data, profile))
    by_fold = [
        fit.calibrated([e for e in examples if fit.fold_of(e.group) != fold], profile)
        for fold in range(fit.FOLDS)
    ]

    def formula_for(labelled):
        if labelled.name == sets.HELD_OUT_SET:
            return lambda question: formulas()[profile]["lesson"]
        return lambda question: by_fold[fit.fold_of(fit.group_of(question))]

    return formula_for


@contextmanager
def _using(profile, **replacements):
    with mock.patch.dict(formulas()[profile], replacements):
        yield


def _asked(memory, questions, profile, formula_for, *, ranks=True):
    results = []
    for question in questions:
        with _using(profile, lesson=formula_for(question)):
            answer = memory.recall({"text": question.text})
            recalled = [(lesson.source_id, lesson.relevance_score) for lesson in answer.lessons]
            results.append(Result(question, _ranked(memory, question) if ranks else [], recalled))
    return results


def _ranked(memory, question):
    return [(hit.source_id, hit.relevance_score) for hit in memory.search(question.text).results]


def _peer_answers(options, work, labelled, questions):
    queries = [question.text for question in questions]
    yield "BM25 alone", list(map(peers.bm25(labelled.texts()), queries))
    if options.profiles[0] != WORDS:
        with sets.opened(work, labelled, options.profiles[0]) as memory:
            answers = list(map(peers.embeddings(memory), queries))
        yield "Embeddings alone", answers
    if options.mem0:
        answers, _, name = peers.mem0(options.mem0, labelled.texts(), queries)
        yield name, answers


def _cut_with_hindsight(questions, answers):
    """A peer has no threshold of its own, so it gets the best one for these very questions."""
    pairs = list(zip(questions, answers, strict=True))
    tops = [ranked[0][1] if ranked else 0 for q, ranked in pairs if q.is_unanswerable]
    cut = np.quantile(tops, 0.95, method="inverted_cdf")
    return [Result(q, ranked, [hit for hit in ranked[:3] if hit[1] > cut]) for q, ranked in pairs]


def _long_queries(work, data, every, unseen):
    rows = []
    for profile, formula_for in unseen.items():
        results = defaultdict(list)
        for labelled in every:
            pasted = [
                replace(q, text=in_build_log(q.text))
                for q in labelled.questions
                if q.kind == "error" or (q.is_unanswerable and looks_like_error(q.text))
            ]
            styles = {
                "An error in a log of 300 lines": pasted,
                "A question amid three unrelated sentences": labelled.chatty_questions(),
                "A real bug report": sets.real_reports(data) if labelled is every[0] else (),
            }
            with sets.opened(work, labelled, profile) as memory:
                for style, questions in styles.items():
                    chosen = formula_for(labelled)
                    results[style] += _asked(memory, questions, profile, chosen, ranks=False)
        for style, asked in results.items():
            found = _found([result for result in asked if result.question.relevant])
            rows.append((style, NAMES[profile], found, _silent(asked)))
    return "Long queries", ("Query", "Method", "Found", "Silent"), rows


def _small_stores(results):
    rows = []
    for profile, asked in results.items():
        listed = [r for r in asked if r.question.kind != "none_missing"]
        found = _found([r for r in asked if r.question.kind in sets.ANSWERABLE])
        rows.append((NAMES[profile], found, _silent(listed), _silent(asked)))
    header = ("Method", "Found", "Silent", "Silent, with queries for absent lessons")
    return "Stores of 5 lessons (target: silent ≥ 0.95)", header, rows


def _reliability(results):
    rows = []
    for profile, asked in results.items():
        hits = [(score, key in r.question.relevant) for r in asked for key, score in r.ranked[:3]]
        for low, high in pairwise(BANDS):
            if band := [hit for hit in hits if low <= hit[0] < high]:
                said, was = (_share(column) for column in zip(*band, strict=True))
                rows.append((NAMES[profile], f"{low:.2f}–{min(high, 1):.2f}", len(band), said, was))
    return "Reliability", ("Method", "Relevance", "Hits", "Mean relevance", "Share right"), rows


def _figures(results):
    answerable = [r for r in results if r.question.kind in sets.ANSWERABLE]
    kinds = (_found([r for r in results if r.question.kind == kind]) for kind in sets.ANSWERABLE)
    first = _share(_is_among(r, r.ranked[:1]) for r in answerable)
    return _found(answerable), *kinds, _silent(results), first


def _found(results):
    return _share(_is_among(result, result.recalled) for result in results)


def _silent(results):
    return _share(not result.recalled for result in results if not result.question.relevant)


def _is_among(result, hits):
    return any(key in result.question.relevant for key, _ in hits)


def _share(values):
    values = list(values)
    return f"{fmean(values):.2f}" if values else "–"
