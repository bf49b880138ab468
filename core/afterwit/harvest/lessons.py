"""Stores a proven commit as a past fix. Every word in it is the commit's, the tests' or a fact."""

import re
from collections.abc import Sequence

from afterwit.harvest.commits import Commit
from afterwit.harvest.proof import Proof
from afterwit.model.changes import Create
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.past_fixes import HARVEST_SOURCE, subject_of
from afterwit.model.records import Stored, derived_id
from afterwit.sandbox.ledger import Entry, as_stored, title_of
from afterwit.sandbox.reports import Failing, function_of
from afterwit.store.store import Store
from afterwit.text.cleaning import fenced

_LONGEST_DIFF = 8_000
_LONGEST_MESSAGE = 8_000
_LONGEST_ERROR = 4_000
_MOST_ERRORS = 5
# A merge, a version, or only a pointer to an issue.
_SAYS_NOTHING = re.compile(
    r"(?i)merge (pull|branch|remote|commit) .*"
    r"|(?>https?://\S+|(fix|close|resolve|issue|bug|release|gh|wip)(e?[sd])?\b|v?\d|\W)*"
)


def lesson_id_of(commit: str) -> str:
    """The same in every clone and store, so that two harvests of a commit give one lesson."""
    return derived_id(Lesson, HARVEST_SOURCE, commit)


def record_past_fix(
    store: Store, commit: Commit, message: str, diff: str, proof: Proof
) -> Stored[Lesson]:
    check, lesson_id = as_stored(proof.check), lesson_id_of(commit.hash)
    assert check.pin and proof.trial.reproduce
    first, failure_id = proof.failures[0], derived_id(Failure, HARVEST_SOURCE, commit.hash)
    title = _title(subject_of(message), first) or f"Commit {commit.hash[:10]}"
    failure = Failure(
        title=title_of(_named(first) or title),
        error=_reports(proof.failures[:_MOST_ERRORS]),
        description=f"The tests of commit {commit.hash[:10]}, on the source before it.",
        project=check.pin.project,
        environment=proof.trial.reproduce.environment,
        occurred_at=commit.at,
        source=HARVEST_SOURCE,
    )
    tests = ", ".join(check.pin.tests or check.pin.test_files)
    lesson = Lesson(
        title=title,
        description=_cut(message, _LONGEST_MESSAGE),
        error=_errors(proof.failures) or failure.error,
        prevention=fenced(_cut(diff, _LONGEST_DIFF), "diff"),
        verification=_cut(f"Failed before the commit and passed after it: {tests}", _LONGEST_ERROR),
        tags=("past fix",),
        project=check.pin.project,
        check=check,
        source=HARVEST_SOURCE,
        source_id=commit.hash,
        occurred_at=commit.at,
        prevents=(failure_id,),
    )
    entry = Entry(store)
    entry.add(failure_id, failure)
    entry.changes.append(Create(lesson_id, lesson))
    entry.add_trial(lesson_id, lesson, proof.trial, failure_id, diff=_cut(diff, _LONGEST_DIFF))
    store.commit(entry.changes, action="harvest")
    return store.resolve(lesson_id, Lesson)


def _title(subject: str, first: Failing) -> str:
    """Where the subject does not say what was wrong, the test's name may."""
    test = function_of(first.name) if _SAYS_NOTHING.fullmatch(subject) else ""
    return title_of(": ".join(filter(None, [subject, test])))


def _named(failing: Failing) -> str:
    """A message such as "0 != 1" says little without its test."""
    test, message = function_of(failing.name), failing.gist
    return message if test in message else ": ".join(filter(None, [test, message]))


def _reports(failures: Sequence[Failing]) -> str:
    """A long one keeps its start and its end, where runners put the name and the error."""
    half = _LONGEST_ERROR // len(failures) // 2
    reports = (each.report for each in failures)
    cut = (
        text if len(text) <= 2 * half else f"{text[:half]}\n…\n{text[-half:]}" for text in reports
    )
    return "\n\n".join(cut)


def _errors(failures: Sequence[Failing]) -> str:
    """Each distinct message, under the first test that gave it."""
    names = {each.message: each.name for each in reversed(failures) if each.message}
    blocks = ["\n".join([names[message], *message]).strip() for message in reversed(names)]
    return "\n\n".join(blocks[:_MOST_ERRORS])[:_LONGEST_ERROR]


def _cut(text: str, most: int) -> str:
    if len(text) <= most:
        return text.rstrip("\n")
    return text[:most].rsplit("\n", 1)[0] + "\n[the commit has the rest]"
