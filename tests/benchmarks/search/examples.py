"""The labelled candidates that weights are fitted to."""

import random
from unittest import mock

from afterwit.api.search import SearchFilters
from afterwit.model.nodes import Failure
from afterwit.search.calibration import WORDS
from afterwit.search.filtering import condition_of
from afterwit.search.reading import Query, bounded
from afterwit.text.errors import error_lines, language
from tests.benchmarks.search import sets, stores
from tests.benchmarks.search.regression import Example

OWN_REPORTS = 40
# Made-up cases count for less than those that were written or asked as such.
MADE_UP = 0.3


def of_lessons(work, data, profile):
    for labelled, weight, sets_silence_of in _lesson_variants(data, profile):
        with stores.opened(work, labelled, profile) as memory:
            for question in labelled.questions:
                yield _example(memory, "lesson", question, weight, sets_silence_of)


def of_notes(work, data, profile):
    """Fitted apart, so that the other formulas need no notes, and stay as they are."""
    for whole in sets.note_sets(data):
        variants = [(whole.asked(sets.unrelated(data, whole.name)[::3]), MADE_UP, "")]
        variants.append((whole.asked(sets.other_logs(whole.name)), MADE_UP, ""))
        for each in (whole, whole.abridged()):
            variants += [(each, 1, "notes"), (each.chatty(), MADE_UP, "")]
            variants += [(each.small(seed), MADE_UP, "") for seed in range(3)]
        for labelled, *role in variants:
            with stores.opened(work, labelled, profile) as memory:
                every = (_example(memory, "lesson", q, *role) for q in labelled.questions)
                yield from (e.only("notes") for e in every if "notes" in e.situations)


def of_failures(work, data, profile):
    unrelated = sets.lesson_set(sets.OWN / "apps").questions[:120:2]
    for labelled in sets.bug_sets(data):
        with stores.opened(work, labelled, profile) as memory:
            for question in labelled.questions:
                yield _example(memory, "failure", question)
            for question in _own_errors(memory, labelled.name):
                yield _example(memory, "failure", question, MADE_UP)
            for question in labelled.by_title().questions:
                yield _example(memory, "failure", question, only_calibrates=True)
            for text in (question.text for question in unrelated):
                question = sets.Question(text, "unrelated", frozenset(), labelled.name)
                yield _example(memory, "failure", question, MADE_UP, "failure", True)


def _lesson_variants(data, profile):
    """Each with its weight, and the situation whose threshold its unanswerable questions set."""
    if "multilingual" in profile:
        for each in sets.written_sets():
            yield each.in_other_languages(), 1, "foreign"
        return
    written = [labelled.in_english() for labelled in sets.written_sets()]
    questions, logs = sets.question_sets(data), sets.log_sets()
    for labelled in written:
        yield labelled, 1, "varied"
        yield labelled.with_cues(), 1, ""
        yield labelled.chatty(), MADE_UP, ""
    for labelled in questions:
        yield labelled, 1, "close"
        yield labelled.by_title(), MADE_UP, ""
        yield labelled.asked(sets.unrelated(data, labelled.name)), MADE_UP / 3, ""
        yield from ((labelled.with_confirmed(seed), MADE_UP, "") for seed in range(3))
    yield from ((labelled, 1, "log") for labelled in logs)
    for labelled in (*written, *questions, *logs):
        yield from ((labelled.small(seed), MADE_UP, "") for seed in range(3))


def _example(memory, kind, question, weight=1, sets_silence_of="", only_calibrates=False):
    query, condition = Query(bounded(question.text)), condition_of(memory._store, SearchFilters())
    # Ordering would need the very weights that are being made.
    with mock.patch("afterwit.search.ranking.best_first", list):
        matches = memory._search.ranker.matches(query, kind, condition)
    if memory._search.model_name:  # it reads no Chinese, which is left to the words' weights
        matches = [match for match in matches if match.profile != WORDS]
    return Example(
        subject=question.subject,
        signals=[match.signals for match in matches],
        situations=[match.situation for match in matches],
        right=[match.stored.record.source_id in question.relevant for match in matches],
        weight=weight,
        only_calibrates=only_calibrates,
        sets_silence_of="" if question.relevant else sets_silence_of,
        is_unrelated=question.kind in ("unrelated", "none_easy"),
    )


def _own_errors(memory, subject):
    """A report's own error, pasted, should find that report."""
    reports = [stored.record for stored in memory._store.all(Failure)]
    traced = [report for report in reports if language(report.description)]
    for report in random.Random(0).sample(traced, min(OWN_REPORTS, len(traced))):
        for line in error_lines(report.description, limit=1):
            same = frozenset(other.source_id for other in reports if line in other.description)
            start = report.description.find(line)
            if same:
                text = report.description[start : start + 1500]
                yield sets.Question(text, "own_error", same, subject)
