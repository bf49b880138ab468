"""Turns a repository's fix commits into verified lessons."""

import hashlib
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from afterwit.harvest import commands
from afterwit.harvest.commits import Commit, change_of, latest_commits, told_by, why_not_tried
from afterwit.harvest.features import Novelty
from afterwit.harvest.lessons import lesson_id_of, record_past_fix
from afterwit.harvest.proof import FailsAfter, NoProof, Proof, Prover
from afterwit.model.checks import MOST_CHECK_SECONDS, TOOL, Check, Pin, validate_check
from afterwit.model.errors import AfterwitError, BadInput, Cancelled, Failed, Refused
from afterwit.model.past_fixes import subject_of
from afterwit.model.progress import Progress, no_progress
from afterwit.sandbox.backends import available_isolation
from afterwit.sandbox.consent import Consent
from afterwit.sandbox.jobs import Job, split_command
from afterwit.sandbox.repository import Repository
from afterwit.sandbox.runner import validate_job
from afterwit.sandbox.steps import RunOptions, Steps, states_of
from afterwit.sandbox.versions import tools_behind
from afterwit.store.home import write_private
from afterwit.store.projects import project_at
from afterwit.store.store import Store

_TICK = 0.05
# A command that could start no test in this many commits, and never has, is given up.
_MOST_FALSE_STARTS = 5


class Harvested(Struct, frozen=True, kw_only=True):
    """What became of one commit: a lesson, or the reason why not."""

    commit: str
    subject: str
    lesson: str = ""
    reason: str = ""
    was_tested: bool = False
    """Its tests ran in this harvest."""
    test_seconds: float = 0


class Harvest(Struct, frozen=True, kw_only=True):
    project: str
    commits: tuple[Harvested, ...]
    """Newest first."""
    left: int
    """How many commits a stop left untried."""

    @property
    def lessons(self) -> list[Harvested]:
        return [each for each in self.commits if each.lesson]

    @property
    def skipped(self) -> list[Harvested]:
        return [each for each in self.commits if not each.lesson]


class _Finding(NamedTuple):
    outcome: Proof | NoProof
    seconds: float = 0
    has_worked: bool = False
    message: str = ""
    diff: str = ""


class Harvester:
    def __init__(self, store: Store) -> None:
        self._store = store

    def run(
        self,
        folder: Path,
        command: Sequence[str],
        *,
        last: int = 100,
        seconds: float = 300,
        workers: int | None = None,
        again: bool = False,
        bare: bool = False,
        stop: threading.Event | None = None,
        progress: Progress = no_progress,
        on_commit: Callable[[Harvested], None] | None = None,
    ) -> Harvest:
        """Runs `command` in `folder` on both sides of each commit that changes tests and source.

        `seconds` limits each run. What was found stays, whatever stops the rest, and the next
        harvest goes on from there. `again` also tries the commits that an earlier one ruled out,
        and does not give up on a command that starts no test.
        """
        if last < 1 or (workers or 1) < 1 or not 0 < seconds <= MOST_CHECK_SECONDS:
            raise BadInput("Give at least 1 commit and 1 worker, and a limit of up to 3600 s.")
        if not bare and (fix := available_isolation().fix):
            raise Refused(fix)
        halt = threading.Event()
        options = RunOptions(folder=folder, bare=bare, stop=halt)
        field = _Field(self._store.home.path, commands.as_words(command), seconds, options)
        verdicts = _Verdicts(self._store.home.cache, field.key)
        commits = latest_commits(field.repository, last)
        done: dict[str, Harvested] = {}
        false_starts = _FalseStarts(is_trusted=again or verdicts.has_any)

        def note(commit: Commit, **facts: object) -> None:
            fields = {"commit": commit.hash, "subject": field.mask(commit.subject)} | facts
            done[commit.hash] = msgspec.convert(fields, Harvested)
            if on_commit:
                on_commit(done[commit.hash])

        for commit in commits:
            if reason := self._known(commit) or (not again and verdicts.reason(commit.hash)):
                note(commit, reason=reason)
        with ThreadPoolExecutor(workers or min(4, os.cpu_count() or 1)) as pool:
            try:
                running = {pool.submit(field.test, c): c for c in commits if c.hash not in done}
                while running:
                    progress("Testing commits", len(done), len(commits))
                    if stop and stop.is_set():
                        halt.set()
                    for future in wait(running, _TICK, FIRST_COMPLETED).done:
                        commit = running.pop(future)
                        if finding := future.result():
                            note(commit, **self._keep(commit, finding, verdicts))
                            false_starts.count(finding)
            finally:
                halt.set()
        found = tuple(done[commit.hash] for commit in commits if commit.hash in done)
        return Harvest(project=field.project, commits=found, left=len(commits) - len(found))

    def _known(self, commit: Commit) -> str:
        lesson_id = lesson_id_of(commit.hash)
        if self._store.get(lesson_id):
            return f"It is a lesson already: {lesson_id}."
        return "Its lesson was purged." * (self._store.gone([lesson_id]).get(lesson_id) == "purged")

    def _keep(self, commit: Commit, finding: _Finding, verdicts: "_Verdicts") -> dict[str, object]:
        facts: dict[str, object] = {
            "was_tested": finding.seconds > 0,
            "test_seconds": finding.seconds,
        }
        if isinstance(outcome := finding.outcome, NoProof):
            if outcome.is_final and finding.seconds:
                verdicts.add(commit.hash, outcome.reason)
            return facts | {"reason": outcome.reason}
        with self._store.transaction():
            if reason := self._known(commit):
                return facts | {"reason": reason}
            lesson = record_past_fix(self._store, commit, finding.message, finding.diff, outcome)
        assert lesson.record.check
        Consent(self._store).give(lesson.record.check)
        verdicts.add(commit.hash, "")
        return facts | {"lesson": lesson.id}


