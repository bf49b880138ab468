"""What commands share: the store, JSON in and out, text for people, and progress bars."""

import codecs
import io
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
import msgspec

from afterwit import BadInput, Memory, Progress
from afterwit.api.text import for_terminal

MAX_REQUEST_BYTES = 8_000_000
_LIKE_AN_OPTION = re.compile(r"--?[A-Za-z][\w-]*(=\S*)?")


def _pass_json_on(context: click.Context, _: click.Parameter, is_given: bool) -> bool:
    """`problems --json show ID` answers in JSON too."""
    if is_given and isinstance(context.command, click.Group):
        context.default_map = {name: {"as_json": True} for name in context.command.commands}
    return is_given


json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_pass_json_on, help="Answer in JSON."
)


class TakesText(click.Command):
    """Its text may start with a dash, as "-bash: make: command not found" does.

    With `ignore_unknown_options`, so may a single word. By itself, click would find a -h in it.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
        takes_value = {name: not option.is_flag for option in own for name in option.opts}
        options, words, rest = list[str](), list[str](), iter(args)
        for word in rest:
            is_mistyped = _LIKE_AN_OPTION.fullmatch(word) and not ctx.ignore_unknown_options
            if word == "--":
                words += rest
            elif takes_value.get(word):
                if (value := next(rest, None)) is None:
                    raise click.BadOptionUsage(word, f"Option {word!r} requires an argument.", ctx)
                options += [word, value]
            elif word.partition("=")[0] in takes_value or is_mistyped:
                options.append(word)
            else:
                words.append(word)
        return super().parse_args(ctx, [*options, "--", *words])


def open_memory() -> Memory:
    """The store of AFTERWIT_HOME, closed when the command ends."""
    context = click.get_current_context()
    memory = context.with_resource(Memory())

    @context.call_on_close
    def tell_what_was_masked() -> None:
        if notice := memory.take_masking_notice():
            note(notice, fg="yellow")

    return memory


def tolerate_any_text() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def say(text: str = "", **style: Any) -> None:
    """A line for people on standard output. `style` is that of `click.style`."""
    click.secho(for_terminal(text), **style)


def note(text: str, **style: Any) -> None:
    """A line on standard error, which leaves standard output to the answer."""
    click.secho(for_terminal(text), err=True, **style)


def print_table(rows: Sequence[Sequence[object]], header: Sequence[str] = ()) -> None:
    cells = [[" ".join(for_terminal(str(cell)).split()) for cell in row] for row in rows]
    lines = [list(header), *cells] if header else cells
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        text = "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        say(text.rstrip(), bold=True if header and number == 0 else None)


def print_json(value: object) -> None:
    """One line of UTF-8, flushed, so that `--jsonl` works as a conversation."""
    click.echo(msgspec.json.encode(value))


def read_text() -> str:
    """Standard input. Of more than the limit: its start, its end and the errors between them."""
    from afterwit.api.text import condensed

    chunk = sys.stdin.buffer.read(MAX_REQUEST_BYTES)
    encoding = "utf-16" if chunk[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    kept = decoder.decode(chunk)
    while chunk := sys.stdin.buffer.read(MAX_REQUEST_BYTES):
        kept = condensed(kept + decoder.decode(chunk), MAX_REQUEST_BYTES // 8)
    return kept + decoder.decode(b"", final=True)


def read_request() -> dict[str, Any]:
    """One JSON object from standard input."""
    if sys.stdin.isatty():
        note("Reading one JSON object from standard input. End it with Ctrl-D.")
    return _parse(sys.stdin.buffer.read(MAX_REQUEST_BYTES + 1))


def answer_lines(answer: Callable[[dict[str, Any]], object], on_error: dict[str, Any]) -> None:
    """One answer for each line of standard input, so that answers and requests stay in step.

    A bad line gets its error, with the fields of `on_error`, and the exit status is then 2.
    """
    status = 0
    for line in sys.stdin.buffer:
        if not line.strip():
            continue
        try:
            print_json(answer(_parse(line)))
        except BadInput as error:
            print_json(on_error | error.to_json())
            status = error.exit_status
    if status:
        click.get_current_context().exit(status)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal's standard error; elsewhere one line for each stage."""
    if not sys.stderr.isatty():
        stages: set[str] = set()

        def announce(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages.add(stage)
                note(f"{stage}…")

        yield announce
        return

    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    screen = console.Console(stderr=True)
    with progress.Progress(*columns, console=screen, transient=True, redirect_stdout=False) as bar:
        tasks: dict[str, progress.TaskID] = {}

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                while tasks:
                    bar.remove_task(tasks.popitem()[1])
                tasks[stage] = bar.add_task(for_terminal(stage), total=total or None)
            bar.update(tasks[stage], completed=done, total=total or None)

        yield advance


def _parse(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_REQUEST_BYTES:
        raise BadInput(f"The request is over {MAX_REQUEST_BYTES:,} bytes. Shorten it and retry.")
    if not content.strip():
        raise BadInput("Standard input is empty. Send one JSON object; --help has an example.")
    try:
        request = json.loads(content, strict=False)
    except RecursionError as error:
        raise BadInput("The request is nested too deeply. Send one plain JSON object.") from error
    except ValueError as error:
        raise BadInput(f"The request is not JSON ({error}). Correct it and retry.") from error
    if not isinstance(request, dict):
        raise BadInput("The request must be one JSON object. Correct it and retry.")
    return request
