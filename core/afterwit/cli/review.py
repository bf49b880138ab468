"""review, cluster, outcome and purge."""

import sys
from collections.abc import Iterable
from typing import Any

import click

from afterwit import BadInput
from afterwit.api.records import Details, Lesson
from afterwit.api.review import QUEUES, FieldChange, Item, Queue, QueueFilters
from afterwit.cli import console
from afterwit.cli.exchange import offer_rereading
from afterwit.cli.lesson_options import (
    field_options,
    given_fields,
    print_change,
    print_entries,
    print_receipt,
    reason_option,
)

_items_argument = click.argument("items", metavar="ID...", nargs=-1, required=True)
_member_option = click.option(
    "--member",
    "members",
    multiple=True,
    metavar="ID",
    help="A proposal's members, in place of those proposed; or the duplicate to keep.",
)


@click.group()
def review() -> None:
    """List and decide what waits for a reviewer.

    \b
    afterwit review list
    """


@review.command("list")
@click.option("--queue", type=click.Choice(QUEUES), help="Only this queue.")
@click.option("--limit", type=click.IntRange(1, 10**9), help="At most this many items.")
@click.option("--assignee", default="", metavar="NAME", help="A name, me or nobody.")
@click.option("--author", default="", metavar="NAME", help="A name, or me.")
@click.option("--component", default="", help="Only this component's.")
@click.option("--text", default="", help="Only those with all these words.")
@click.option("--sent-back", is_flag=True, help="The lessons that wait for their authors instead.")
@console.json_option
def list_items(queue: Queue | None, limit: int | None, as_json: bool, **wanted: Any) -> None:
    """List the open items, the most urgent queue first.

    \b
    afterwit review list --queue generalization
    """
    memory = console.open_memory()
    with console.progress_bar() as progress:
        items = memory.review.items(queue, limit, progress, filters=QueueFilters(**wanted))
    if memory.review.is_catching_up:
        console.note("Proposals for the newest lessons wait for `afterwit index build`.")
    if as_json:
        console.print_json({"items": [_as_json(item) for item in items]})
    elif items:
        rows = [
            [item.id, item.queue + " (deferred)" * item.is_deferred, len(item.lessons), item.title]
            for item in items
        ]
        header = ["Id", "Queue", "Lessons", "About"]
        if any(item.assignee for item in items):
            header.insert(3, "Assignee")
            for row, item in zip(rows, items, strict=True):
                row.insert(3, item.assignee)
        console.print_table(rows, header)
    elif any(wanted.values()):
        console.say("No open item fits those filters.")
    else:
        console.say("That queue is clear." if queue else "Nothing to review.")
    if not as_json:
        offer_rereading(memory.exchange)


@review.command()
@click.argument("item_id", metavar="ID")
@console.json_option
def show(item_id: str, as_json: bool) -> None:
    """Show an item with its lessons and its choices.

    \b
    afterwit review show group-5d1c07a2be-93f1c4
    """
    memory = console.open_memory()
    item = memory.review.item(item_id)
    if as_json:
        console.print_json(_as_json(item))
        return
    console.say(f"{item.title}\n", bold=True)
    console.say(item.why)
    if item.assignee:
        console.say(f"Assigned to {item.assignee}.")
    if item.pushback and item.pushback.reason:
        console.say(f"Reason: {item.pushback.reason}")
    if item.report:
        for name in ("query", "note"):
            if text := getattr(item.report.record, name):
                console.say(f"{name.capitalize()}: {text}")
    for change in item.changes:
        print_change(change)
    for stored in item.evidence:
        console.say(f"  {stored.id}  {stored.record.title}")
    if item.queue == "needs_rule":
        _print_document(item)
    for lesson in item.lessons:
        _print_lesson(memory.show(lesson.id), in_full=item.queue != "generalization")
    if draft := item.draft:
        console.say(f"\nDraft: {draft.title}", bold=True)
        console.say(f"  {item.draft_source(item.lessons)}.", dim=True)
        _print_fields(draft, ("rule", "cause", "prevention", "verification"))
    console.say()
    others = (c.name if c.name == "defer" else f"decide {c.name}" for c in item.choices[2:])
    verbs = ["approve", "reject", *(verb.replace("_", "-") for verb in others)]
    rows = [(verb, choice.label) for verb, choice in zip(verbs, item.choices, strict=True)]
    console.print_table(rows, ("Command", "Does"))


