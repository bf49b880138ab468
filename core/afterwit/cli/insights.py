"""digest."""

import click
from msgspec.structs import asdict

from afterwit.cli import console


@click.command()
@click.option(
    "--days", type=int, help="How far to look back.  [default: 7, or more if those are empty]"
)
@console.json_option
def digest(days: int | None, as_json: bool) -> None:
    """Print the week's insights as Markdown.

    It lists what keeps failing, what came back, what helped and what waits for review.

    \b
    afterwit digest > digest.md
    """
    memory = console.open_memory()
    insights, items = memory.insights, memory.review.items()
    if as_json:
        days = insights.digest_days() if days is None else days
        console.print_json(asdict(insights.overview(days)) | {"backlog": insights.backlog(items)})
    else:
        console.say(insights.digest(days, backlog=items).rstrip())
