"""A repository's latest commits, and what each of them changes."""

import os
import re
from typing import NamedTuple

from afterwit.model.errors import BadInput
from afterwit.model.past_fixes import subject_of
from afterwit.sandbox.repository import Repository
from afterwit.sandbox.suites import has_inline_tests, inline_tests, is_test, without_inline_tests

_PROSE = re.compile(
    r"(?i)\.(md|markdown|rst|adoc)$|^(docs?|\.github)/"
    r"|(^|/)(changes|changelog|history|news|readme|license|authors|contributors)(\.txt)?$"
)


class Commit(NamedTuple):
    hash: str
    parents: tuple[str, ...]
    at: float
    message: str

    @property
    def subject(self) -> str:
        return subject_of(self.message)


class Change(NamedTuple):
    """Paths from the repository's top. A renamed file is there under both names."""

    tests: tuple[str, ...]
    sources: tuple[str, ...]


def latest_commits(repository: Repository, count: int) -> list[Commit]:
    """Newest first."""
    if not repository.git("rev-list", "-n1", "--ignore-missing", "HEAD", "--"):
        raise BadInput(f"{repository.top} has no commit yet. Use a repository with a history.")
    return _listed(repository, f"--max-count={min(count, 2**31 - 1)}", "HEAD")


def change_of(repository: Repository, commit: Commit, inside: str) -> Change:
    """Against its first parent. Only the tests in the folder `inside` count."""
    before = commit.parents[0]
    listed = repository.git(
        "diff-tree", "-r", "-z", "--name-only", "--no-renames", before, commit.hash
    )
    tests, sources = [], []
    for path in map(os.fsdecode, listed.split(b"\0")[:-1]):
        if has_inline_tests(path):
            old, new = (repository.read(state, path) for state in (before, commit.hash))
            tests += [path] * (bool(old) and inline_tests(new) not in ("", inline_tests(old)))
            sources += [path] * (without_inline_tests(old) != without_inline_tests(new))
        elif is_test(path):
            tests.append(path)
        elif not _PROSE.search(path):
            sources.append(path)
    is_here = not inside or any(path.startswith(f"{inside}/") for path in tests)
    return Change(tuple(tests) if is_here else (), tuple(sources))


def why_not_tried(repository: Repository, commit: Commit, change: Change, inside: str) -> str:
    if not change.tests:
        return f"It changes no test in {inside}." if inside else "It changes no test."
    if not change.sources:
        return "It changes tests and no source."
    # A branch may add its test in one commit and the fix in the next. Only its merge has both.
    for merged in _merged_by(repository, commit):
        if len(merged.parents) == 1 and all(change_of(repository, merged, inside)):
            return "It is a merge of commits that are tried on their own."
    return ""


def told_by(repository: Repository, commit: Commit) -> str:
    """Its message. A merge's often names only a branch, so its commits' messages follow."""
    return "\n\n".join(each.message for each in [commit, *_merged_by(repository, commit)[:5]])


def _merged_by(repository: Repository, commit: Commit) -> list[Commit]:
    first, *others = commit.parents
    return _listed(repository, *others, f"^{first}") if others else []


def _listed(repository: Repository, *selection: str) -> list[Commit]:
    text = repository.git("log", "-z", "--format=%H%n%P%n%at%n%B", *selection, "--")
    rows = (row.decode(errors="replace").split("\n", 3) for row in text.split(b"\0")[:-1])
    return [
        Commit(name, tuple(parents.split()), float(at or 0), message.strip())
        for name, parents, at, message in rows
    ]
