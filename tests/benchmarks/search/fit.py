"""Fits the weights and thresholds of search and recall, and writes them into the package.

python -m tests.benchmarks.search.fit --data FOLDER [--profile NAME] [--kind KIND]
"""

import argparse
import random
import zlib

import msgspec
import numpy as np

from afterwit.api.search import SearchFilters
from afterwit.model.nodes import Failure, Lesson
from afterwit.search.calibration import WEIGHTS_FILE, WORDS
from afterwit.search.errors import error_lines, language
from afterwit.search.filtering import condition_of
from afterwit.search.reading import Query, bounded
from tests.benchmarks.search import sets
from tests.benchmarks.search.regression import Example, fit, probabilities

PROFILES = ("english", "spare", "multilingual", "spare-multilingual", WORDS)
FOLDS = 5
# The scores of a few hundred questions leave gaps, so the threshold is a mean over these shares.
SILENCE = np.linspace(0.94, 0.96, 9)
LOWEST_THRESHOLD = 0.15
OWN_REPORTS = 40
# Made-up cases count for less than those that were written as such.
WEIGHTS = {
    "none_removed": 0.15,
    "none_missing": 0.1,
    "own_error": 0.3,
    "unrelated": 0.3,
    "chatty": 0.2,
}
# A foreign query shares few words with the right lesson, so missing ones say nothing.
ACROSS_LANGUAGES = ("meaning_", "stock_", "shared_words", "same_", "other_code")


def lesson_examples(work, data, profile):
    is_multilingual = "multilingual" in profile
    every = sets.fitted_sets(data)
    for number, labelled in enumerate(every):
        longer = [*sets.real_reports(data)[number :: len(every)], *labelled.chatty_questions()]
        for store in (labelled, *labelled.small_stores(work, 2)):
            with sets.opened(work, store, profile) as memory:
                rows = {s.record.source_id: s.row for s in memory._store.all(Lesson)}
                for question in (*store.questions, *(longer if store is labelled else ())):
                    if question.kind.startswith("foreign") != is_multilingual:
                        continue
                    is_padding = store is not labelled and not question.relevant & rows.keys()
                    kind = "none_missing" if is_padding else question.kind
                    yield _example(memory, "lesson", labelled.name, question, kind)
                    if store is labelled and question.relevant and question.kind != "chatty":
                        absent = [rows[key] for key in question.relevant]
                        yield _example(
                            memory, "lesson", labelled.name, question, "none_removed", absent
                        )


def failure_examples(work, data, profile):
    unrelated = sets.lesson_set(sets.OWN / "apps").questions[:120:2]
    for labelled in sets.bug_sets(data):
        with sets.opened(work, labelled, profile) as memory:
            titles = [
                sets.Question(q.text.partition("\n")[0], "title", q.relevant)
                for q in labelled.questions
            ]
            for question in (*labelled.questions, *titles, *_own_errors(memory)):
                yield _example(memory, "failure", labelled.name, question, question.kind)
            for question in unrelated:
                yield _example(memory, "failure", labelled.name, question, "unrelated")


def fold_of(group):
    return zlib.crc32(group.encode()) % FOLDS


def group_of(question):
    """Cross-validation holds out a lesson with all of its questions."""
    return min(question.relevant, default=question.text)


def calibrated(examples, profile, by=lambda example: fold_of(example.group)):
    """A formula whose threshold comes from scores of examples that their weights never saw."""
    names = sorted({name for e in examples for signals in e.signals for name in signals})
    if "multilingual" in profile:
        names = [name for name in names if name.startswith(ACROSS_LANGUAGES)]
    highest = []
    for part in sorted({by(example) for example in examples}):
        formula = fit([example for example in examples if by(example) != part], names)
        highest += [
            probabilities(formula, example).max(initial=0)
            for example in examples
            if by(example) == part
            and example.kind in ("none_hard", "none_easy", "foreign_none", "unrelated")
        ]
    threshold = max(round(float(np.quantile(highest, SILENCE).mean()), 2), LOWEST_THRESHOLD)
    return msgspec.structs.replace(fit(examples, names), threshold=threshold)


def _example(memory, kind, source, question, label, absent=()):
    condition = condition_of(memory._store, SearchFilters())
    without = f"{condition.sql} AND row NOT IN ({', '.join(map(str, absent))})"
    query = Query(bounded(question.text))
    matches = memory._finder.ranker.matches(query, kind, condition._replace(sql=without))
    return Example(
        group=group_of(question),
        source=source,
        kind=label,
        signals=[match.signals for match in matches],
        right=[match.stored.record.source_id in question.relevant for match in matches],
        weight=WEIGHTS.get(label, 1),
        only_calibrates=label in ("unrelated", "title"),
    )


def _own_errors(memory):
    """A report's own error, pasted, should find that report."""
    reports = [stored.record for stored in memory._store.all(Failure)]
    traced = [report for report in reports if language(report.description)]
    for report in random.Random(0).sample(traced, min(OWN_REPORTS, len(traced))):
        for line in error_lines(report.description, limit=1):
            same = frozenset(other.source_id for other in reports if line in other.description)
            start = report.description.find(line)
            if same:
                yield sets.Question(report.description[start : start + 1500], "own_error", same)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    sets.add_arguments(parser)
    parser.add_argument("--profile", action="append", choices=PROFILES)
    parser.add_argument("--kind", action="append", choices=("lesson", "failure"))
    options = parser.parse_args()
    with sets.workspace(options.work) as work:
        for profile in options.profile or PROFILES:
            for kind in options.kind or ("lesson", "failure"):
                if kind == "lesson" or "multilingual" not in profile:
                    gather = lesson_examples if kind == "lesson" else failure_examples
                    _save(
                        profile,
                        kind,
                        calibrated(list(gather(work, options.data, profile)), profile),
                    )


def _save(profile, kind, formula):
    print(profile, kind, formula, flush=True)
    fitted = msgspec.json.decode(WEIGHTS_FILE.read_bytes())
    fitted.setdefault(profile, {})[kind] = formula
    draft = WEIGHTS_FILE.with_suffix(".draft")
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(fitted)) + b"\n")
    draft.replace(WEIGHTS_FILE)


if __name__ == "__main__":
    main()