@review.command()
@click.argument("item_id", metavar="ID")
@field_options
@_member_option
@click.option("--query", "queries", multiple=True, help="Try this query too.")
def preview(
    item_id: str, members: tuple[str, ...], queries: tuple[str, ...], **options: Any
) -> None:
    """Show what recall would return once a proposal is approved.

    \b
    afterwit review preview group-5d1c07a2be-93f1c4 --rule "Give every network call a deadline."
    """
    found = console.open_memory().review.preview(
        item_id, fields=given_fields(options), members=members or None, queries=queries
    )
    console.say(f"{found.parent.title}\n{found.parent.rule}", bold=True)
    console.say(f"\n{found.summary}")
    for query in found.queries:
        console.say(f"\n{'Newly matched: ' * query.is_new}{query.text}")
        console.say(f"  Now:   {'; '.join(query.before) or 'nothing'}")
        console.say(f"  After: {'; '.join(query.after) or 'nothing'}")


def _decision_command(name: str, summary: str, example: str) -> click.Command:
    @review.command(name, help=f"{summary}\n\n\b\nafterwit review {name} {example}")
    @_items_argument
    @field_options
    @_member_option
    @click.option(
        "--pick",
        "picks",
        type=int,
        multiple=True,
        metavar="N",
        help="A document's Nth candidate is its rule.",
    )
    @reason_option
    @console.json_option
    def decide(
        items: tuple[str, ...],
        members: tuple[str, ...],
        picks: tuple[int, ...],
        reason: str,
        as_json: bool,
        choice: str = name,
        **options: Any,
    ) -> None:
        service, fields = console.open_memory().review, given_fields(options)
        if picks:
            fields = {"rule": _picked(service.item(items[0]), picks), **fields}
        if len(items) == 1:
            receipt = service.decide(
                items[0], choice, reason=reason, fields=fields, members=members or None
            )
        elif fields or members:
            raise click.UsageError("Fields and members go with one item at a time.")
        else:
            receipt = service.decide_all(items, choice, reason=reason)
        print_receipt(receipt, as_json)

    return decide


_decision_command(
    "approve",
    "Do what items propose. The fields edit the lesson, or a proposal's parent.",
    'group-5d1c07a2be-93f1c4 --rule "Give every network call a deadline."',
)
_decision_command(
    "decide",
    "Take any of the choices that `review show` lists.",
    'request-changes lesson_3f9a --reason "Say which versions it holds for"',
).params.insert(0, click.Argument(["choice"]))


