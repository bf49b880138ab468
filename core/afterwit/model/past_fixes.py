"""A lesson that comes from a repository's history, and has no rule until someone writes one."""

import re

from msgspec import Struct

from afterwit.model.checks import ASSERTION, shows_expected_error
from afterwit.model.nodes import Lesson

HARVEST_SOURCE = "harvest"
_MERGING = re.compile(r"Merge (pull request|(remote-tracking )?branch|commit|tag|PR) ")
_FENCED = re.compile(r"^(`{3,})[^\n`]*\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)


class PastFix(Struct, frozen=True, kw_only=True):
    commit: str
    message: str
    diff: str
    """Of the source, without the tests. A long one is cut, and the commit has the rest."""
    tests: tuple[str, ...]

    @property
    def summary(self) -> str:
        """What to show where a rule would stand."""
        return f"Past fix, in commit {self.commit[:10]}: {subject_of(self.message)}"


def subject_of(message: str) -> str:
    """A commit message's first line, or the next where that says only that it merges."""
    lines = [line.strip().removeprefix("* ") for line in message.split("\n") if line.strip()]
    return next((line for line in lines if not _MERGING.match(line)), "".join(lines[:1]))


def is_bare_fix(lesson: Lesson) -> bool:
    """A past fix that nobody has given a rule."""
    return not lesson.rule and past_fix(lesson) is not None


def is_its_failure(lesson: Lesson, text: str) -> bool:
    """Whether a text shows one of the lesson's own tests, with the error that it failed with."""
    check = lesson.check
    if not (check and check.pin):
        return False
    spaced = " ".join(text.split())
    is_shown = any(all(line in spaced for line in error.split("\n")) for error in check.pin.errors)
    if not (is_shown or (check.expected_error and shows_expected_error(check, text))):
        return False
    # A runner's headings leave out the file and the class, and its traces name only the file.
    names = [re.split(f"{ASSERTION}| [›>] ", test)[-1] for test in check.pin.tests]
    names = [name.partition("[")[0].rpartition("::")[2].strip() for name in names]
    names = names or [name.rpartition("/")[2] for name in check.pin.test_files]
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names if name)


def past_fix(lesson: Lesson) -> PastFix | None:
    """The commit that a harvested lesson tells of, also once it has been given a rule."""
    pin = lesson.check and lesson.check.pin
    if not pin or pin.after != lesson.source_id:
        return None
    diff = _FENCED.search(lesson.prevention)
    return PastFix(
        commit=pin.after,
        message=lesson.description or lesson.title,
        diff=diff[2] if diff else "",
        tests=pin.tests,
    )
