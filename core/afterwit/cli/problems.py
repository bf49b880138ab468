"""problems, and the decisions on them."""

from collections.abc import Sequence
from typing import Any

import click
from msgspec.structs import asdict

from afterwit import Memory
from afterwit.api.insights import PROBLEM_VIEWS, Problem
from afterwit.api.text import day
from afterwit.cli import console
from afterwit.cli.lesson_options import print_receipt

_SHOWN = 20
_TITLE_CHARACTERS = 80
_ID_CHARACTERS = len("problem_") + 10
_STATUS = {
    "needs_lesson": "no lesson",
    "returned": "came back",
    "covered": "has a lesson",
    "ignored": "ignored",
}
_LEFT_OUT = ("source_ids", "strikes", "assigned_by_way_of")
_several = click.argument("ids", nargs=-1, required=True)
_one = click.argument("problem_id", metavar="ID")


@click.group(invoke_without_command=True)
@click.option(
    "--only", type=click.Choice(list(PROBLEM_VIEWS)), default="all", help="Which of them to list."
)
@click.option("--limit", type=click.IntRange(1), help=f"[default: {_SHOWN}; with --json, all]")
@click.option(
    "--no-wait", is_flag=True, help="Group by wording what is not indexed by meaning yet."
)
@console.json_option
@click.pass_context
def problems(
    context: click.Context, only: str, limit: int | None, no_wait: bool, as_json: bool
) -> None:
    """List failures grouped by cause, the worst first.

    An ID is a problem's, or that of any failure in it.

    \b
    afterwit problems --only returned
    afterwit problems lesson problem_3f9a --rule "Link with -lm."
    """
    memory = context.obj = console.open_memory()
    insights = memory.insights
    with console.progress_bar() as progress:
        every = insights.problems(progress, wait=not no_wait)
    if context.invoked_subcommand:
        return
    found = list(filter(PROBLEM_VIEWS[only], every))
    if notice := insights.grouping_notice():
        console.note(notice, dim=True)
    if as_json:
        console.print_json({"problems": [_fields(one) for one in found[:limit]]})
    elif found:
        _print_list(found, limit or _SHOWN)
    else:
        first = "No failures yet. Record one with `afterwit add` or `afterwit import`."
        console.say("No problem is in that list." if every else first)


@problems.command()
@_one
@console.json_option
@click.pass_obj
def show(memory: Memory, problem_id: str, as_json: bool) -> None:
    """Show a problem with its failures and lessons."""
    triage = memory.insights.triage
    problem = triage.find(problem_id)
    if as_json:
        console.print_json(_fields(problem))
        return
    console.say(problem.title, bold=True)
    seen = dict.fromkeys(map(day, (problem.first_seen, problem.last_seen)))
    facts = {
        "Id": problem.id,
        "Status": _status(problem),
        "Times": f"{problem.count:,}, {' to '.join(seen)}",
        "Cost": f"{problem.cost:,g}",
        "Severity": problem.severity,
        "Recorded by": ", ".join(problem.people),
        "Assigned to": problem.assignee,
        "Lessons": ", ".join(problem.lessons),
    }
    console.print_table([fact for fact in facts.items() if fact[1]])
    console.say()
    rows = [
        (one.id, day(one.last_seen), f"{one.times:,}", _short(one.title))
        for one in triage.failures(problem)
    ]
    console.print_table(rows, ("Failure", "Last seen", "Times", "Title"))


@problems.command()
@_one
@click.option("--rule", required=True, help="What to do, so that it does not happen again.")
@click.option("--title", help="By default, the problem's.")
@click.option("--cause", help="Why it happened.")
@console.json_option
@click.pass_obj
def lesson(memory: Memory, /, problem_id: str, as_json: bool, **fields: str | None) -> None:
    """Write a problem's lesson."""
    problem = memory.insights.triage.find(problem_id)
    given = {"title": problem.title[:200]} | {name: text for name, text in fields.items() if text}
    print_receipt(memory.review.promote(problem.failures[0], given), as_json)


