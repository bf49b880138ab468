"""comment and inbox."""

import click
import msgspec

from afterwit.api.text import day
from afterwit.cli import console
from afterwit.cli.lesson_options import print_receipt


@click.command(cls=console.TakesText)
@click.argument("record_id", metavar="ID")
@click.argument("text", required=False)
@click.option("--edit", is_flag=True, help="ID is your comment, and TEXT replaces it.")
@click.option("--delete", is_flag=True, help="ID is a comment to hide. `purge` erases one.")
@console.json_option
def comment(record_id: str, text: str | None, edit: bool, delete: bool, as_json: bool) -> None:
    """Comment on a record. @name tells a teammate.

    Whoever has the record can read it. TEXT is Markdown, or - for standard input.

    \b
    afterwit comment lesson_3f9a "@ada does this hold on 16 too?"
    """
    if delete != (text is None) or (edit and delete):
        raise click.UsageError("Give the comment's TEXT, or --delete alone.")
    review = console.open_memory().review
    if text is None:
        receipt = review.delete_comment(record_id)
    else:
        write = review.edit_comment if edit else review.comment
        receipt = write(record_id, console.read_text() if text == "-" else text)
    print_receipt(receipt, as_json)


@click.command()
@click.option("--unread", is_flag=True, help="Only what is unread.")
@click.option("--mark-read", is_flag=True, help="Then mark what was listed as read.")
@click.option("--clear", is_flag=True, help="Then take what was listed out of the inbox.")
@console.json_option
def inbox(unread: bool, mark_read: bool, clear: bool, as_json: bool) -> None:
    """List what waits for you, newest first.

    Comments, mentions, requested changes, assignments, decisions on your lessons, and your lessons
    that regressed or are due for review. `afterwit sync` fetches the latest.

    \b
    afterwit inbox --mark-read
    """
    own = console.open_memory().review.inbox
    notices = [notice for notice in own.notices() if not (unread and notice.is_read)]
    count = sum(not notice.is_read for notice in notices)
    if as_json:
        console.print_json({"items": msgspec.to_builtins(notices), "unread": count})
    else:
        for notice in notices:
            mark = " " if notice.is_read else "●"
            console.say(f"{mark} {_line(notice.title)}", bold=not notice.is_read)
            console.say(f"  {notice.summary}" + (notice.text and f": {_line(notice.text)}"))
            console.say(f"  {day(notice.at)}  {notice.record_id}", dim=True)
        console.say(f"\n{count:,} unread." if notices else "Nothing waits for you.")
    if notices and (mark_read or clear):
        own.mark({notice.id for notice in notices}, "done" if clear else "read")


def _line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
