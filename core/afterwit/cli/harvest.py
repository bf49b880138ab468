"""Lessons from a repository's history."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from afterwit.api.runs import Harvest
from afterwit.cli import console
from afterwit.cli.access import ask_about_settings
from afterwit.cli.sandboxing import POSITIVE, no_sandbox, stopping


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option("--last", type=click.IntRange(1), default=100, metavar="N", help="Default: 100.")
@click.option(
    "--timeout", "seconds", type=POSITIVE, default=300, metavar="S", help="For a run. Default: 300."
)
@click.option("--jobs", "workers", type=click.IntRange(1), metavar="N", help="Commits at a time.")
@click.option("--again", is_flag=True, help="Also test what an earlier harvest ruled out.")
@no_sandbox
@console.json_option
def harvest(command: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Turn this repository's fix commits into verified lessons.

    For each of the last N commits that changes both tests and source, COMMAND runs in the sandbox
    on the source before and after it. {tests} stands for the commit's test files. Your files stay
    as they are. Ctrl-C keeps what was found, and the same command goes on from there.

    \b
    Examples:
      afterwit harvest --last 200 -- pytest {tests}
      afterwit harvest -- go test ./...
    """
    memory = console.open_memory()
    ask_about_settings(memory.runs, Path.cwd())
    with stopping() as stop, console.progress_bar() as progress:
        found = memory.harvest.run(Path.cwd(), command, stop=stop, progress=progress, **options)
        if found.lessons and not stop.is_set():
            memory.build_index(progress)
    if as_json:
        lessons = [{"id": e.lesson, "commit": e.commit, "tier": "verified"} for e in found.lessons]
        skipped = [{"commit": each.commit, "reason": each.reason} for each in found.skipped]
        console.print_json({"lessons": lessons, "skipped": skipped})
    else:
        _print(found)
    if found.left:
        console.note(f"Stopped with {found.left} to go. The same command goes on from here.")
    click.get_current_context().exit(int(bool(found.left)))


def _print(found: Harvest) -> None:
    for each in found.commits:
        if each.lesson or each.was_tested:
            verdict = "lesson" if each.lesson else "skipped"
            console.say(f"{verdict:9}", fg="green" if each.lesson else None, nl=False)
            console.say(f"{each.commit[:10]}  {each.subject}")
            console.say(f"{'':21}{each.lesson or each.reason}", dim=True)
    untested = Counter(
        e.reason.partition(": lesson_")[0] for e in found.skipped if not e.was_tested
    )
    for reason, count in untested.most_common():
        console.say(f"{'skipped':9}{_counted(count, 'commit'):12}{reason.rstrip('.')}.")
    lessons = _counted(len(found.lessons), "verified lesson")
    console.say(f"\n{lessons} from {_counted(len(found.commits), 'commit')} of {found.project}.")
    if found.lessons:
        console.say("Review them as one batch:   afterwit review list")
        console.say("Test today's code on them:  afterwit verify --all --current")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