@review.command("draft")
@click.argument("items", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every document that has no draft yet.")
@console.json_option
def draft_rules(items: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Have Gemini draft the rules of documents that need one, or of generalizations.

    The documents or lessons are sent to Gemini. A draft is no rule until you approve its item.

    \b
    afterwit review draft --all
    """
    if bool(items) == everything:
        raise click.UsageError("Give either ID..., or --all.")
    memory = console.open_memory()
    chosen = memory.review.undrafted() if everything else list(map(memory.review.item, items))
    for other in (item for item in chosen if item.queue not in ("needs_rule", "generalization")):
        raise BadInput(f"“{other.title}” does not wait for a rule.")
    with console.progress_bar() as progress:
        ids = [item.failures[0].id for item in chosen if item.queue == "needs_rule"]
        drafts = memory.assistant.draft_missing_rules(ids, progress)
        proposals = [item for item in chosen if item.queue == "generalization"]
        for item in proposals:
            found = memory.assistant.draft_rule([one.id for one in item.lessons], progress)
            memory.review.add_draft(
                item.id, rule=found.rule, cause=found.cause, drafted_by=found.drafted_by
            )
    # A draft gives its item a new id, so that nobody approves it unseen.
    drafted = [item.lessons for item in proposals]
    merged = [
        {"item": item.id, "rule": item.rule_draft.rule}
        for item in (memory.review.items("generalization") if proposals else ())
        if item.rule_draft and item.lessons in drafted
    ]
    if as_json:
        console.print_json({"drafts": [*drafts, *merged]})
        return
    for one in merged:
        console.say(f"{one['item']}\n  Draft: {one['rule']}")
    for draft in drafts:
        console.say(f"{draft.failure}  {draft.title}", bold=True)
        console.say(
            f"  {draft.why_not}"
            if draft.why_not
            else f"  Draft: {draft.rule}\n  It rests on: “{draft.quote}”"
        )
    if merged or any(draft.rule for draft in drafts):
        console.say("To accept one: afterwit review approve ID", dim=True)
    elif not drafts:
        console.say("No document waits for a draft.")


def _plain_decision_command(name: str, summary: str) -> None:
    example = f'afterwit review {name} group-5d1c07a2be-93f1c4 --reason "The causes differ"'

    @review.command(name, help=f"{summary}\n\n\b\n{example}")
    @_items_argument
    @reason_option
    @console.json_option
    def decide(items: tuple[str, ...], reason: str, as_json: bool) -> None:
        print_receipt(console.open_memory().review.decide_all(items, name, reason=reason), as_json)


_plain_decision_command("reject", "Turn down what items propose. A new lesson is retired.")
_plain_decision_command("defer", "Move items to the end of their queue for a week.")


@review.command()
@_items_argument
@click.option("--to", "person", required=True, metavar="NAME", help="A name, me or nobody.")
@console.json_option
def assign(items: tuple[str, ...], person: str, as_json: bool) -> None:
    """Give items, lessons or failures to someone.

    \b
    afterwit review assign lesson_3f9a --to ada
    """
    service = console.open_memory().review
    print_receipt(service.assign(items, "" if person == "nobody" else person), as_json)


@review.command()
@click.argument("component", required=False)
@click.option("--to", "person", metavar="NAME", help="A reviewer or lead, me or nobody.")
@console.json_option
def owner(component: str | None, person: str | None, as_json: bool) -> None:
    """Say who gets a component's items, or list the owners.

    \b
    afterwit review owner PostgreSQL --to ada
    """
    if (component is None) != (person is None):
        raise click.UsageError("Give COMPONENT and --to NAME, or neither for the list.")
    service = console.open_memory().review
    if component is not None and person is not None:
        print_receipt(service.set_owner(component, "" if person == "nobody" else person), as_json)
        return
    owners = {name: one.name for name, one in service.owners().items()}
    if as_json:
        console.print_json({"owners": owners})
    elif owners:
        console.print_table(list(owners.items()), ("Component", "Owner"))
    else:
        console.say("No component has an owner.")


@review.command()
@click.option("--limit", type=click.IntRange(1, 10**9), default=30, show_default=True)
@console.json_option
def log(limit: int, as_json: bool) -> None:
    """Show who decided what and why, newest first.

    \b
    afterwit review log --limit 10
    """
    print_entries(console.open_memory().review.decisions(limit), as_json)


@click.group()
def cluster() -> None:
    """Propose and decide generalizations, in JSON.

    \b
    afterwit cluster propose
    """


@cluster.command()
@click.option("--threshold", type=float, default=0, metavar="D", help="The largest distance, to 1.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def propose(threshold: float) -> None:
    """Compare all lessons, and list the groups that may share a rule.

    \b
    afterwit cluster propose --threshold 0.4
    """
    with console.progress_bar() as progress:
        run = console.open_memory().review.propose_clusters(threshold, progress)
    console.print_json(run)


@cluster.command("review")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def review_cluster() -> None:
    """Accept, reject or defer a group, from JSON.

    \b
    echo '{"cluster_key": "group-5d1c07a2be-93f1c4", "decision": "reject",
           "rationale_code": "causes_differ"}' | afterwit cluster review
    """
    console.print_json(console.open_memory().review.review_cluster(console.read_request()))


@click.command()
@click.option("--agent", default="", help="The coding agent that reports it.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def outcome(agent: str) -> None:
    """Report how a lesson, recall or repair turned out, in JSON.

    \b
    echo '{"target_type": "lesson", "target_id": "lesson_3f9a", "outcome": "confirmed",
           "evidence_code": "tests_passed"}' | afterwit outcome
    """
    request = console.read_request()
    console.print_json(console.open_memory().review.report_outcome(request, recorded_by=agent))


@click.command()
@click.argument("record_id", metavar="ID")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@console.json_option
def purge(record_id: str, yes: bool, as_json: bool) -> None:
    """Erase a record's text for good, such as a leaked secret.

    Records that exist only for it, and parents that quote it, go too. There is no undo.

    \b
    afterwit purge lesson_3f9a --yes
    """
    service = console.open_memory().review
    if not yes:
        console.note("This would erase, with no undo:")
        for stored in service.plan_purge(record_id).records:
            console.note(f"  {stored.id}  {stored.record.title}")
        if not sys.stdin.isatty():
            raise BadInput("Nothing was erased. Add --yes to go ahead.")
        click.confirm("Erase them?", abort=True, err=True)
    purged = service.purge(record_id)
    if as_json:
        also_in, backups = [each.id for each in purged.also_in], list(map(str, purged.backups))
        console.print_json({"purged": purged.ids, "also_in": also_in, "backups": backups})
    else:
        console.say(purged.message)


def _picked(item: Item, numbers: Iterable[int]) -> str:
    candidates = dict(enumerate(item.candidates, 1))
    if not candidates.keys() >= set(numbers):
        raise BadInput(
            f"“{item.title}” has {len(candidates)} candidates. `review show` numbers them."
        )
    return "\n".join(candidates[number].text for number in numbers)


def _print_document(item: Item) -> None:
    console.say(f"\n{item.failures[0].record.description}")
    if candidates := item.candidates:
        console.say("\nCandidates: approve with --pick N, or with --rule TEXT", bold=True)
    for number, candidate in enumerate(candidates, 1):
        console.say(f"  {number}. {candidate.text}")
    if draft := item.rule_draft:
        console.say(f"\nDraft by {draft.drafted_by}, not a rule until you approve it", bold=True)
        console.say(f"  {draft.rule}\n  It rests on: “{draft.quote}”")


def _print_lesson(details: Details, *, in_full: bool) -> None:
    record = details.stored.record
    console.say(f"\n{record.source_id or details.stored.id}  {record.title}", bold=True)
    _print_fields(record, Lesson.authored if in_full else ("component", "cause", "rule"))
    if weighed := details.assessment:
        evidence = f"{weighed.tier}, confidence {weighed.confidence:.0%}. {weighed.explanation}"
        console.say(f"  Evidence: {evidence}")
    for question in details.unanswered if in_full else ():
        console.say(f"  Unanswered: {question}")
    for comment in details.comments if in_full else ():
        console.say(f"  {comment.author} commented: " + comment.text.replace("\n", "\n    "))


def _print_fields(lesson: Lesson, names: Iterable[str]) -> None:
    for name in names:
        if name != "title" and (text := FieldChange.of(name, "", getattr(lesson, name)).after):
            console.say(f"  {name.capitalize()}: " + text.replace("\n", "\n    "))


def _as_json(item: Item) -> dict[str, Any]:
    draft = item.draft
    return {
        "id": item.id,
        "queue": item.queue,
        "title": item.title,
        "why": item.why,
        "lessons": [
            {"id": each.id, "source_id": each.record.source_id, "title": each.record.title}
            for each in item.lessons
        ],
        "failures": [
            {"id": each.id, "source_id": each.record.source_id, "title": each.record.title}
            for each in item.failures
        ],
        "candidates": [candidate.text for candidate in item.candidates],
        "rule_draft": item.rule_draft,
        "choices": [choice._asdict() for choice in item.choices],
        "since": item.since,
        "scope": item.scope,
        "deferred": item.is_deferred,
        "may_decide": item.may_decide,
        "raised_by": item.raised_by,
        "assignee": item.assignee or None,
        "draft": draft and {"title": draft.title, "rule": draft.rule},
        "report": item.report and item.report.record,
        "changes": item.changes,
        "suggested_versions": item.suggested_versions,
    }
