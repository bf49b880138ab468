"""What holding a change against the lessons gives."""

from typing import Literal

from msgspec import Struct

from afterwit.patterns.proof import Proof


class Finding(Struct, frozen=True, kw_only=True):
    lesson_id: str
    source_id: str
    path: str
    """From the top of the repository."""
    line: int
    rule: str
    level: Literal["error", "note"]
    kind: Literal["guard", "past_fix"]
    """A guard matched the line, or the change takes out the lines of a past fix."""
    title: str
    why: str
    failure: str
    """The title of the failure behind the lesson."""
    failure_id: str
    code: str
    tests: tuple[str, ...] = ()
    """Those of a past fix."""


class Skipped(Struct, frozen=True, kw_only=True):
    source: str
    """A file's path, or the id of a lesson whose guard was not used."""
    reason: str


class GuardAnswer(Struct, frozen=True, kw_only=True):
    findings: tuple[Finding, ...]
    waived: tuple[Finding, ...]
    skipped: tuple[Skipped, ...]
    files: int
    guards: int

    @property
    def has_errors(self) -> bool:
        return any(finding.level == "error" for finding in self.findings)


class Hit(Struct, frozen=True):
    path: str
    line: int
    code: str


class Tryout(Struct, frozen=True, kw_only=True):
    """What a guard that may not be saved yet would find."""

    proof: Proof
    hits: tuple[Hit, ...] = ()
    is_cut: bool = False
    """It stopped at the limit, so there may be more."""
    files: int = 0
    """How many of the files that were read it applies to."""
    skipped: tuple[Skipped, ...] = ()


class GuardCounts(Struct, frozen=True, kw_only=True):
    """Each place counts once, however often it is checked."""

    caught: int = 0
    waived: int = 0
    """These two are of this machine."""
    reported: int = 0
    """By anyone in the team."""
