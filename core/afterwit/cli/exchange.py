"""`import` and `export`."""

from datetime import datetime
from functools import partial
from typing import get_args

import click
import msgspec

from afterwit import BadInput, Cancelled
from afterwit.api.exchange import (
    ColumnRole,
    DateOrder,
    Exchange,
    FileReport,
    ImportReport,
    ReadOptions,
)
from afterwit.cli import console

_ROLES: dict[str, ColumnRole] = {role: role for role in get_args(ColumnRole.__value__)}
_SHOWN_SKIPS = 30
_SHOWN_SAMPLES = 5


@click.command("import")
@click.argument("paths", nargs=-1, metavar="PATH...")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and write nothing.")
@click.option("--no-wait", is_flag=True, help="End before the records are indexed by meaning.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=HEADER",
    help=f"Correct a table's guessed column; ROLE= uses none. Roles: {', '.join(_ROLES)}.",
)
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024.")
@click.option("--list", "lists", is_flag=True, help="List earlier imports instead.")
@click.option("--undo", metavar="ID", help="Undo an earlier import instead.")
@click.option(
    "--widen", metavar="ID", help="Let an import's lessons apply in every project instead."
)
@click.option(
    "--reread", is_flag=True, help="Replace lessons that an earlier release guessed instead."
)
@console.json_option
def import_(
    paths: tuple[str, ...],
    dry_run: bool,
    no_wait: bool,
    columns: tuple[str, ...],
    date_order: DateOrder | None,
    lists: bool,
    undo: str | None,
    widen: str | None,
    reread: bool,
    as_json: bool,
) -> None:
    """Import documents, tickets, test reports, logs or an export.

    A PATH is a file or a folder, and its format is detected. Repeating an import adds nothing,
    and a changed file updates its records.

    \b
    Examples:
      afterwit import docs/postmortems jira-export.csv
      afterwit import incidents.xlsx --dry-run --column "cause=Why it happened"
    """
    modes = [bool(paths), reread, lists, undo is not None, widen is not None]
    if modes.count(True) != 1 or (dry_run and not (paths or reread)):
        raise click.UsageError("Give one of: PATH..., --list, --undo ID, --widen ID, --reread.")
    if lists:
        _list_imports(as_json)
        return
    if undo is not None:
        _undo_import(undo, as_json)
        return
    exchange = console.open_memory().exchange
    if widen is not None:
        widened = exchange.widen_import(widen)
        if as_json:
            console.print_json({"widened": widened})
        else:
            console.say(f"Widened {counted(widened, 'lesson')} to every project.")
        return
    options = ReadOptions(columns=dict(map(_chosen_column, columns)), date_order=date_order)
    try:
        with console.progress_bar() as progress:
            read = (
                exchange.reread
                if reread
                else partial(exchange.import_paths, paths, options=options)
            )
            report = read(dry_run=dry_run, wait=not no_wait, progress=progress)
    except KeyboardInterrupt as error:
        raise Cancelled("Cancelled. Repeat the import to finish it.") from error
    if as_json:
        answer = msgspec.structs.asdict(report)
        if not dry_run:
            del answer["files"]
        console.print_json(answer)
    else:
        _print_report(report, dry_run=dry_run)
        if not reread:
            offer_rereading(exchange)


def offer_rereading(exchange: Exchange) -> None:
    if guessed := exchange.guessed_lessons():
        console.note(
            f"An earlier release guessed {counted(guessed, 'lesson')} from documents. "
            "`afterwit import --reread` replaces them, and can be undone."
        )


@click.command()
@click.argument("path")
@click.option(
    "--format",
    type=click.Choice(["jsonl", "markdown", "csv", "graphml", "html"], case_sensitive=False),
    help="By default the suffix of PATH decides, else jsonl.",
)
@click.option("--replace", is_flag=True, help="Replace PATH even if it is not an earlier export.")
@click.option(
    "--id",
    "--lesson",
    "ids",
    metavar="ID",
    multiple=True,
    help="HTML: only this lesson or failure. Repeatable.",
)
@click.option("--private", is_flag=True, help="HTML: in a team, include your private records.")
@click.option("--lessons-only", is_flag=True, help="HTML: leave out failures that have no lesson.")
@console.json_option
def export(
    path: str,
    format: str | None,
    replace: bool,
    ids: tuple[str, ...],
    private: bool,
    lessons_only: bool,
    as_json: bool,
) -> None:
    """Export the store as JSON Lines, Markdown, CSV, GraphML or a web page.

    JSON Lines is lossless, and `import` reads it. Markdown writes a folder that Obsidian opens.
    HTML is one searchable file for people without the app. Private records are included, except
    on a team's web page.

    \b
    Examples:
      afterwit export everything.jsonl
      afterwit export vault --format markdown
      afterwit export lessons.html
      afterwit export one.html --id ID
    """
    if path == "-":
        raise click.UsageError("An export is a file or a folder, not standard output. Name one.")
    with console.progress_bar() as progress:
        exchange = console.open_memory().exchange
        report = exchange.export(
            path,
            format,
            replace=replace,
            ids=ids,
            private=private,
            lessons_only=lessons_only,
            progress=progress,
        )
    if as_json:
        console.print_json(report)
    else:
        units = {"jsonl": "event", "csv": "row", "markdown": "note", "html": "record"}
        counts = counted(report.count, units.get(report.format, "node"))
        console.say(f"Exported {counts} to {report.path}.")
    if report.private:
        console.note(f"It shows {counted(report.private, 'private record')}.", fg="yellow")
    if report.withheld:
        console.note(f"Left out {counted(report.withheld, 'private record')}; --private adds them.")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _chosen_column(choice: str) -> tuple[ColumnRole, str]:
    role, equals, header = choice.partition("=")
    if not equals or role.strip().lower() not in _ROLES:
        raise BadInput(f"--column {choice!r} must be ROLE=HEADER. Roles: {', '.join(_ROLES)}.")
    return _ROLES[role.strip().lower()], header.strip()


