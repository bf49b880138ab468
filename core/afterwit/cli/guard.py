"""Holding a change against the lessons, and looking after their guards."""

import os
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click
import msgspec

from afterwit import BadInput, Failed, Memory
from afterwit.api import guards as api
from afterwit.cli import console, guard_output

if TYPE_CHECKING:
    from afterwit.api.guards import Guard, GuardAnswer

# The installed git hook stops a commit on this status alone, since a crash also ends with 1.
_STOPS_THE_COMMIT = 10
_LARGEST_DIFF = 100_000_000


class _TakesDash(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A lone `-` is the diff on standard input, and no subcommand."""
        if self.commands.keys().isdisjoint(args[:1]):
            args = ["--stdin" if each == "-" else each for each in args]
        return super().parse_args(ctx, args)


@click.group(cls=_TakesDash, invoke_without_command=True, subcommand_metavar="[- | COMMAND]")
@click.option("--staged", is_flag=True, help="The staged change.")
@click.option("--base", metavar="REF", help="The commits that REF lacks.")
@click.option("--all", "everything", is_flag=True, help="Every line of every file.")
@click.option("--stdin", "reads_diff", is_flag=True, help="A diff on standard input; also -.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "github", "sarif"]),
    default="text",
    help="With github, findings show in the pull request.",
)
@click.option("--strict", is_flag=True, help="Also fail if a guard or a file had to be skipped.")
@click.option("--hook", is_flag=True, help="For git hooks: outside CI, only a finding fails.")
@console.json_option
@click.pass_context
def guard(
    context: click.Context,
    staged: bool,
    base: str | None,
    everything: bool,
    reads_diff: bool,
    form: str,
    strict: bool,
    hook: bool,
    as_json: bool,
) -> None:
    """Hold a change against the lessons.

    By default it is the uncommitted change. The guard of an approved lesson gives an error, and
    status 1. That of a proposed lesson gives a note, and so does taking out a past fix.

    \b
    Example:
      afterwit guard install
      afterwit guard --base origin/main --format github
    """
    if context.invoked_subcommand:
        return
    if staged + (base is not None) + everything + reads_diff > 1:
        raise click.UsageError("Give only one of --staged, --base, --all and -.")
    if base is not None and not base.strip():
        raise click.UsageError("--base is empty. Name a branch or a commit.")
    if as_json and form != "text":
        raise click.UsageError("Give either --json or --format.")
    if hook:  # `pre-commit run --from-ref` stages nothing
        base = base or os.environ.get("PRE_COMMIT_FROM_REF")
    api.warm_up()
    try:
        answer = _checked(console.open_memory(), staged, base or "", everything, reads_diff)
        guard_output.print_answer(answer, "json" if as_json else form, is_hook=hook)
    except Exception as error:
        if not hook or os.environ.get("CI"):
            raise
        console.note(f"Afterwit did not check this commit: {error}", fg="yellow")
        return
    if answer.has_errors or (strict and answer.skipped):
        context.exit(_STOPS_THE_COMMIT if hook else 1)


def _checked(
    memory: Memory, staged: bool, base: str, everything: bool, reads_diff: bool
) -> "GuardAnswer":
    if everything:
        with console.progress_bar() as progress:
            return memory.guards.check_all(progress=progress)
    if not reads_diff:
        return memory.guards.check(staged=staged, base=base)
    if sys.stdin.isatty():
        console.note("Reading a diff from standard input. End it with Ctrl-D.")
    content = sys.stdin.buffer.read(_LARGEST_DIFF + 1)
    if len(content) > _LARGEST_DIFF:
        raise BadInput("That diff is over 100 MB. Use --base or --all.")
    is_wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")  # as PowerShell's `>` writes it
    return memory.guards.check_diff(content.decode("utf-16" if is_wide else "utf-8-sig", "replace"))


@guard.command()
def install() -> None:
    """Check each commit in this repository. A hook that is there already keeps running.

    \b
    Example:
      afterwit guard install
    """
    console.say(f"Each commit is now held against the lessons, by {api.install_git_hook()}.")


@guard.command()
def uninstall() -> None:
    """Take the git hook out again.

    \b
    Example:
      afterwit guard uninstall
    """
    hook = api.uninstall_git_hook()
    console.say(f"Took it out of {hook}." if hook else "This repository has no such hook.")


@guard.command()
@click.argument("lesson_id", metavar="ID")
@click.argument("file", type=click.File("rb"))
@click.option("--replace", "number", type=int, metavar="N", help="Put it in place of guard N.")
@console.json_option
def add(lesson_id: str, file: IO[bytes], number: int | None, as_json: bool) -> None:
    """Give a lesson the guard in a JSON or YAML file, if it passes its proof.

    Where the lesson has a fix's diff, the code before and after it are examples too. A
    replacement must also pass the good examples of the guard that it replaces.

    \b
    Example:
      echo '{"language": "python", "pattern": "requests.get($URL)",
             "bad": ["requests.get(url)"], "good": ["requests.get(url, timeout=5)"]}' |
        afterwit guard add lesson_1a2b3c4d -
    """
    memory = console.open_memory()
    guards, new = _guards_of(memory, lesson_id, number), _read_guard(file)
    new = memory.guards.with_fix_examples(lesson_id, new)
    if number is None:
        guards += [] if new in guards else [new]
    else:
        good = tuple(dict.fromkeys([*new.good, *guards[number - 1].good]))
        guards[number - 1] = msgspec.structs.replace(new, good=good)
    _save(memory, lesson_id, guards, as_json)


@guard.command()
@click.argument("lesson_id", metavar="ID")
@console.json_option
def draft(lesson_id: str, as_json: bool) -> None:
    """Have Gemini draft a guard. It waits in the review queue, if it passes its proof.

    It sends the lesson, and the code of its fix.

    \b
    Example:
      afterwit guard draft lesson_1a2b3c4d
    """
    from afterwit.cli.lesson_options import print_receipt

    memory = console.open_memory()
    with console.progress_bar() as progress:
        drafted = memory.assistant.draft_guard(lesson_id, progress=progress)
    if drafted.fault:
        raise Failed(f"Gemini's last draft is refused: {drafted.fault}. Nothing was kept.")
    receipt = memory.guards.add_draft(lesson_id, drafted.guard, drafted_by=drafted.drafted_by)
    if not as_json:
        guard_output.print_guards([drafted.guard], as_json)
    print_receipt(receipt, as_json)


@guard.command("set")
@click.argument("lesson_id", metavar="ID")
@click.argument("state", type=click.Choice(["on", "off", "removed"]))
@click.option("--number", type=int, metavar="N", help="Only guard N of the lesson.")
@console.json_option
def set_state(lesson_id: str, state: str, number: int | None, as_json: bool) -> None:
    """Switch a lesson's guards on or off, or remove them. Switching on needs the proof.

    \b
    Example:
      afterwit guard set starter-unquoted-variable-splits off
    """
    memory = console.open_memory()
    guards = [
        msgspec.structs.replace(each, off=state == "off") if number in (None, at) else each
        for at, each in enumerate(_guards_of(memory, lesson_id, number), 1)
        if state != "removed" or number not in (None, at)
    ]
    _save(memory, lesson_id, guards, as_json)


@guard.command("try")
@click.argument("file", type=click.File("rb"))
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False))
@console.json_option
def try_out(file: IO[bytes], folder: str, as_json: bool) -> None:
    """Prove the guard in a file, and show what it finds in a folder. Nothing is stored.

    \b
    Example:
      afterwit guard try no-timeout.yaml src
    """
    tryout = console.open_memory().guards.try_out(_read_guard(file), folder)
    guard_output.print_tryout(tryout, as_json)
    if tryout.proof.fault:
        click.get_current_context().exit(1)


@guard.command("list")
@click.argument("lesson_id", metavar="[ID]", required=False)
@console.json_option
def list_guards(lesson_id: str | None, as_json: bool) -> None:
    """List the lessons with guards and what they caught, or one lesson's guards in full.

    \b
    Example:
      afterwit guard list
    """
    memory = console.open_memory()
    if lesson_id:
        guard_output.print_guards(_guards_of(memory, lesson_id, None), as_json)
    else:
        guard_output.print_lessons(memory.guards.lessons(), memory.guards.counts(), as_json)


@guard.command()
@click.argument("place", metavar="PATH:LINE")
@click.option("--lesson", "lesson_id", default="", help="Which, if several have a finding there.")
@click.option("--reason", default="", help="Why the code is right.")
@console.json_option
def report(place: str, lesson_id: str, reason: str, as_json: bool) -> None:
    """Say that a finding is wrong. It goes to the false-positive queue with the matched lines.

    \b
    Example:
      afterwit guard report app/jobs.py:42 --reason "The table is empty until launch"
    """
    path, _, line = place.rpartition(":")
    if not (path and line.isdecimal() and len(line) < 10):
        raise click.BadParameter("write it like app/jobs.py:42", param_hint="PATH:LINE")
    stored = console.open_memory().guards.report(
        Path(path), int(line), lesson=lesson_id, note=reason
    )
    if as_json:
        console.print_json({"report_id": stored.id, "lesson_id": stored.record.lesson})
        return
    audience = ", where the team sees it" if stored.scope == "team" else ""
    console.say(f"Reported. This code waits in the false-positive queue{audience}:\n")
    console.say(stored.record.snippet)


def _guards_of(memory: Memory, lesson_id: str, number: int | None) -> list["Guard"]:
    stored = memory.show(lesson_id).stored
    if stored.kind != "lesson":
        raise BadInput(f"{lesson_id!r} is a {stored.kind}, and only a lesson has guards.")
    if number is not None and not 0 < number <= len(stored.record.guards):
        raise BadInput(f"It has no guard {number}. See `afterwit guard list {lesson_id}`.")
    return list(stored.record.guards)


def _save(memory: Memory, lesson_id: str, guards: list["Guard"], as_json: bool) -> None:
    from afterwit.cli.lesson_options import print_receipt

    print_receipt(memory.review.edit(lesson_id, {"guards": guards}), as_json)


def _read_guard(file: IO[bytes]) -> "Guard":
    import yaml

    content = file.read(console.MAX_REQUEST_BYTES)
    try:
        is_json = content.lstrip().startswith(b"{") and b'"' in content[:40]
        return api.parse_guard(msgspec.json.decode(content) if is_json else yaml.safe_load(content))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{file.name} is neither JSON nor YAML: {error}") from error
