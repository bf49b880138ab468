"""Running lessons' checks in the sandbox."""

import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

from afterwit import BadInput
from afterwit.api.records import Lesson, Stored
from afterwit.api.runs import (
    Check,
    RunOptions,
    Runs,
    junit_xml,
)
from afterwit.cli import console, run_output
from afterwit.cli.access import ask_about_settings
from afterwit.cli.sandboxing import POSITIVE, no_sandbox, stopping


@click.command()
@click.argument("lesson_ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every check, the most in doubt first.")
@click.option("--current", is_flag=True, help="Test today's code: is a failure back?")
@click.option("--yes", is_flag=True, help="Ask nothing: run your own, starter and approved checks.")
@click.option("--budget", type=POSITIVE, metavar="S", help="Skip what has not ended by then.")
@click.option("--jobs", "workers", type=click.IntRange(1), metavar="N", help="Checks at a time.")
@click.option("--junit", type=click.File("wb", lazy=False), help="Write JUnit XML to this file.")
@click.option("--strict", is_flag=True, help="With --json too, exit with 1 on a failure.")
@no_sandbox
@console.json_option
def verify(
    lesson_ids: tuple[str, ...],
    everything: bool,
    yes: bool,
    junit: Any,
    strict: bool,
    bare: bool,
    as_json: bool,
    **pace: Any,
) -> None:
    """Run lessons' checks, and record what they show.

    A check replays a failure and its fix. With --current, only the lesson's own tests run, on
    your working tree.

    A check that you did not write is shown in full and needs your consent. Without a terminal
    to ask on, it is skipped. The exit status is 1 if a lesson is contradicted or has regressed;
    with --json, only under --strict.

    \b
    Examples:
      afterwit verify starter-unique-index-blocks-writes
      afterwit verify --all --current --yes --budget 600 --junit lessons.xml
    """
    if bool(lesson_ids) == everything:
        raise BadInput("Name a lesson's id, or use --all, but not both.")
    runs = console.open_memory().runs
    lessons = runs.lessons_to_verify(lesson_ids or None)
    if not yes and sys.stdin.isatty():
        _ask_consent(runs, lessons)
        ask_about_settings(runs, Path.cwd())
    is_live = len(lessons) == 1 and not as_json
    with stopping() as stop, console.progress_bar() as progress:
        options = RunOptions(
            folder=Path.cwd(),
            bare=bare,
            stop=stop,
            on_step=(lambda step: console.note(f"--- {step}", bold=True)) if is_live else None,
            on_output=run_output.show_safely if is_live else None,
        )
        results = runs.verify(
            [lesson.id for lesson in lessons],
            options,
            assume_consent=yes,
            progress=(lambda *_: None) if is_live else progress,
            **pace,
        )
    if junit:
        junit.write(junit_xml(results).encode())
    if as_json:
        console.print_json({"results": [run_output.verification_json(each) for each in results]})
    else:
        run_output.print_verdicts(results)
    is_bad = any(each.verdict in ("contradicted", "regressed") for each in results)
    has_failed = is_bad and (strict or not as_json)
    click.get_current_context().exit(int(stop.is_set() or has_failed))


@click.command()
@click.argument("lesson_id", metavar="ID")
@click.option("--set", "source", type=click.File("rb"), help="A JSON or TOML file; - for input.")
@click.option("--remove", is_flag=True, help="Take the check off the lesson.")
@console.json_option
def check(lesson_id: str, source: Any, remove: bool, as_json: bool) -> None:
    """Show, set or remove a lesson's check.

    \b
    Examples:
      afterwit check starter-money-in-floats --json > check.json
      afterwit check lesson_9c1e --set check.json
    """
    if source and remove:
        raise BadInput("Use --set or --remove, but not both.")
    runs = console.open_memory().runs
    if source or remove:
        change = runs.set_check(lesson_id, _parse_check(source.read()) if source else None)
        console.note("The change waits for a reviewer." if change.awaits_review else "Saved.")
    current = runs.lessons_to_verify([lesson_id])[0].record.check
    if as_json:
        console.print_json(current)
    elif current:
        run_output.print_check(current)
    else:
        console.say("It has no check.")


def _ask_consent(runs: Runs, lessons: Sequence[Stored[Lesson]]) -> None:
    for lesson in lessons:
        if lesson.record.check and not runs.has_consent(lesson.record.check):
            console.note(f"\n{lesson.record.title}", bold=True, underline=True)
            run_output.print_check(lesson.record.check, err=True)
            if click.confirm("\nRun this check, now and while it stays the same?", err=True):
                runs.give_consent(lesson.record.check)


def _parse_check(content: bytes) -> Check:
    try:
        text = content.decode("utf-8-sig")
        fields = msgspec.json.decode(text) if text.lstrip()[:1] == "{" else tomllib.loads(text)
        if unknown := fields.keys() - set(Check.__struct_fields__):
            raise ValueError(f"it has no field {min(unknown)!r}")
        return msgspec.convert(fields, Check)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise BadInput(f"That is not a check: {error}. Correct the file and retry.") from error
