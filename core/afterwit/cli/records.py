"""show, remember and store-status."""

import click

from afterwit.cli import console


@click.command()
@click.argument("record_id", metavar="ID")
@console.json_option
def show(record_id: str, as_json: bool) -> None:
    """Show a record with its evidence and history.

    ID is an id, the start of one, or the id that the record had in its source.

    \b
    afterwit show lesson_3f9a
    """
    from afterwit.store.markdown import as_markdown, day

    details = console.open_memory().show(record_id)
    if as_json:
        console.print_json(details.to_json())
        return
    console.say(as_markdown(details))
    console.say("## History\n")
    for step in details.history:
        reason = f": {step.reason}" if step.reason else ""
        console.say(f"- {day(step.at)} {step.action}, by {details.names[step.author]}{reason}")


@click.command()
@click.option("--agent", default="", help="The coding agent that reports it.")
def remember(agent: str) -> None:
    """Record a failure and its lesson, from JSON.

    A case that does not qualify is kept as an attempt, and the answer says which question failed.

    \b
    afterwit remember < case.json
    """
    console.print_json(console.open_memory().remember(console.read_request(), agent=agent))


@click.command("store-status")
@console.json_option
def store_status(as_json: bool) -> None:
    """Count what the store holds, and print its digests.

    \b
    afterwit store-status --json
    """
    status = console.open_memory().status()
    if as_json:
        console.print_json(status)
        return
    console.print_table(
        [
            ("Store", status.home),
            ("Lessons", f"{status.lessons:,}"),
            ("Failures", f"{status.failures:,}"),
            ("Events", f"{status.events:,}"),
            ("State digest", status.state_digest),
            ("Team digest", status.team_digest or "not in a team"),
        ]
    )