@problems.command()
@_one
@click.argument("lesson_id", metavar="LESSON")
@console.json_option
@click.pass_obj
def link(memory: Memory, problem_id: str, lesson_id: str, as_json: bool) -> None:
    """Say that a lesson covers a problem."""
    print_receipt(memory.insights.triage.link(problem_id, lesson_id), as_json)


@problems.command()
@_one
@click.argument("person")
@console.json_option
@click.pass_obj
def assign(memory: Memory, problem_id: str, person: str, as_json: bool) -> None:
    """Give a problem to a teammate, to "me", or to "" for nobody."""
    problem = memory.insights.triage.find(problem_id)
    print_receipt(memory.review.assign(problem.assigned_by_way_of, person), as_json)


@problems.command()
@_several
@console.json_option
@click.pass_obj
def merge(memory: Memory, ids: tuple[str, ...], as_json: bool) -> None:
    """Make one problem of several. The first keeps its id."""
    print_receipt(memory.insights.triage.merge(ids), as_json)


@problems.command()
@click.argument("failures", nargs=-1, required=True)
@console.json_option
@click.pass_obj
def split(memory: Memory, failures: tuple[str, ...], as_json: bool) -> None:
    """Take failures out of their problem, into one of their own."""
    print_receipt(memory.insights.triage.split(failures), as_json)


@problems.command(cls=console.TakesText)
@_one
@click.argument("title")
@console.json_option
@click.pass_obj
def rename(memory: Memory, problem_id: str, title: str, as_json: bool) -> None:
    """Name a problem. "" takes the name back."""
    print_receipt(memory.insights.triage.rename(problem_id, title), as_json)


@problems.command()
@_several
@console.json_option
@click.pass_obj
def ignore(memory: Memory, ids: tuple[str, ...], as_json: bool) -> None:
    """Keep problems, and their later repeats, off the open list."""
    print_receipt(memory.insights.triage.ignore(ids), as_json)


@problems.command()
@_several
@console.json_option
@click.pass_obj
def reopen(memory: Memory, ids: tuple[str, ...], as_json: bool) -> None:
    """Stop ignoring problems."""
    print_receipt(memory.insights.triage.reopen(ids), as_json)


@problems.command()
@_several
@console.json_option
@click.pass_obj
def resolve(memory: Memory, ids: tuple[str, ...], as_json: bool) -> None:
    """Mark problems that came back as handled, until they come back again."""
    print_receipt(memory.insights.triage.resolve(ids), as_json)


def _fields(problem: Problem) -> dict[str, Any]:
    pairs = zip(problem.failures, problem.source_ids, strict=True)
    fields = {name: value for name, value in asdict(problem).items() if name not in _LEFT_OUT}
    return fields | {"failures": [{"id": key, "source_id": source} for key, source in pairs]}


def _print_list(found: Sequence[Problem], limit: int) -> None:
    rows = [
        (
            one.id[:_ID_CHARACTERS],
            f"{one.count:,}",
            f"{one.cost:,g}",
            day(one.last_seen),
            _status(one),
            _short(one.title),
        )
        for one in found[:limit]
    ]
    console.print_table(rows, ("Id", "Times", "Cost", "Last seen", "Status", "Title"))
    if len(found) > limit:
        console.say(f"And {len(found) - limit:,} more. --limit shows them.", dim=True)


def _status(problem: Problem) -> str:
    facts = [_STATUS[problem.status], "guarded" * problem.has_guard, "growing" * problem.is_growing]
    return ", ".join(filter(None, [*facts, problem.assignee and f"with {problem.assignee}"]))


def _short(title: str) -> str:
    return title if len(title) <= _TITLE_CHARACTERS else f"{title[: _TITLE_CHARACTERS - 1]}…"
