"""`Memory.guards`: checks changes, tries guards, and counts what they found."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal

from msgspec import structs

from afterwit.guard import changes
from afterwit.guard.drafts import FixedPlace, fixed_places, offer_draft
from afterwit.guard.files import LARGEST_FILE, ChangedFile, between, read_file, too_large
from afterwit.guard.findings import Finding, GuardAnswer, GuardCounts, Hit, Skipped, Tryout
from afterwit.guard.fixes import Removals, stored_fixes, with_examples
from afterwit.guard.scanning import scan
from afterwit.guard.waivers import is_waived
from afterwit.model.changes import Create
from afterwit.model.curation import Report
from afterwit.model.errors import BadInput
from afterwit.model.guards import MOST_GUARDS, Guard
from afterwit.model.nodes import Lesson
from afterwit.model.past_fixes import past_fix
from afterwit.model.progress import Progress, no_progress
from afterwit.model.receipts import Receipt
from afterwit.model.records import Stored, derived_id
from afterwit.patterns.languages import language_of
from afterwit.patterns.matching import TOO_SLOW, Matcher, Unreadable, match_file
from afterwit.patterns.proof import prove, prove_as_stored
from afterwit.store.projects import names_at
from afterwit.store.steering import may_steer
from afterwit.store.store import Store
from afterwit.text.masking import mask

# As the index on `records` spells it.
_WITH_GUARDS = """SELECT row FROM records WHERE instr(body, '"guards":[{') AND +kind = 'lesson'"""
_LONGEST_CODE = 200
_LONGEST_NOTE = 2_000


class Guards:
    """A folder may be anywhere in a repository. Paths in answers start at its top."""

    def __init__(self, store: Store, cover: Callable[[Path, str], str]) -> None:
        """`cover` masks the values of a folder's secret files in a text."""
        self._store = store
        self._cover = cover

    def check(
        self, folder: Path | str = ".", *, staged: bool = False, base: str = ""
    ) -> GuardAnswer:
        """The uncommitted change, or the staged one, or the commits that `base` lacks."""
        if (root := changes.root_of(Path(folder))) is None:
            raise BadInput(
                f"{Path(folder).resolve()} is in no git repository, so there is no change to "
                "check. `afterwit guard --all` scans its files, and `afterwit guard -` a diff."
            )
        if base:
            return self._check(root, changes.since(root, base))
        return self._check(root, changes.staged(root) if staged else changes.uncommitted(root))

    def check_all(self, folder: Path | str = ".", progress: Progress = no_progress) -> GuardAnswer:
        """Every line of the repository's files, or of a folder that git ignores or lacks."""
        root = _top(folder)
        start = Path(folder) if changes.is_ignored(root, Path(folder)) else root
        return self._check(root, _every_file(root, start, progress), is_a_change=False)

    def check_diff(self, diff: str, folder: Path | str = ".") -> GuardAnswer:
        root = _top(folder)
        return self._check(root, changes.from_diff(root, diff))

    def check_edits(self, edits: Mapping[Path, tuple[str, str]]) -> GuardAnswer:
        """Files of one repository, each with its text before and after. Nothing is read."""
        first = next(iter(edits), Path()).resolve()
        root = _top(next(folder for folder in first.parents or [first] if folder.is_dir()))
        files: list[ChangedFile | Skipped] = []
        for path, (old, new) in edits.items():
            name = path.resolve().relative_to(root, walk_up=True).as_posix()
            files.append(too_large(name) if len(new) > LARGEST_FILE else between(name, old, new))
        return self._check(root, files)

    def lessons(self, folder: Path | str | None = None) -> list[Stored[Lesson]]:
        """Those that have guards. With a folder, only those that apply there."""
        rows = [row for (row,) in self._store.database.query(_WITH_GUARDS)]
        found = self._store.at_rows(rows).values()
        here = () if folder is None else names_at(folder)
        return [each for each in found if folder is None or self._applies(each, here)]

    def with_fix_examples(self, lesson: str, guard: Guard) -> Guard:
        """Where the lesson has a fix's diff, adds the code before as bad and after as good."""
        wanted = self._store.resolve(lesson, Lesson).id
        for fix in stored_fixes(self._store):
            guard = with_examples(guard, fix.diff) if fix.lesson.id == wanted else guard
        return guard

    def fixed_places(self, lesson: str) -> list[FixedPlace]:
        """The code before and after, at each place that the lesson's fix changed."""
        return fixed_places(self._store, self._store.resolve(lesson, Lesson).id)

    def add_draft(self, lesson: str, guard: Guard, *, drafted_by: str) -> Receipt:
        """A model's guard. It has to pass its proof, and does nothing until a person accepts it."""
        return offer_draft(self._store, self._store.resolve(lesson, Lesson), guard, drafted_by)

    def try_out(
        self,
        guard: Guard,
        folder: Path | str | None = None,
        *,
        limit: int = 200,
        progress: Progress = no_progress,
    ) -> Tryout:
        """Its proof, and what it finds in a folder even if it is unproved. Nothing is stored."""
        proof, matcher = prove_as_stored(guard), Matcher(guard)
        if folder is None or matcher.fault:
            return Tryout(proof=proof)
        hits, skipped, covered = list[Hit](), list[Skipped](), 0
        for scanned in scan([matcher], _every_file(_top(folder), Path(folder), progress)):
            if isinstance(scanned, Skipped):
                skipped.append(_printable(scanned))
                continue
            file, matches = scanned
            covered += matcher.covers(file.path, language_of(file.path, file.text))
            lines = file.text.split("\n") if matches else []
            for match in matches[: limit + 1]:
                hits.append(Hit(_shown(file.path), match.line, _code(lines, match.line)))
            if len(hits) > limit or matcher.fault:
                break
        skipped += [Skipped(source=_shown(path), reason=TOO_SLOW) for path in matcher.missed]
        return Tryout(
            proof=structs.replace(proof, fault=proof.fault or matcher.fault),
            hits=tuple(hits[:limit]),
            is_cut=len(hits) > limit,
            files=covered,
            skipped=tuple(skipped),
        )

    def report(
        self, path: Path | str, line: int, *, lesson: str = "", note: str = "", agent: str = ""
    ) -> Stored[Report]:
        """Says that the finding at this place is wrong. It waits in the false-positive queue.

        The report holds the few lines that the guard matched, and has its lesson's audience.
        """
        file = Path(path).resolve()
        if not file.exists():  # a finding's path starts at the top of the repository
            file = (_top(".") / path).resolve()
        if not isinstance(text := read_file(file.parent, file.name), str):
            raise BadInput(f"{path} is no text file that guards read.", field="path")
        if len(note) > _LONGEST_NOTE:
            raise BadInput(f"Shorten the note to {_LONGEST_NOTE:,} characters.", field="note")
        root = changes.root_of(file.parent) or Path.cwd().resolve()
        named = [self._store.resolve(lesson, Lesson)] if lesson else self.lessons(file.parent)
        owners = _matchers(named)
        try:
            name = file.relative_to(root, walk_up=True).as_posix()
            matched = match_file(list(owners), name, text, quoted_line=line)
        except Unreadable:
            matched = {}
        found = {
            owners[matcher].id: (owners[matcher], matcher.guard, place.snippet)
            for matcher, places in matched.items()
            for place in places
            if place.snippet
        }
        if not found:
            raise BadInput(f"No guard finds anything at {path}:{line}. See `afterwit guard --all`.")
        if len(found) > 1:
            message = f"Several lessons have a finding there. Name one: {', '.join(found)}."
            raise BadInput(message, field="lesson")
        [(owner, guard, snippet)] = found.values()
        report = Report(
            lesson=owner.id,
            claim="wrong_finding",
            snippet=self._cover(root, snippet),
            language=guard.language,
            note=note.strip(),
            recorded_by=agent,
        )
        key = derived_id(Report, self._store.identity.key, owner.version_id, mask(report.snippet))
        self._store.commit([Create(key, report)], action="report", scope=owner.scope)
        return self._store.resolve(key, Report)

    def counts(self) -> dict[str, GuardCounts]:
        """By the lesson's id, for those with any."""
        reports = self._store.all(Report, "body ->> 'claim' = 'wrong_finding'")
        counted = self._store.journal.catches()
        counted += Counter((report.record.lesson, "reported") for report in reports)
        return {
            key: GuardCounts(**{kind: counted[key, kind] for kind in GuardCounts.__struct_fields__})
            for key in self._store.get_many({key for key, _ in counted})
        }

    def _applies(self, lesson: Stored[Lesson], here: tuple[str, ...]) -> bool:
        return lesson.record.project in ("", *here) and may_steer(self._store, lesson)

    def _check(
        self, root: Path, files: Iterable[ChangedFile | Skipped], *, is_a_change: bool = True
    ) -> GuardAnswer:
        owners = _matchers(self.lessons(root))
        found: dict[tuple[str, int, str], tuple[Finding, bool]] = {}
        skipped, edited, count, proved = list[Skipped](), list[ChangedFile](), 0, set[Matcher]()
        for scanned in scan(list(owners), files):
            if isinstance(scanned, Skipped):
                skipped.append(scanned)
                continue
            file, matches = scanned
            count += 1
            edited += [file] if is_a_change else []
            lines = file.text.split("\n") if matches else []
            for matcher, place, line in matches:
                if matcher not in proved:  # it may have come from elsewhere, with no proof
                    proved.add(matcher)
                    matcher.fault = matcher.fault or prove(matcher.guard).fault
                if not matcher.fault:
                    lesson = owners[matcher]
                    ids = (lesson.id, lesson.record.source_id)
                    found[file.path, line, lesson.id] = (
                        self._finding(lesson, file.path, lines, line, "guard"),
                        is_waived(lines, place.line, place.last_line, *ids),
                    )
        guarded = {lesson.id for lesson in owners.values()}
        for finding, waives in self._past_fixes(root, edited, guarded):
            found[finding.path, finding.line, finding.lesson_id] = finding, waives
        skipped += _unused(owners)
        results = [found[key] for key in sorted(found)]
        self._store.journal.count_catches(
            (
                each.lesson_id,
                "waived" if waives else "caught",
                f"{root.name}/{each.path}:{each.code}",
            )
            for each, waives in results
        )
        return GuardAnswer(
            findings=tuple(finding for finding, waives in results if not waives),
            waived=tuple(finding for finding, waives in results if waives),
            skipped=tuple(map(_printable, skipped)),
            files=count,
            guards=len(owners),
        )

    def _past_fixes(
        self, root: Path, files: list[ChangedFile], guarded: set[str]
    ) -> Iterator[tuple[Finding, bool]]:
        removals, here = Removals(files), names_at(root)
        for lesson, diff, tests in stored_fixes(self._store) if removals else ():
            if lesson.id in guarded or not self._applies(lesson, here):
                continue
            if place := removals.of(diff):
                file, line = place
                lines = file.text.split("\n")
                finding = self._finding(lesson, file.path, lines, line, "past_fix")
                waives = is_waived(lines, line, line, lesson.id, lesson.record.source_id)
                yield structs.replace(finding, tests=tests), waives

    def _finding(
        self,
        stored: Stored[Lesson],
        path: str,
        lines: list[str],
        line: int,
        kind: Literal["guard", "past_fix"],
    ) -> Finding:
        lesson, fix = stored.record, past_fix(stored.record)
        behind = self._store.targets(stored.id, "PREVENTS")
        failure = next((each for each in behind if may_steer(self._store, each)), None)
        return Finding(
            lesson_id=stored.id,
            source_id=lesson.source_id,
            path=_shown(path),
            line=line,
            rule=lesson.rule or (fix.summary if fix else lesson.title),
            level="error" if (kind, lesson.state) == ("guard", "approved") else "note",
            kind=kind,
            title=lesson.title,
            why=lesson.cause,
            failure=failure.record.title if failure else "",
            failure_id=failure.id if failure else "",
            code=_code(lines, line),
        )


