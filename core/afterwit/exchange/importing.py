"""One import: find the files, read each, and merge what it holds."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from afterwit.exchange.batches import Batch, printable
from afterwit.exchange.findings import (
    UNFILLED,
    Finding,
    FoundFailure,
    Omission,
    ReadOptions,
    Remark,
    TableLayout,
)
from afterwit.exchange.merging import Merger
from afterwit.exchange.readers import archives, limits
from afterwit.exchange.readers.documents.converting import LARGEST
from afterwit.exchange.readers.documents.reading import Document
from afterwit.exchange.readers.documents.rules import RULE_FILE
from afterwit.exchange.readers.formats import READERS, detect, files_in, is_readable_kind
from afterwit.exchange.readers.text import encoding_of, is_unfilled, shorten
from afterwit.exchange.receiving import Receiver
from afterwit.exchange.records import lesson_id_for, within_limits
from afterwit.exchange.reports import FileReport, ImportReport, Sample, Skipped
from afterwit.exchange.rereading import guessed_by_source, untouched
from afterwit.model.errors import BadInput, Cancelled
from afterwit.model.nodes import Failure
from afterwit.model.progress import Progress
from afterwit.model.records import Stored
from afterwit.store.projects import project_at
from afterwit.store.store import Store
from afterwit.text.masking import mask

_SAMPLES = 50
# A Notion export can be an archive of archives.
_ARCHIVE_DEPTH = 2
_EMPTY_FOLDER = "There are no files in that folder."
_READ_FROM_STORE = "it cannot be read now, so its records were read from the text that they keep."
_NOT_TEXT = ("xlsx", "failure-memory", "word", "pdf", "mhtml")
_GLIMPSE_CHARACTERS = 240
_LISTED_OMISSIONS = 1000
# Turkish or Czech in a Windows encoding cannot be told from French by its bytes.
_GUESSED_ENCODING = "it was read as Windows-1252. If accents look wrong, save it as UTF-8."


@dataclass
class _Tally:
    """A file's report while it is being read."""

    path: str
    format: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[Skipped] = field(default_factory=list)
    omissions: int = 0
    notes: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    layout: TableLayout = field(default_factory=lambda: TableLayout((), {}))
    is_unreadable: bool = False
    members: list["_Tally"] = field(default_factory=list)
    """Of an archive."""

    def with_members(self) -> Iterator["_Tally"]:
        if self.skipped or not self.members:
            yield self
        for member in self.members:
            yield from member.with_members()

    def omit(self, omission: Omission) -> None:
        self.omissions += 1
        if self.omissions <= _LISTED_OMISSIONS or not omission.line:
            line, reason = omission.line, mask(omission.reason)
            self.skipped.append(
                Skipped(f"{self.path}:{line}", f"line {line}: {reason}")
                if line
                else Skipped(self.path, reason)
            )

    def report(self) -> FileReport:
        unlisted = self.omissions - len(self.skipped)
        more = [Skipped(self.path, f"{unlisted:,} more rows were left out")] if unlisted else []
        return FileReport(
            path=self.path,
            format=self.format,
            lessons=self.counts["lessons"],
            failures=self.counts["failures"],
            updated=self.counts["updated"],
            unchanged=self.counts["unchanged"],
            skipped=(*self.skipped, *more),
            notes=tuple(dict.fromkeys(self.notes)),
            samples=tuple(self.samples),
            headers=self.layout.headers,
            columns=self.layout.columns,
        )


def _glimpse(text: str) -> str:
    return shorten(" ".join(mask(text[:25_000]).split()), _GLIMPSE_CHARACTERS)


