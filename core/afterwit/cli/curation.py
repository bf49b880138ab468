"""lesson and undo."""

import sys
from typing import Any, Literal

import click

from afterwit.api.review import Claim
from afterwit.cli import console
from afterwit.cli.lesson_options import (
    cue_option,
    field_options,
    given_fields,
    print_entries,
    print_receipt,
    reason_option,
)

_lessons_argument = click.argument("lessons", metavar="ID...", nargs=-1, required=True)
_CLAIMS: dict[str, Claim] = {
    "never-a-failure": "never_a_failure",
    "does-not-fit": "does_not_fit",
    "stale": "stale",
}


@click.group()
def lesson() -> None:
    """Edit, retire, supersede, link and report lessons.

    \b
    afterwit lesson edit lesson_3f9a --owner platform --tag database
    """


@lesson.command()
@_lessons_argument
@field_options
@click.option("--tag", "add", multiple=True, help="Add a tag.")
@click.option("--untag", "remove", multiple=True, help="Remove a tag.")
@cue_option
@click.option("--uncue", multiple=True, help="Remove a cue.")
@reason_option
@console.json_option
def edit(
    lessons: tuple[str, ...],
    add: tuple[str, ...],
    remove: tuple[str, ...],
    cues: tuple[str, ...],
    uncue: tuple[str, ...],
    reason: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Change fields of one lesson or many.

    \b
    afterwit lesson edit lesson_3f9a --rule "Index concurrently." --version "postgresql >=12"
    """
    fields = given_fields(options)
    if not (fields or add or remove or cues or uncue):
        raise click.UsageError("Say what to change, such as --rule TEXT or --tag NAME.")
    review = console.open_memory().review
    receipt = review.edit_all(
        lessons,
        fields,
        add_tags=add,
        remove_tags=remove,
        add_cues=cues,
        remove_cues=uncue,
        reason=reason,
    )
    print_receipt(receipt, as_json)


@lesson.command("this-was-it", cls=console.TakesText)
@click.argument("lesson_id", metavar="ID")
@click.argument("text", nargs=-1)
@click.option("--share", is_flag=True, help="Agree that the team sees TEXT, on a shared lesson.")
@console.json_option
def this_was_it(lesson_id: str, text: tuple[str, ...], share: bool, as_json: bool) -> None:
    """Keep a query as a cue of the lesson that answered it.

    TEXT is the query, or - for standard input. Without it, your latest search of the past hour.

    \b
    afterwit lesson this-was-it lesson_3f9a "checkout hangs during a deploy"
    """
    memory = console.open_memory()
    query = console.read_text() if text == ("-",) else " ".join(text) or memory.latest_query()
    plan = memory.plan_cue(lesson_id, query)
    console.note(f"Cue: {plan.cue}")
    share = share and bool(text)  # nobody can agree to a text that they have not seen
    if plan.is_shared and not share and sys.stdin.isatty():
        share = click.confirm("Your team will see it. Keep it?", abort=True, err=True)
    print_receipt(memory.this_was_it(plan.lesson_id, plan.cue, share=share), as_json)


@lesson.command()
@_lessons_argument
@reason_option
@console.json_option
def widen(lessons: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Let lessons of one repository apply in all.

    \b
    afterwit lesson widen lesson_3f9a
    """
    print_receipt(console.open_memory().review.widen(lessons, reason=reason), as_json)


@lesson.command()
@click.argument("record_id", metavar="ID")
@console.json_option
def history(record_id: str, as_json: bool) -> None:
    """Show every revision with its diff, newest first.

    \b
    afterwit lesson history lesson_3f9a
    """
    print_entries(console.open_memory().review.revisions(record_id), as_json)


def _state_command(name: str, state: Literal["approved", "retired", "stale"], summary: str) -> None:
    @lesson.command(name, help=f"{summary}\n\n\b\nafterwit lesson {name} lesson_3f9a lesson_77c0")
    @_lessons_argument
    @reason_option
    @console.json_option
    def set_state(lessons: tuple[str, ...], reason: str, as_json: bool) -> None:
        review = console.open_memory().review
        print_receipt(review.set_state(lessons, state, reason=reason), as_json)


_state_command("approve", "approved", "Approve lessons, or bring them back into recall.")
_state_command("retire", "retired", "Take lessons out of recall. They keep their history.")
_state_command("mark-stale", "stale", "Take out-of-date lessons out of recall.")


@lesson.command()
@_lessons_argument
@click.option(
    "--by", "successor", required=True, metavar="ID", help="The lesson that replaces them."
)
@reason_option
@console.json_option
def supersede(lessons: tuple[str, ...], successor: str, reason: str, as_json: bool) -> None:
    """Replace lessons by a better one.

    \b
    afterwit lesson supersede lesson_3f9a --by lesson_77c0
    """
    review = console.open_memory().review
    print_receipt(review.supersede(lessons, successor, reason=reason), as_json)


@lesson.command("set-parent")
@_lessons_argument
@click.option("--to", "parent", required=True, metavar="ID", help="The parent; '' detaches them.")
@reason_option
@console.json_option
def set_parent(lessons: tuple[str, ...], parent: str, reason: str, as_json: bool) -> None:
    """Put lessons under a more general one, or detach them.

    \b
    afterwit lesson set-parent lesson_3f9a --to lesson_77c0
    """
    review = console.open_memory().review
    print_receipt(review.set_parent(lessons, parent, reason=reason), as_json)


@lesson.command()
@_lessons_argument
@click.option("--note", default="", help="The rule that you see in them.")
def generalize(lessons: tuple[str, ...], note: str) -> None:
    """Propose one rule for lessons that you picked.

    \b
    afterwit lesson generalize lesson_3f9a lesson_77c0
    """
    item = console.open_memory().review.propose(lessons, note=note)
    console.say(f"Proposed. See its draft with: afterwit review show {item.id}")


@lesson.command()
@click.argument("lesson_id", metavar="ID")
@click.argument("other")
@click.option("--remove", is_flag=True, help="Remove the link.")
@console.json_option
def link(lesson_id: str, other: str, remove: bool, as_json: bool) -> None:
    """Link a lesson to a related lesson, or to a failure that it prevents.

    \b
    afterwit lesson link lesson_3f9a HADOOP-13611
    """
    print_receipt(console.open_memory().review.link(lesson_id, other, remove=remove), as_json)


@lesson.command()
@click.argument("failure")
@field_options
@cue_option
@console.json_option
def promote(failure: str, cues: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Make a lesson of a failure. It needs --rule, and takes the rest from the failure.

    \b
    afterwit lesson promote HADOOP-13611 --rule "Close streams in a finally block."
    """
    fields = given_fields(options) | ({"cues": cues} if cues else {})
    print_receipt(console.open_memory().review.promote(failure, fields), as_json)


@lesson.command()
@click.argument("lesson_id", metavar="ID")
@click.argument("claim", type=click.Choice(list(_CLAIMS)))
@click.option(
    "--query", default="", help="The query that it does not fit. Its readers will see it."
)
@click.option("--note", default="", help="What a reviewer should know.")
@click.option("--wait", is_flag=True, help="Leave it in the queue even if you may decide.")
@console.json_option
def report(lesson_id: str, claim: str, query: str, note: str, wait: bool, as_json: bool) -> None:
    """Report a lesson. If you may decide on it, the report takes effect at once.

    \b
    afterwit lesson report lesson_3f9a does-not-fit --query "index a column in SQLite"
    """
    review = console.open_memory().review
    receipt = review.report(lesson_id, _CLAIMS[claim], query=query, note=note, wait=wait)
    print_receipt(receipt, as_json)


@click.command()
@click.argument("event", metavar="ID")
@reason_option
@console.json_option
def undo(event: str, reason: str, as_json: bool) -> None:
    """Take back a decision or a change.

    ID is what the command printed, one from `review log` or `lesson history`, or a decided item's.

    \b
    afterwit undo 9c41d2e07b55
    """
    print_receipt(console.open_memory().review.undo(event, reason=reason), as_json)