def _print_report(report: ImportReport, *, dry_run: bool) -> None:
    for file in report.files if dry_run else ():
        _print_preview(file)
    for skipped in report.skipped[:_SHOWN_SKIPS]:
        reason = skipped.reason.removeprefix(f"line {skipped.source.rpartition(':')[2]}: ")
        console.say(f"Skipped {skipped.source}: {reason}", fg="yellow")
    if len(report.skipped) > _SHOWN_SKIPS:
        console.say(f"Skipped {len(report.skipped) - _SHOWN_SKIPS:,} more; --json lists them.")
    for note in report.notes:
        console.say(note, fg="yellow")
    console.say(
        f"{'Would import' if dry_run else 'Imported'} {counted(report.lessons, 'lesson')} and "
        f"{counted(report.failures, 'failure')}; {report.updated:,} updated, "
        f"{report.unchanged:,} unchanged, {len(report.skipped):,} skipped.",
        bold=True,
    )
    if report.removed:
        done = "Would remove" if dry_run else "Removed"
        console.say(f"{done} {counted(report.removed, 'record')} that an earlier release guessed.")
    if report.needing_rule:
        console.say(
            f"No rule is stated in {counted(report.needing_rule, 'document')}. "
            "Give each one with `afterwit review list --queue needs_rule`."
        )
    for project, count in report.projects.items():
        console.say(
            f"Limited to {project}, whose repository holds the files: {counted(count, 'lesson')}."
        )
    if report.projects and report.batch:
        console.say(f"To apply them in every project: afterwit import --widen {report.batch}")
    if report.conflicts:
        console.say(
            f"{counted(report.conflicts, 'update')} would change your records, which were kept. "
            "Decide with `afterwit review list`."
        )
    if report.batch:
        console.say(f"To undo: afterwit import --undo {report.batch}", dim=True)


def _print_preview(file: FileReport) -> None:
    if not file.samples:
        return
    console.say(f"{file.path} ({file.format})", bold=True)
    if file.columns:
        console.say("  " + ", ".join(f"{role}={header}" for role, header in file.columns.items()))
    for sample in file.samples[:_SHOWN_SAMPLES]:
        console.say(f"  {sample.kind:8} {sample.title}")
    rest = file.lessons + file.failures + file.updated + file.unchanged - _SHOWN_SAMPLES
    if rest > 0:
        console.say(f"  and {rest:,} more")


def _list_imports(as_json: bool) -> None:
    batches = console.open_memory().exchange.imports()
    if as_json:
        console.print_json({"imports": batches})
        return
    rows = [
        (
            batch.id,
            f"{datetime.fromtimestamp(batch.at):%Y-%m-%d %H:%M}",
            "undone" if batch.is_undone else "finished" if batch.is_finished else "unfinished",
            *(batch.lessons, batch.failures, batch.updated),
            batch.paths[0] + (f" and {len(batch.paths) - 1} more" if batch.paths[1:] else ""),
        )
        for batch in batches
    ]
    if rows:
        console.print_table(rows, ("ID", "When", "State", "Lessons", "Failures", "Updated", "From"))
    else:
        console.say("Nothing has been imported yet.")


def _undo_import(batch: str, as_json: bool) -> None:
    with console.progress_bar() as progress:
        undone = console.open_memory().exchange.undo_import(batch, progress=progress)
    if as_json:
        console.print_json(undone)
        return
    console.say(f"Removed {counted(undone.removed, 'record')} and reverted {undone.reverted:,}.")
    if undone.kept:
        console.say(f"Kept {undone.kept:,} that someone has edited, shared or built on since.")