def _matchers(lessons: Iterable[Stored[Lesson]]) -> dict[Matcher, Stored[Lesson]]:
    return {
        Matcher(guard): lesson
        for lesson in lessons
        for guard in lesson.record.guards[:MOST_GUARDS]
        if not guard.off
    }


def _unused(owners: Mapping[Matcher, Stored[Lesson]]) -> Iterator[Skipped]:
    for matcher, lesson in owners.items():
        which = f"a guard of “{lesson.record.title}”"
        if matcher.fault:
            yield Skipped(source=lesson.id, reason=f"{which} was not used: {matcher.fault}")
        elif matcher.missed:
            yield Skipped(source=matcher.missed[0], reason=f"{which} ran out of time on it")


def _top(folder: Path | str) -> Path:
    return changes.root_of(Path(folder)) or Path(folder).resolve()


def _every_file(root: Path, folder: Path, progress: Progress) -> changes.Files:
    paths = changes.every_file(folder)
    for done, path in enumerate(paths):
        progress("Reading files", done, len(paths))
        yield from changes.whole_files(root, [path])


def _code(lines: list[str], line: int) -> str:
    return mask("".join(lines[line - 1 : line]).strip()[: 4 * _LONGEST_CODE])[:_LONGEST_CODE]


def _shown(path: str) -> str:
    """A name that is not UTF-8 cannot go into JSON."""
    return path.encode(errors="surrogateescape").decode(errors="replace")


def _printable(skipped: Skipped) -> Skipped:
    return structs.replace(skipped, source=_shown(skipped.source))
