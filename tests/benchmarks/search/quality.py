"""How often the right record is found, and how often recall stays silent.

Every question is answered by weights and a threshold that never saw its product, tool or set.
"""

from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from statistics import fmean
from unittest import mock

import numpy as np

from afterwit.search.calibration import WORDS, formulas
from afterwit.text.errors import looks_like_error
from tests.benchmarks.search import examples, fit, peers, sets, stores
from tests.support.lessons_to_find import in_build_log

NAMES = {
    "english": "**Afterwit**",
    "spare": "Afterwit, spare model",
    WORDS: "Afterwit, no model",
    "multilingual": "**Afterwit, multilingual**",
    "spare-multilingual": "Afterwit, spare multilingual model",
}
BANDS = (0, 0.2, 0.5, 0.7, 0.9, 1.01)


@dataclass(frozen=True)
class Result:
    question: sets.Question
    ranked: list
    """(id, score), best first."""
    recalled: list
    possible: tuple = ()


def questions(options, work):
    every, main = sets.question_sets(options.data), options.profiles[0]
    each = {labelled.name: _asked(options, work, [labelled]) for labelled in every}
    pooled = [result for results in each.values() for result in results]
    confirmed = [labelled.with_confirmed(seed) for labelled in every for seed in range(3, 6)]
    unrelated = [one.asked(sets.unrelated(options.data, one.name)) for one in every]
    methods = {
        NAMES[main]: pooled,
        **{f"of it, `{name}`": results for name, results in each.items()},
        "entries with three confirmed questions": _asked(options, work, confirmed),
        "asked by the post's title alone": _asked(options, work, [e.by_title() for e in every]),
        NAMES[WORDS]: _asked(options, work, every, WORDS),
        **_peers(options, work, every, 0.9),
    }
    rows = [(name, _found(r), _silent(r), _reached(r), _first(r)) for name, r in methods.items()]
    yield "Real questions", ("Method", "Found", "Silent", "Reached", "First"), rows
    idle = _asked(options, work, unrelated, ranks=False)
    nothing = _share(not (result.recalled or result.possible) for result in idle)
    yield "Unrelated queries", ("Silent", "No possibility either"), [(_silent(idle), nothing)]
    yield _reliability("questions", pooled)


def notes(options, work):
    whole, rows = sets.note_sets(options.data), []
    for name, every in {"whole": whole, "abridged": [one.abridged() for one in whole]}.items():
        methods = {NAMES[p]: _asked(options, work, every, p, kind="note") for p in options.profiles}
        yield _reliability(f"notes, {name}", methods[NAMES[options.profiles[0]]])
        for method, r in (methods | _peers(options, work, every, 0.95)).items():
            rows.append((name, method, _found(r), _silent(r), _reached(r), _first(r)))
    yield "Real notes", ("Notes", "Method", "Found", "Silent", "Reached", "First"), rows
    harder = {
        "Stores of 5 notes": [one.small(seed) for one in whole for seed in range(3, 6)],
        "A question amid three unrelated sentences": [one.chatty() for one in whole],
        "Other programs' logs": [one.asked(sets.other_logs(one.name)) for one in whole],
    }
    asked = {k: _asked(options, work, v, ranks=False, kind="note") for k, v in harder.items()}
    rows = [(name, _found(results), _silent(results)) for name, results in asked.items()]
    yield "Notes, harder cases", ("Case", "Found", "Silent"), rows


def logs(options, work):
    rows, pooled = [], []
    for labelled in sets.log_sets():
        methods = {NAMES[p]: _asked(options, work, [labelled], p) for p in options.profiles}
        pooled += methods[NAMES[options.profiles[0]]]
        for name, results in (methods | _peers(options, work, [labelled], 0.9)).items():
            silences = (_silent(_of_kind(results, kind)) for kind in ("other", "harmless"))
            rows.append((labelled.name, name, _found(results), *silences))
    header = ("Set", "Method", "Same cause found", "Silent on a look-alike", "Silent on a pass")
    yield "Real logs", header, rows
    yield _reliability("logs", pooled)


def lessons(options, work):
    every, rows = [labelled.in_english() for labelled in sets.written_sets()], []
    for labelled in every:
        methods = {NAMES[p]: _asked(options, work, [labelled], p) for p in options.profiles}
        methods["Afterwit, with cues"] = _asked(options, work, [labelled.with_cues()])
        for name, r in (methods | _peers(options, work, [labelled], 0.95)).items():
            rows.append((labelled.name, name, _found(r), _silent(r), _reached(r), _first(r)))
    yield "Written lessons", ("Set", "Method", "Found", "Silent", "Reached", "First"), rows
    harder = {
        "Stores of 5 lessons": [one.small(seed) for one in every for seed in range(3, 6)],
        "An error in a log of 300 lines": [_in_long_logs(one) for one in every],
        "A question amid three unrelated sentences": [one.chatty() for one in every],
    }
    asked = {name: _asked(options, work, each, ranks=False) for name, each in harder.items()}
    rows = [(name, _found(results), _silent(results)) for name, results in asked.items()]
    yield "Harder cases", ("Case", "Found", "Silent"), rows