class _Field:
    """One repository with its test command. Threads share it, and it needs no store."""

    def __init__(
        self, home: Path, command: commands.Command, seconds: float, options: RunOptions
    ) -> None:
        assert options.folder and options.stop
        job = Job(command=command, folder=options.folder)
        if not any(split_command(command)[1][:1]):
            raise BadInput("Name the command that runs the tests, such as: pytest {tests}")
        validate_job(job)
        self.repository = Repository.around(options.folder)
        self.project = project_at(options.folder)
        inside = options.folder.resolve().relative_to(self.repository.top)
        self._inside = "/".join(inside.parts)
        self._command, self._halt = command, options.stop
        self.key = hashlib.sha256(ascii((self.project, self._inside, command)).encode()).hexdigest()
        program = split_command(command)[1][0]
        # A script of the project's own comes with each commit, and need not be there today.
        is_own = "/" in program and not os.path.isabs(program)  # noqa: PTH117
        tools = dict.fromkeys([*([] if is_own else [program]), *tools_behind(job)])
        self._check = Check(tools=tuple(filter(TOOL.fullmatch, tools)), seconds=seconds)
        anywhere = Pin(project=self.project, before="", after="", folder=self._inside)
        check = msgspec.structs.replace(self._check, pin=anywhere)
        self._steps = Steps(check, options, home, self.repository.top, is_own=True)
        self.mask = self._steps.secrets.mask

    def test(self, commit: Commit) -> _Finding | None:
        """None once the harvest is stopped."""
        try:
            return None if self._halt.is_set() else self._test(commit)
        except Cancelled:
            return None
        except NoProof as outcome:
            return _Finding(outcome)
        except AfterwitError as error:
            return _Finding(NoProof(str(error), is_final=False))

    def _test(self, commit: Commit) -> _Finding:
        repository = self.repository
        if not commit.parents:
            is_cut = repository.git("rev-parse", "--is-shallow-repository").strip() == b"true"
            cut = "This shallow clone lacks the commit before it. Fetch more of the history."
            raise NoProof(cut if is_cut else "It is the first commit.")
        change = change_of(repository, commit, self._inside)
        if reason := why_not_tried(repository, commit, change, self._inside):
            raise NoProof(reason)
        command = self._command
        if any(commands.TESTS in word for word in command):
            tree, read = repository.paths(commit.hash), partial(repository.read, commit.hash)
            if not (files := commands.runnable_tests(change.tests, tree, self._inside, read)):
                raise NoProof(f"It has no test file for {commands.TESTS} to stand for.")
            command = commands.with_tests(command, files)
        pin = Pin(
            project=self.project,
            before=commit.parents[0],
            after=commit.hash,
            folder=self._inside,
            test_files=change.tests,
        )
        diff, tests = (repository.diff(pin.before, pin.after, paths) for paths in reversed(change))
        message = told_by(repository, commit)
        existed = partial(repository.has_word, pin.before, change.sources)
        novelty = Novelty(subject_of(message), diff, tests, existed)
        with states_of(pin, repository) as states:
            prover = Prover(self._steps, states)
            try:
                proof = prover.prove(command, self._check, pin, novelty)
            except NoProof as outcome:
                return _Finding(outcome, prover.seconds, prover.has_worked)
        validate_check(proof.check)
        texts = (self._steps.secrets.cover(text) for text in (message, diff))
        return _Finding(proof, prover.seconds, prover.has_worked, *texts)


class _FalseStarts:
    """Ends a harvest whose command is wrong, before it has failed on the whole history."""

    def __init__(self, *, is_trusted: bool) -> None:
        self._is_trusted = is_trusted
        self._errors: list[str] = []

    def count(self, finding: _Finding) -> None:
        self._is_trusted = self._is_trusted or finding.has_worked
        if self._is_trusted or not isinstance(finding.outcome, FailsAfter):
            return
        self._errors.append(finding.outcome.error)
        if len(self._errors) == _MOST_FALSE_STARTS:
            error = max(self._errors, key=self._errors.count) or "It prints nothing."
            raise BadInput(
                f"The command passed in none of the first {_MOST_FALSE_STARTS} commits: {error}\n"
                "Mend the command, or install what it needs. "
                "If it is right, `afterwit harvest --again` tries every commit."
            )


class _Verdicts:
    """What this command showed: why a commit is no fix, or nothing for one that is.

    A cache: losing it only costs time.
    """

    def __init__(self, cache: Path, key: str) -> None:
        self._path = cache / "harvests-1" / f"{key[:32]}.json"
        try:
            self._reasons = msgspec.json.decode(self._path.read_bytes(), type=dict[str, str])
        except (OSError, msgspec.DecodeError):
            self._reasons = {}

    @property
    def has_any(self) -> bool:
        return bool(self._reasons)

    def reason(self, commit: str) -> str:
        return self._reasons.get(commit, "")

    def add(self, commit: str, reason: str) -> None:
        self._reasons[commit] = reason
        with suppress(Failed, OSError):
            write_private(self._path, msgspec.json.encode(self._reasons))
