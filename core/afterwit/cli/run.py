"""Running a command in the sandbox, and keeping the lesson that it leads to."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from afterwit import NotFound
from afterwit.api.runs import (
    Job,
    LessonFromRuns,
    Limits,
    RunReport,
    Runs,
)
from afterwit.cli import console
from afterwit.cli.access import ask_about_settings
from afterwit.cli.sandboxing import POSITIVE, no_sandbox, stopping

_MB = 1024 * 1024
_MOST_LINES = 60
_LIMITS = Limits()


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option(
    "--timeout", type=POSITIVE, default=_LIMITS.seconds, metavar="S", help="Default: 120."
)
@click.option(
    "--memory",
    "megabytes",
    type=click.IntRange(1),
    default=_LIMITS.memory_bytes // _MB,
    metavar="MB",
    help="For all its processes together. Default: 2048.",
)
@click.option("--postgres", is_flag=True, help="Start a throw-away PostgreSQL for it.")
@click.option("--image", default="", help="Run in this Docker or Podman image.")
@no_sandbox
@console.json_option
def run(
    command: tuple[str, ...], timeout: float, megabytes: int, as_json: bool, **job: Any
) -> None:
    """Run a command in the sandbox, on a copy of this folder.

    A failure shows the lessons that match it. When it passes later, a lesson is drafted from
    what changed: files, the command, a variable or a version. The exit status is 1 if the command
    did not pass; with --json it is 0, and the answer has the command's own.

    \b
    Examples:
      afterwit run --timeout 60 -- pytest -x
      afterwit run -- TZ=UTC cargo test
    """
    runs = console.open_memory().runs
    if not as_json:
        ask_about_settings(runs, Path.cwd())
    limits = Limits(seconds=timeout, memory_bytes=megabytes * _MB)
    with stopping() as stop:
        report = runs.run(
            Job(command=command, folder=Path.cwd(), limits=limits, **job),
            on_output=None if as_json else pass_on,
            stop=stop,
        )
    if as_json:
        console.print_json(run_json(report))
        return
    print_report(report)
    if report.draft:
        _offer(runs, report.draft)
    click.get_current_context().exit(0 if report.result.passed else 1)


@click.command()
@click.argument("attempt_id", metavar="[ATTEMPT]", default="")
@click.option("--title", help="In place of the drafted title.")
@click.option("--rule", help="What to do next time.")
@click.option("--cause", help="Why it failed.")
@console.json_option
def keep(attempt_id: str, as_json: bool, **fields: str | None) -> None:
    """Save the lesson that `run` drafted last, or with this attempt.

    \b
    Example:
      afterwit keep --rule "Open spreadsheet exports as utf-8-sig."
    """
    runs = console.open_memory().runs
    draft = runs.waiting_draft(attempt_id)
    if draft is None:
        raise NotFound(
            f"No draft waits{' for that attempt' * bool(attempt_id)}. `afterwit run` offers one "
            "when a command that failed comes to pass."
        )
    if not (fields["rule"] or as_json) and _can_ask():
        _show(draft)
        console.note(f"Enter keeps this one: {draft.lesson.rule}", dim=True)
        fields["rule"] = _ask_rule()
    lesson = runs.save_draft(draft, **{name: text for name, text in fields.items() if text})
    if as_json:
        console.print_json({"id": lesson.id})
    else:
        console.say(f"Saved as {lesson.id}: {lesson.record.title}")


def _offer(runs: Runs, draft: LessonFromRuns) -> None:
    _show(draft)
    if _can_ask():
        console.note("Answer to keep it as a lesson. Enter leaves it for later.", dim=True)
        with suppress(click.Abort):  # The command passed, whatever becomes of the question.
            if rule := _ask_rule():
                console.note(f"Saved as {runs.save_draft(draft, rule=rule).id}.")
                return
    console.note(f'To keep it as a lesson: afterwit keep {draft.passed} --rule "…"')


def _show(draft: LessonFromRuns) -> None:
    console.note(f"\nIt failed before: {draft.lesson.title}", bold=True)
    lines = draft.diff.splitlines()
    for line in lines[:_MOST_LINES]:
        console.note(line, fg={"+": "green", "-": "red"}.get(line[:1]))
    if lines[_MOST_LINES:]:
        console.note(f"[{len(lines) - _MOST_LINES} more lines]", dim=True)
    console.note(draft.why_no_check or "Its check replays both runs.", dim=True)


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _ask_rule() -> str:
    answer: str = click.prompt(
        "What is the rule?", "", show_default=False, prompt_suffix=" ", err=True
    )
    return answer.strip()


def pass_on(stream: str, text: str) -> None:
    click.echo(text, nl=False, err=stream == "stderr", color=True)


def run_json(report: RunReport) -> dict[str, Any]:
    result = report.result
    names = ("exit_code", "timed_out", "stdout", "stderr", "isolation", "status", "environment")
    return {name: getattr(result, name) for name in names} | {
        "seconds": round(result.seconds, 3),
        "notes": result.notes,
        "attempt_id": report.recorded.attempt,
        "failure_id": report.recorded.failure or None,
        "lessons": report.lessons,
        "draft": report.draft and report.draft.lesson,
        "diff": report.draft and report.draft.diff,
    }


def print_report(report: RunReport) -> None:
    result = report.result
    for text in result.notes:
        console.note(text, dim=True)
    console.note(
        f"\nThe command {result.status.label} (exit code {result.exit_code}, "
        f"{result.seconds:.2f} s, isolation: {result.isolation}).",
        fg="green" if result.passed else "red",
    )
    if report.recorded.failure and not report.lessons:
        console.note("No lesson matches. Fix it and run it again to draft one.")
    for lesson in report.lessons:
        console.note(f"\nKnown lesson: {lesson.title}", bold=True)
        console.note(f"  {lesson.rule or lesson.past_fix}\n  afterwit show {lesson.lesson_id}")
