"""`add`."""

import sys
from pathlib import Path
from typing import Any

import click

from afterwit.api.capture import MAX_SCREENSHOT_BYTES, AddAnswer
from afterwit.cli import console

_IMAGE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(cls=console.TakesText)
@click.argument("text", nargs=-1)
@click.option("--title", default="", help="By default the line that names the error.")
@click.option("--rule", default="", help="What to do from now on; it makes a proposed lesson.")
@click.option("--cause", default="", help="Why it happened.")
@click.option("--component", default="", help="The part of the system that failed.")
@click.option("--tag", "tags", multiple=True, help="A tag; repeat it for more.")
@click.option("--project", default="", help="A remote, or * for all; by default this repository.")
@click.option("--repeats", metavar="ID", default="", help="The lesson that covers it already.")
@click.option(
    "--screenshot",
    "files",
    type=_IMAGE,
    multiple=True,
    help="A PNG or JPEG of up to 1 MB. Secrets in it are not masked.",
)
@console.json_option
def add(text: tuple[str, ...], files: tuple[Path, ...], as_json: bool, **fields: Any) -> None:
    """Record an error now, with or without its rule.

    The error is TEXT or standard input. Without --rule it is kept as an unsolved failure.

    \b
    make test 2>&1 | afterwit add
    afterwit add --rule "Build indexes concurrently" < deploy.log
    """
    error = " ".join(text)
    if text == ("-",) or not (text or (sys.stdin.isatty() and (fields["title"] or files))):
        if sys.stdin.isatty():
            console.note("Paste the error. End it with Ctrl-D.")
        error = console.read_text()
    request = {**fields, "error": error, "screenshots": [_start_of(file) for file in files]}
    request["tags"] = list(fields["tags"])
    answer = console.open_memory().add(request, folder=".")
    if files:
        console.note("Masking cannot read a screenshot. Check it before you share.", fg="yellow")
    (console.print_json if as_json else _print_added)(answer)


def _start_of(file: Path) -> bytes:
    """Enough to tell that it is too large."""
    with file.open("rb") as image:
        return image.read(MAX_SCREENSHOT_BYTES + 1)


def _print_added(answer: AddAnswer) -> None:
    kind = "a failure" if answer.lesson_id else "an unsolved failure"
    console.say(f"Recorded {kind}: {answer.title} ({answer.failure_id})")
    if answer.is_repeat:
        console.say(f"Counted as another occurrence of {answer.lesson_id}.")
        return
    if answer.lesson_id:
        reach = f", for {answer.project} only" if answer.project else ""
        console.say(f"Proposed its lesson{reach} ({answer.lesson_id})")
    if answer.known:
        console.say("\nPossibly related:" if answer.known[0].weak else "\nSeen before:", bold=True)
        console.print_table([(hit.id, hit.title) for hit in answer.known])
    if not answer.lesson_id:
        console.say(f'\nOnce it is solved: afterwit lesson promote {answer.failure_id} --rule "…"')