class Import:
    def __init__(
        self,
        store: Store,
        paths: Sequence[Path],
        *,
        dry_run: bool,
        progress: Progress,
        is_rereading: bool = False,
    ) -> None:
        self._store = store
        self._paths = paths
        self._dry_run = dry_run
        self._progress = progress
        self._batch = Batch.start(store, paths)
        self._merger = Merger(store, None if dry_run else self._batch, is_rereading=is_rereading)
        self._receiver = Receiver(store, None if dry_run else self._batch)
        self._project_at = cache(project_at)
        self._project = ""
        self._room = 0
        self._needing_rule = 0

    @classmethod
    def reread(cls, store: Store, *, dry_run: bool, progress: Progress) -> ImportReport:
        """One import of every document from which an untouched record was guessed."""
        found = {Path(s): untouched(store, ids) for s, ids in guessed_by_source(store).items()}
        paths = [path for path, failures in found.items() if failures]
        run = cls(store, paths, dry_run=dry_run, progress=progress, is_rereading=True)
        tallies = []
        for done, path in enumerate(paths):
            progress("Reading again", done, len(paths))
            run._project = run._project_at(path.parent)
            tally = run._import_file(path, printable(path), ReadOptions(), lambda _: None)
            tallies.append(run._from_kept_text(path, found[path]) if tally.is_unreadable else tally)
        run._merger.flush()
        run._batch.update(is_finished=True)
        return run._report([tally.report() for tally in tallies])

    def _from_kept_text(self, path: Path, failures: list[Stored[Failure]]) -> _Tally:
        tally = _Tally(printable(path), "markdown", notes=[_READ_FROM_STORE])
        for known in failures:
            record = (self._store.get(lesson_id_for(known.id)) or known).record
            document = Document(Path("kept.md"), f"# {record.title}\n\n{record.description}")
            read = next(
                (one for one in document.as_one_record() if isinstance(one, FoundFailure)), None
            )
            draft = structs.replace(
                read or FoundFailure(format="", title=record.title),
                format="account",
                source_id=record.source_id,
                component=record.component,
                tags=record.tags,
                occurred=datetime.fromtimestamp(record.occurred_at, UTC),
            )
            self._merger.replace(known, within_limits(draft))
            tally.counts["updated"] += 1
            self._needing_rule += not draft.is_lesson
        return tally

    def run(self, options: ReadOptions, per_file: Mapping[Path, ReadOptions]) -> ImportReport:
        files = files_in(self._paths)
        sizes = [path.stat().st_size if path.is_file() else 0 for path in files]
        done, total = 0, sum(sizes)
        tallies = []
        self._merger.sources.update(mask(printable(path)) for path in files)
        try:
            for path, size in zip(files, sizes, strict=True):

                def advance(read: int, start: int = done, size: int = size) -> None:
                    reached = start + min(read, size)
                    self._progress(
                        "Reading" if self._dry_run else "Importing",
                        100 * reached // (total + 1),
                        100,
                    )

                advance(0)
                self._project = self._project_at(path.parent)
                self._room = limits.UNPACKED_BYTES
                chosen = per_file.get(path, options)
                tallies.append(self._import_file(path, printable(path), chosen, advance))
                done += size
        except Cancelled:
            self._merger.flush()
            raise
        self._merger.flush()
        self._batch.update(is_finished=True)
        self._refuse_if_nothing_was_readable(files, tallies)
        report = self._report([one.report() for tally in tallies for one in tally.with_members()])
        return report if files else structs.replace(report, notes=(_EMPTY_FOLDER,))

    def _import_file(
        self,
        path: Path,
        source: str,
        options: ReadOptions,
        advance: Callable[[int], None],
        depth: int = 0,
    ) -> _Tally:
        tally = _Tally(source)
        if path not in self._paths and not is_readable_kind(path):
            tally.omit(Omission(f"Afterwit does not read {path.suffix} files"))
            return tally
        # Who imports from another repository wants its lessons here, but not its house rules.
        is_borrowed = self._project_at(".") not in ("", self._project)
        is_general = is_borrowed and not RULE_FILE.search(path.as_posix())
        self._merger.start_file(source, self._project, "" if is_general else self._project)
        read = 0
        for finding in self._findings(path, options, tally, advance, depth):
            match finding:
                case FoundFailure(is_lesson=True) if is_unfilled(finding.title):
                    tally.omit(structs.replace(UNFILLED, line=finding.line))
                case FoundFailure():
                    self._take(finding, tally)
                    read += len(finding.title) + len(finding.text) + len(finding.error)
                    advance(read)
                case Omission():
                    tally.omit(finding)
                    advance(read)
                case Remark():
                    tally.notes.append(mask(finding.text))
                case TableLayout() if not tally.layout.headers:
                    tally.layout = finding
        if tally.format in LARGEST and not tally.is_unreadable:
            self._merger.drop_guesses()
        return tally

    def _import_archive(self, path: Path, tally: _Tally, options: ReadOptions, depth: int) -> None:
        if depth >= _ARCHIVE_DEPTH:
            raise BadInput("it is an archive in an archive in an archive. Unpack it first.")
        with TemporaryDirectory(prefix="afterwit-") as name:
            folder = Path(name)
            members = archives.checked(path, self._room, is_readable_kind)
            self._room -= sum(member.file_size for member in members)
            with archives.opened(path) as archive:
                archive.extractall(folder, members)  # which lets no name lead out of the folder
            # Notion writes a database as a table beside the folder of the same pages.
            files = [
                file
                for file in files_in([folder])
                if file.suffix != ".csv"
                or not file.with_name(file.stem.removesuffix("_all")).is_dir()
            ]
            sources = [f"{tally.path}/{printable(file.relative_to(folder))}" for file in files]
            self._merger.sources.update(map(mask, sources))
            for done, (file, source) in enumerate(zip(files, sources, strict=True)):
                self._progress("Reading an archive", done, len(files))
                member = self._import_file(file, source, options, lambda _: None, depth + 1)
                tally.members.append(member)
        if not files:
            raise BadInput("it is an archive that holds no file of a kind that Afterwit reads.")

    def _findings(
        self,
        path: Path,
        options: ReadOptions,
        tally: _Tally,
        advance: Callable[[int], None],
        depth: int,
    ) -> Iterator[Finding]:
        """A file that cannot be read ends with the reason, and stops no other."""
        try:
            tally.format = format = detect(path)
            if format == "export":
                self._merger.flush()
                yield from self._receiver.receive(path, tally.counts, advance)
                return
            if format == "zip":
                self._import_archive(path, tally, options, depth)
                return
            findings: Iterable[Finding] = READERS[format](path, options)
            if format in LARGEST:
                findings = list(findings)
                self._merger.expect(
                    [found for found in findings if isinstance(found, FoundFailure)]
                )
            yield from findings
            if format not in _NOT_TEXT and encoding_of(path) == "cp1252":
                yield Remark(_GUESSED_ENCODING)
        except (BadInput, OSError) as error:
            tally.is_unreadable = not tally.counts
            is_system = isinstance(error, OSError) and error.strerror
            yield Omission(f"it cannot be read: {is_system}." if is_system else str(error))

    def _take(self, found: FoundFailure, tally: _Tally) -> None:
        draft = within_limits(found)
        if draft is not found:
            tally.notes.append(f"“{shorten(mask(draft.title), 60)}” is too long, and was cut.")
        fate = self._merger.merge(draft)
        if fate == "purged":
            tally.omit(Omission("its record was purged, and stays erased", draft.line))
            return
        tally.counts[fate] += 1
        self._needing_rule += fate != "unchanged" and draft.format == "account" and not draft.rule
        if len(tally.samples) < _SAMPLES:
            kind = "lesson" if draft.is_lesson else "failure"
            texts = (draft.title, draft.error or draft.text, draft.cause, draft.rule)
            tally.samples.append(Sample(kind, *map(_glimpse, texts)))

    def _refuse_if_nothing_was_readable(self, files: list[Path], tallies: list[_Tally]) -> None:
        # A preview still reports a table's headers, so that its columns can be chosen.
        if self._dry_run and any(tally.layout.headers for tally in tallies):
            return
        if files == list(self._paths) and all(tally.is_unreadable for tally in tallies):
            reasons = (f"Cannot import {t.path}: {t.skipped[-1].reason}" for t in tallies[:10])
            raise BadInput("\n".join(reasons))

    def _report(self, files: list[FileReport]) -> ImportReport:
        notes = [f"{file.path}: {note}" for file in files for note in file.notes]
        notes += filter(None, [self._store.take_masking_notice()])
        return ImportReport(
            lessons=sum(file.lessons for file in files),
            failures=sum(file.failures for file in files),
            updated=sum(file.updated for file in files),
            unchanged=sum(file.unchanged for file in files),
            conflicts=self._merger.conflicts + self._receiver.conflicts,
            skipped=tuple(skipped for file in files for skipped in file.skipped),
            notes=tuple(notes),
            needing_rule=self._needing_rule,
            removed=self._merger.removed,
            projects={name: count for name, count in self._merger.scoped.items() if name and count},
            batch=self._batch.summary.id if self._batch.has_events else "",
            files=tuple(files),
        )
