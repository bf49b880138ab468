"""`list`."""

from typing import Any

import click
import msgspec

from afterwit import BadInput
from afterwit.api.search import LibraryRow, LibraryView
from afterwit.api.text import day
from afterwit.cli import console
from afterwit.cli.search import filter_options

_ORDERS = ("when", "title", "state", "tier", "component", "tag", "owner", "helped")
_OF_FAILURES = {"solved": "has a lesson", "unsolved": "no lesson yet"}
_SHOWN_TO_PEOPLE = 50
_LONGEST_TITLE, _LONGEST_NAME = 72, 24
_JSON_FIELDS = (
    *("id", "source_id", "kind", "title", "component", "tags", "owner", "project", "scope"),
    *("has_check", "has_guard", "occurred_at"),
)


@click.command("list", cls=console.TakesText)
@click.argument("words", nargs=-1)
@filter_options
@click.option("--owner", help="Only lessons with this owner; '' for those with none.")
@click.option("--unsolved", is_flag=True, help="Only failures that have no lesson.")
@click.option(
    "--has", type=click.Choice(("check", "guard")), multiple=True, help="Only lessons with one."
)
@click.option(
    "--helped",
    type=click.Choice(("week", "month", "year", "earlier", "never")),
    multiple=True,
    help="Only lessons that last helped in the past week, month or year, earlier, or never.",
)
@click.option("--sort", type=click.Choice(_ORDERS), default="when", help="By default newest first.")
@click.option("--reverse", is_flag=True, help="Turn the order around.")
@click.option(
    "--limit", type=click.IntRange(1), help="Most records; by default 50, or all with --json."
)
@console.json_option
def list_records(
    words: tuple[str, ...], sort: Any, reverse: bool, limit: int | None, as_json: bool, **given: Any
) -> None:
    """List lessons and failures, by owner, tag and more.

    With WORDS, only the records that hold all of them.

    \b
    afterwit list --kind lesson --owner Dana --sort helped
    afterwit list --unsolved --json
    """
    text = _readable(" ".join(words))
    view = LibraryView(text=text, chosen=_chosen(**given), order=sort, reverse=reverse)
    listing = console.open_memory().library.listing(view)
    rows = listing.rows
    if as_json:
        console.print_json({"records": list(map(_as_json, rows[:limit])), "total": len(rows)})
    elif not rows:
        is_empty = not listing.total
        console.say("Nothing here yet. Try `afterwit add`." if is_empty else "No record fits.")
    else:
        _print(shown := rows[: limit or _SHOWN_TO_PEOPLE], sort)
        if len(shown) < len(rows):
            console.note(f"The first {len(shown):,} of {len(rows):,}. --limit shows more.")


def _readable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _chosen(*, unsolved: bool, owner: str | None, **given: Any) -> dict[Any, tuple[str, ...]]:
    of_lessons = given["states"] or given["tiers"] or given["has"] or given["helped"]
    if unsolved and (of_lessons or owner is not None or given["kinds"] == ("lesson",)):
        raise BadInput("--unsolved lists failures, and the other filters ask for lessons.")
    # As in search, a failure that is asked for by kind passes the filters on lessons' standing.
    with_failures = "failure" in given["kinds"]
    states = given["states"] and (*given["states"], *("solved", "unsolved") * with_failures)
    chosen = {
        "kind": given["kinds"] or (("lesson",) if of_lessons or owner is not None else ()),
        "state": ("unsolved",) if unsolved else states,
        "tier": given["tiers"] and (*given["tiers"], *("",) * with_failures),
        "tag": given["tags"],
        "owner": () if owner is None else (owner,),
        "has": given["has"],
        "helped": given["helped"],
        **{name: (given[name],) for name in ("component", "project", "author") if given[name]},
    }
    return {facet: tuple(map(_readable, values)) for facet, values in chosen.items()}


def _as_json(row: LibraryRow) -> dict[str, object]:
    fields, is_lesson = msgspec.structs.asdict(row), row.kind == "lesson"
    return {name: fields[name] for name in _JSON_FIELDS} | {
        "state": row.state if is_lesson else None,
        "tier": row.tier or None,
        "has_lesson": None if is_lesson else row.state == "solved",
        "helped_at": row.helped_at or None,
    }


def _print(rows: Any, order: str) -> None:
    columns = {
        "ID": [row.id for row in rows],
        "State": [_OF_FAILURES.get(row.state, row.state) for row in rows],
        "Title": [_cut(row.title, _LONGEST_TITLE) for row in rows],
        "Component": [_cut(row.component, _LONGEST_NAME) for row in rows],
        "Owner": [_cut(row.owner, _LONGEST_NAME) for row in rows],
        "Evidence": [row.tier * (order == "tier") for row in rows],
        "Tags": [_cut(", ".join(row.tags), _LONGEST_NAME) * (order == "tag") for row in rows],
        "Last helped": [day(row.helped_at) if row.helped_at else "" for row in rows],
        "When": [day(row.occurred_at) for row in rows],
    }
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    console.print_table(list(zip(*filled.values(), strict=True)), list(filled))


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
