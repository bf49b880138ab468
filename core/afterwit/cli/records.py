"""show, remember and store-status."""

import click

from afterwit.cli import console

_MOST_LINKS = 20


@click.command()
@click.argument("record_id", metavar="ID")
@console.json_option
def show(record_id: str, as_json: bool) -> None:
    """Show a record with its evidence and history.

    ID is an id, the start of one, or the id that the record had in its source.

    \b
    afterwit show lesson_3f9a
    """
    from afterwit.api.records import as_markdown
    from afterwit.api.text import day

    details = console.open_memory().show(record_id)
    if as_json:
        console.print_json(details.to_json())
        return
    console.say(as_markdown(details))
    if assessment := details.assessment:
        reasons = "".join(f"- {why.text} ({why.change:+.0%})\n" for why in assessment.reasons)
        if passes := details.shown_then_passed:
            reasons += f"- Not counted: shown, then the command passed ({passes:,}×)\n"
        console.say(f"## Confidence\n\n{reasons}")
    # These are in a lesson's evidence already.
    listed = ("failure", "outcome", "attempt") if details.stored.kind == "lesson" else ()
    if links := [link for link in details.links if link.kind not in listed]:
        console.say("## Links\n")
        for link in links[:_MOST_LINKS]:
            console.say(f"- {link.label}: {' '.join(link.title.split())} (`{link.id}`)")
        console.say("- … and more, which --json lists\n" if len(links) > _MOST_LINKS else "")
    if details.assignee:
        console.say(f"Assigned to {details.assignee}.\n")
    if details.comments:
        console.say("## Comments\n")
    for comment in details.comments:
        is_unshared = comment.is_private and details.stored.scope == "team"
        notes = ", edited" * comment.is_edited + ", only you see it" * is_unshared
        console.say(f"{comment.author}, {day(comment.at)}{notes} (`{comment.id}`)\n")
        console.say("> " + comment.text.replace("\n", "\n> ") + "\n")
    console.say("## History\n")
    for step in details.history:
        reason = f": {step.reason}" if step.reason else ""
        action = step.action.replace("_", " ")
        console.say(f"- {day(step.at)} {action}, by {details.names[step.author]}{reason}")


@click.command()
@click.option("--agent", default="", help="The coding agent that reports it.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def remember(agent: str) -> None:
    """Record a failure and its lesson, from JSON.

    A case that leaves one of the four questions open is kept, and the answer says which.
    Inside a repository the lesson belongs to that project, unless "project" is "*".

    \b
    afterwit remember < case.json
    """
    request = console.read_request()
    console.print_json(console.open_memory().remember(request, agent=agent, folder="."))


@click.command("store-status")
@console.json_option
def store_status(as_json: bool) -> None:
    """Count what the store holds, and print checksums to compare.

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
            ("Changes", f"{status.events:,}"),
            ("Checksum", status.state_digest),
            ("Team checksum", status.team_digest or "not in a team"),
        ]
    )
