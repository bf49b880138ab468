"""Finds the item that a person means, and writes their decision on it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from afterwit.model.changes import Change, Create, Update
from afterwit.model.curation import Ruling
from afterwit.model.errors import BadInput, NotFound, Refused
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import Stored, new_id
from afterwit.review import effects
from afterwit.review.fields import within_limit
from afterwit.review.items import Answer, Choice, Item, Receipt, key_of
from afterwit.review.lineage import refuse_cycles
from afterwit.review.queues.backlog import SOURCES, Backlog
from afterwit.review.queues.harvests import is_batch
from afterwit.review.queues.needs_rule import key_for
from afterwit.store.store import Commit, Store
from afterwit.text.phrases import counted

MAX_REASON = 2_000

_ITEM_ID = re.compile(rf"({'|'.join(SOURCES)})-[0-9a-f]{{10}}-[0-9a-f]{{6}}")
DONE = {
    "accept": "Approved",
    "generalize": "Generalized",
    "merge": "Merged",
    "retire": "Retired",
    "mark_stale": "Marked stale",
    "mark_superseded": "Marked superseded",
    "exclude": "Stopped for such queries",
    "add_example": "Added the code to the good examples",
    "narrow": "Narrowed",
    "rewrite": "Rewrote",
    "request_changes": "Requested changes",
    "restore": "Restored",
    "renew": "Confirmed",
    "apply_edit": "Applied the edit",
    "discard_edit": "Discarded the edit",
    "keep_first": "Kept the first decision",
    "keep_second": "Kept the second decision",
    "give_rule": "Gave a rule",
    "no_rule": "Found no rule",
    "dismiss": "Dismissed",
    "defer": "Deferred",
    "approve": "Approved",
    "edit": "Edited",
    "add_cues": "Added to the cues",
    "widen": "Widened to all projects",
    "supersede": "Superseded",
    "attach": "Put under a parent",
    "detach": "Detached",
    "link": "Linked",
    "unlink": "Unlinked",
    "lift_exclusion": "Allowed for a query again",
    "promote": "Promoted from a failure",
    "withdraw": "Withdrew an edit",
    "remember": "Recorded",
    "import": "Imported",
    "share": "Shared",
    "undo": "Undid a change",
}


def is_item_id(text: str) -> bool:
    return _ITEM_ID.fullmatch(text) is not None


def find(backlog: Backlog, reference: str, choice: str = "") -> Item:
    """By the item's id, or by that of a record with one open item that offers the choice."""
    if not is_item_id(reference := reference.strip()):
        return _about_lesson(backlog, reference, choice.replace("-", "_"))
    item = backlog.with_key(key_of(reference))
    if item and item.id == reference:
        return item
    rulings = backlog.rulings(key_of(reference))
    if exact := [ruling for ruling in rulings if ruling.record.item == reference]:
        raise Refused(_already_decided(backlog.store, exact[-1]))
    if reference.startswith("new-") and (back := backlog.with_key(f"back{key_of(reference)[3:]}")):
        raise Refused(f"{back.why} Nothing was changed. To decide all the same, name {back.id}.")
    if item:
        raise Refused(
            f"“{item.title}” changed after that item was listed, so nothing was decided. "
            f"Look at it again: it is now {item.id}."
        )
    raise Refused(
        f"{reference} is no longer open: its lessons changed, or someone dealt with them. "
        "Nothing was changed. `afterwit review list` shows what is open."
    )


def choice_on(item: Item, name: str) -> Choice:
    named = {"approve": item.choices[0], "reject": item.choices[1]}
    named |= {choice.name: choice for choice in item.choices}
    if (name := name.replace("-", "_")) not in named:
        if name == "request_changes" and item.pushback:
            raise Refused(f"{item.why} To add to the request, comment on the lesson.")
        message = f"{name[:40]!r} is no choice for “{item.title}”. Choose {', '.join(named)}."
        raise BadInput(message, field="choice")
    return named[name]


