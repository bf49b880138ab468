"""digest."""

import click
from msgspec.structs import asdict

from afterwit.cli import console


@click.command()
@click.option("--days", type=int, default=7, show_default=True, help="How far to look back.")
@console.json_option
def digest(days: int, as_json: bool) -> None:
    """Print the week's insights as Markdown.

    It lists what keeps failing, what came back, what helped and what waits for review.

    \b
    afterwit digest > digest.md
    """
    memory = console.open_memory()
    insights, items = memory.insights, memory.review.items()
    if as_json:
        console.print_json(asdict(insights.overview(days)) | {"backlog": insights.backlog(items)})
    else:
        console.say(insights.digest(days, backlog=items).rstrip())