def languages(options, work):
    profile = "spare-multilingual" if options.spare else "multilingual"
    every = [labelled.in_other_languages() for labelled in sets.written_sets()]
    results = _asked(options, work, every, profile)
    row = (NAMES[profile], _found(results), _silent(results), _first(results))
    yield "Other languages", ("Method", "Found", "Silent", "First"), [row]


def bugs(options, work):
    rows = []
    every = {p: list(examples.of_failures(work, options.data, p)) for p in options.profiles}
    for labelled in sets.bug_sets(options.data):
        methods = {}
        for profile, own in every.items():
            unseen = fit.calibrated([e for e in own if e.subject != labelled.name], profile)
            with stores.opened(work, labelled, profile) as memory, _using(profile, unseen):
                results = [Result(q, _ranked(memory, q), []) for q in labelled.questions]
            methods[NAMES[profile]] = results
        for name, results in (methods | _peers(options, work, [labelled], None)).items():
            top = _share(_is_among(result, result.ranked[:5]) for result in results)
            rows.append((labelled.name, name, top, _first(results)))
    yield "Real duplicates", ("Set", "Method", "In the top 5", "First"), rows


def _asked(options, work, every, profile=None, *, ranks=True, kind="lesson"):
    profile = profile or options.profiles[0]
    fold_of, by_fold = _held_out(work, options.data, profile, kind)
    results = []
    for labelled in every:
        with stores.opened(work, labelled, profile) as memory:
            for question in labelled.questions:
                with _using(profile, by_fold[fold_of[question.subject]]):
                    answer = memory.recall({"text": question.text})
                    ranked = _ranked(memory, question) if ranks else []
                recalled = [(each.source_id, each.relevance_score) for each in answer.lessons]
                possible = tuple((each.source_id, 0) for each in answer.possible)
                results.append(Result(question, ranked, recalled, possible))
    return results


@cache
def _held_out(work, data, profile, kind):
    every = list(fit.KINDS[kind](work, data, profile))
    fold_of = fit.folds_of(example.subject for example in every)
    return fold_of, [
        fit.calibrated([e for e in every if fold_of[e.subject] != fold], profile)
        for fold in range(fit.FOLDS)
    ]


@contextmanager
def _using(profile, replacements):
    with mock.patch.dict(formulas()[profile], replacements):
        yield


def _ranked(memory, question):
    return [(hit.source_id, hit.relevance_score) for hit in memory.search(question.text).results]


def _peers(options, work, every, silence):
    """A peer has no threshold of its own, so it gets the best one for these very questions."""
    answers = {}
    for labelled in every:
        texts = [question.text for question in labelled.questions]
        found = {"BM25 alone": map(peers.bm25(labelled.texts()), texts)}
        with stores.opened(work, labelled, options.profiles[0]) as memory:
            found["Embeddings alone"] = list(map(peers.embeddings(memory), texts))
        if options.mem0:
            ranked, _, name = peers.mem0(options.mem0, labelled.texts(), texts)
            found[name] = ranked
        for name, ranked in found.items():
            answers.setdefault(name, []).extend(zip(labelled.questions, ranked, strict=True))
    return {name: _cut_with_hindsight(pairs, silence) for name, pairs in answers.items()}


def _cut_with_hindsight(pairs, silence):
    tops = [ranked[0][1] if ranked else 0 for q, ranked in pairs if not q.relevant]
    cut = np.quantile(tops, silence, method="inverted_cdf") if silence else 0
    return [Result(q, r, [hit for hit in r[:3] if hit[1] > cut], r[:3]) for q, r in pairs]


def _in_long_logs(labelled):
    return labelled.asked(
        replace(q, text=in_build_log(q.text))
        for q in labelled.questions
        if q.kind == "error" or (not q.relevant and looks_like_error(q.text))
    )


def _reliability(name, results):
    rows = []
    hits = [(score, key in r.question.relevant) for r in results for key, score in r.ranked[:3]]
    for low, high in pairwise(BANDS):
        if band := [hit for hit in hits if low <= hit[0] < high]:
            said, was = (_share(column) for column in zip(*band, strict=True))
            rows.append((f"{low:.1f}–{min(high, 1):.1f}", len(band), said, was))
    return f"Reliability, {name}", ("Relevance", "Results", "Mean relevance", "Share right"), rows


def _of_kind(results, kind):
    return [result for result in results if result.question.kind == kind]


def _found(results):
    return _share(_is_among(r, r.recalled) for r in results if r.question.relevant)


def _reached(results):
    return _share(_is_among(r, [*r.recalled, *r.possible]) for r in results if r.question.relevant)


def _first(results):
    return _share(_is_among(r, r.ranked[:1]) for r in results if r.question.relevant)


def _silent(results):
    return _share(not result.recalled for result in results if not result.question.relevant)


def _is_among(result, hits):
    return any(key in result.question.relevant for key, _ in hits)


def _share(values):
    values = list(values)
    return f"{fmean(values):.2f}" if values else "–"