def decide(
    store: Store,
    decisions: Sequence[tuple[Item, Choice, Answer]],
    reason: str,
    also: Iterable[Change] = (),
) -> Receipt:
    """One commit, so one undo takes it all back. Call it inside a transaction."""
    first, first_choice, _ = decisions[0]
    if len(decisions) == 1 and _is_withdrawal(first, first_choice):
        withdrawal = effects.EFFECTS["discard_edit"](store, first, decisions[0][2])
        commit = write(store, withdrawal, "withdraw", reason)
        return Receipt("Withdrew your edit.", commit.event, commit.changed)
    if len({item.scope for item, _, _ in decisions}) > 1:
        raise BadInput("Decide private and shared items in separate steps.")
    changes = list(also)
    for item, choice, answer in decisions:
        _check(item, choice, answer)
        if choice.name == "request_changes" and not reason.strip():
            raise BadInput(
                "Give a reason: the author needs to know what to change.", field="reason"
            )
        table = effects.ON_A_BATCH if is_batch(item) else effects.EFFECTS
        effect = table[choice.name](store, item, answer)
        ruled = [one.id for one in effect if isinstance(one, Create) and choice.name == "give_rule"]
        changes += [*effect, Create(new_id(Ruling), _ruling(item, choice, answer, ruled))]
    commit = write(store, _joined(changes), first_choice.name, reason, decided=first)
    updates = (change.fields for change in changes if isinstance(change, Update))
    parent = next((str(fields["parent"]) for fields in updates if "parent" in fields), "")
    parent = parent or "".join(ruled)
    title = made.record.title if (made := store.get(parent, Lesson)) else first.title
    what = f"“{title}”" if len(decisions) == 1 else counted(len(decisions), "item")
    if is_batch(first) and len(decisions) == 1 and decisions[0][2].members != first.lessons:
        what = f"{len(decisions[0][2].members):,} of {what}"
    message = f"{DONE[first_choice.name]}: {what}."
    return Receipt(message, commit.event, commit.changed, lesson=parent)


def write(
    store: Store, changes: Sequence[Change], action: str, reason: str, decided: Item | None = None
) -> Commit:
    with store.transaction():
        commit = store.commit(
            changes,
            action=action,
            reason=within_limit("reason", reason, MAX_REASON),
            decision=decided is not None,
            scope=decided.scope if decided else "private",
        )
        relinked = (c for c in changes if isinstance(c, Update))
        refuse_cycles(store, (c.base.id for c in relinked if _relinks(c)))
        return commit


def _relinks(update: Update) -> bool:
    return bool(update.fields.get("parent") or update.fields.get("successor"))


def _check(item: Item, choice: Choice, answer: Answer) -> None:
    if not item.may_decide:
        raise Refused(f"“{item.title}” is shared, so only a reviewer or lead may decide on it.")
    if item.is_deferred and choice.name == "defer":
        raise Refused(f"“{item.title}” is deferred already.")
    if answer.fields and choice.name not in effects.TAKES_FIELDS:
        raise BadInput(f"The choice {choice.name!r} changes no fields. Leave them out.")
    takes_members = choice.name in effects.TAKES_MEMBERS or is_batch(item)
    if answer.members != item.lessons and not takes_members:
        raise BadInput(f"The choice {choice.name!r} takes no lessons. Leave them out.")


def _is_withdrawal(item: Item, choice: Choice) -> bool:
    return item.may_withdraw and choice.name == "discard_edit" and not item.may_decide


def _ruling(item: Item, choice: Choice, answer: Answer, made: Sequence[str]) -> Ruling:
    answered = item.evidence if item.edit is None else ()
    return Ruling(
        title=DONE[choice.name],
        item=item.id,
        queue=item.queue,
        choice=choice.name,
        lessons=(*dict.fromkeys(lesson.id for lesson in (*item.lessons, *answer.members)), *made),
        seen=tuple(stored.id for stored in answered),
    )


def _joined(changes: Sequence[Change]) -> list[Change]:
    """The store takes one change for each record."""
    joined: dict[str, Change] = {}
    for change in changes:
        key = change.id if isinstance(change, Create) else change.base.id
        if (earlier := joined.get(key)) and earlier != change:
            raise BadInput("Two of those items change the same lesson. Decide them one by one.")
        joined[key] = change
    return list(joined.values())


def _about_lesson(backlog: Backlog, reference: str, choice: str) -> Item:
    store = backlog.store
    try:
        record = store.resolve(reference)
        if record.kind == Failure.kind and (item := backlog.with_key(key_for(record.id))):
            return item
        lesson = store.resolve(reference, Lesson)
    except NotFound as error:
        message = "No open item and no lesson has that id. `afterwit review list` shows the ids."
        raise NotFound(message) from error
    items = [
        replace(one, lessons=(lesson,), title=lesson.record.title) if is_batch(one) else one
        for one in backlog.about(lesson.id)
    ]
    # Naming one lesson must never decide for the others of a group.
    own = [item for item in items if len(item.lessons) == 1]
    own = [item for item in own if choice in dict(item.choices)] or own
    if len(own) == 1:
        return own[0]
    if items:
        listed = ", ".join(f"{item.id} ({item.queue})" for item in items)
        raise Refused(f"“{lesson.record.title}” is {lesson.record.state}. Name an item: {listed}.")
    raise Refused(f"“{lesson.record.title}” is {lesson.record.state}, and in no queue.")


def _already_decided(store: Store, ruling: Stored[Ruling]) -> str:
    return (
        f"{store.name_of(ruling.author)} has decided that already: {ruling.record.title.lower()}. "
        f"Nothing was changed. `afterwit undo {ruling.revision[:12]}` takes the decision back."
    )
