"""`search`, `recall`, and the upkeep of their indexes and models."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click
from msgspec import Struct, convert

from afterwit import BadInput
from afterwit.agents.warm import asking
from afterwit.api.records import LessonState, Tier, parse_request
from afterwit.api.search import IndexStatus, Kind, RecallAnswer, SearchAnswer, SearchFilters
from afterwit.api.text import secrets_near
from afterwit.cli import console
from afterwit.cli.results import print_recall, print_search


class _SearchLine(Struct):
    text: str = ""


def _choice_of(alias: Any) -> click.Choice[str]:
    return click.Choice(get_args(alias.__value__))


_FILTERS = (
    click.option("--kind", "kinds", type=_choice_of(Kind), multiple=True, help="Only this kind."),
    click.option(
        "--state",
        "states",
        type=_choice_of(LessonState),
        multiple=True,
        help="Only lessons in this state; by default proposed and approved.",
    ),
    click.option(
        "--tier", "tiers", type=_choice_of(Tier), multiple=True, help="Only this evidence."
    ),
    click.option("--component", default="", help="Only this component."),
    click.option(
        "--project", default="", help="Only this repository: a remote, or . for this one."
    ),
    click.option("--tag", "tags", multiple=True, help="Only records with this tag."),
    click.option("--author", default="", help="Only what this person or coding agent recorded."),
)


def filter_options[F: Callable[..., None]](command: F) -> F:
    for option in reversed(_FILTERS):
        command = option(command)
    return command


@click.command(cls=console.TakesText, context_settings={"ignore_unknown_options": True})
@click.argument("text", nargs=-1)
@click.option("--limit", type=click.IntRange(1), default=10, help="Most results; 10 by default.")
@filter_options
@click.option("--weak", is_flag=True, help="Also print the results that are far off.")
@console.json_option
@click.option("--jsonl", is_flag=True, help='One {"text": ...} a line in, one answer a line out.')
def search(
    text: tuple[str, ...], limit: int, weak: bool, as_json: bool, jsonl: bool, **filters: Any
) -> None:
    """Find lessons and failures, best first.

    TEXT is some words, an error, or - to read a whole log from standard input.

    \b
    afterwit search "writes hang during a migration"
    make test 2>&1 | afterwit search -
    """
    if jsonl:
        if text not in ((), ("-",)):
            raise BadInput("--jsonl reads its queries from standard input. Leave out TEXT.")
        memory, chosen = console.open_memory(), SearchFilters(**filters)

        def answer_line(line: dict[str, Any]) -> SearchAnswer:
            return memory.search(parse_request(line, _SearchLine).text, limit=limit, filters=chosen)

        console.answer_lines(answer_line, {"results": []})
        return
    asked = console.read_text() if text == ("-",) else " ".join(text)
    asked = secrets_near().cover(asked)  # the journal keeps it
    found = asking.search(console.open_memory(), asked, limit=limit, filters=filters)
    answer = convert(found, SearchAnswer)
    if as_json:
        console.print_json(answer)
    else:
        print_search(answer, weak=weak)


@click.command(cls=console.TakesText)
@click.argument("text", nargs=-1)
@click.option("--jsonl", is_flag=True, help="One request a line in, one answer a line out.")
@click.option("--json", "as_json", is_flag=True, help="Answer TEXT in JSON on a terminal too.")
def recall(text: tuple[str, ...], jsonl: bool, as_json: bool) -> None:
    """Get up to three lessons that fit, some possibilities, or nothing.

    Give TEXT, - for text on standard input, or there a JSON request. That has `text`, and may have
    `component`, `top_k`, `min_relevance`, `mode`, `environment` and `project`. The project is that
    of the current folder unless given. The answer is JSON, but for TEXT on a terminal.

    \b
    afterwit recall "add a unique index to the orders table"
    echo '{"text": "database is locked", "top_k": 1}' | afterwit recall
    """
    memory = console.open_memory()
    here, secrets = {"project": str(Path.cwd())}, secrets_near()

    def answer(request: dict[str, Any]) -> RecallAnswer:
        text = secrets.cover_value(request.get("text"))  # the journal keeps it
        asked = here | request | {"text": text}
        return (
            memory.recall(asked) if jsonl else convert(asking.recall(memory, asked), RecallAnswer)
        )

    if jsonl:
        if text not in ((), ("-",)):
            raise BadInput("--jsonl reads its requests from standard input. Leave out TEXT.")
        console.answer_lines(answer, {"lessons": [], "possible": []})
    elif not text:
        console.print_json(answer(console.read_request()))
    else:
        found = answer({"text": console.read_text() if text == ("-",) else " ".join(text)})
        (print_recall if sys.stdout.isatty() and not as_json else console.print_json)(found)


@click.group()
def index() -> None:
    """Build or inspect the search indexes."""


@index.command("build")
@click.option("--resume", is_flag=True, help="Only add what is not indexed yet.")
@console.json_option
def build_index(resume: bool, as_json: bool) -> None:
    """Index all records again, by words and by meaning.

    It is safe to interrupt, and search keeps working meanwhile.

    \b
    afterwit index build --resume
    """
    memory = console.open_memory()
    with console.progress_bar() as progress:
        memory.build_index(progress, rebuild=not resume)
    _print_status(memory.index_status(), as_json)


@index.command("status")
@console.json_option
def index_status(as_json: bool) -> None:
    """Show the models in use, and how many records are indexed by meaning.

    \b
    afterwit index status --json
    """
    _print_status(console.open_memory().index_status(), as_json)


@click.group(commands=[index_status])
def adapters() -> None:
    """Install the models that match by meaning."""


@adapters.command("install")
@click.option("--multilingual", is_flag=True, help="Also the model for queries in other languages.")
@console.json_option
def install_model(multilingual: bool, as_json: bool) -> None:
    """Download a model to your cache, which all stores share, and index this store.

    AFTERWIT_MODELS picks another folder. Nothing else in Afterwit downloads anything.

    \b
    afterwit adapters install --multilingual
    """
    memory = console.open_memory()
    with console.progress_bar() as progress:
        memory.install_model(multilingual=multilingual, progress=progress)
        memory.build_index(progress)
    _print_status(memory.index_status(), as_json)


def _print_status(status: IndexStatus, as_json: bool) -> None:
    if as_json:
        console.print_json(status)
        return
    meaning = f"{status.embedded:,} of {status.records:,} records, by {status.model}"
    languages = status.multilingual_model or "none; run `afterwit adapters install --multilingual`"
    console.print_table(
        [
            ("Words", f"{status.records:,} records"),
            ("Meaning", meaning if status.model else "no model; run `afterwit adapters install`"),
            ("Other languages", languages),
        ]
    )
    if status.problem:
        console.note(status.problem)
