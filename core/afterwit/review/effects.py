"""What each choice changes."""

from collections.abc import Callable, Mapping
from itertools import count
from textwrap import shorten
from typing import Any

import msgspec

from afterwit.model.changes import SENT_BACK, Change, Create, Update
from afterwit.model.cues import fields_to_apply, fitted_cues
from afterwit.model.errors import BadInput, Refused
from afterwit.model.guards import joined_guards
from afterwit.model.kinds import REMOVED, Fields, plain
from afterwit.model.nodes import Lesson, LessonState
from afterwit.model.records import Stored, derived_id
from afterwit.review.fields import APPLICABILITY
from afterwit.review.good_examples import add_example
from afterwit.review.items import Answer, ChoiceName, Item
from afterwit.review.lineage import PARENT_SOURCE, is_live, parent_among, top_of
from afterwit.review.proposals.drafting import headline
from afterwit.review.queues.stale import SHELF_LIFE
from afterwit.store.store import Store

type Effect = Callable[[Store, Item, Answer], list[Change]]

RESTORED = {"state": "approved", "successor": ""}
TAKES_FIELDS = frozenset(
    {"accept", "generalize", "narrow", "rewrite", "renew", "apply_edit", "give_rule", "add_example"}
)
TAKES_MEMBERS = frozenset({"generalize", "merge", "restore"})
_FROM_FAILURE = (
    *("title", "error", "description", "component", "tags", "project"),
    *("source", "source_id", "occurred_at"),
)


def parent_for(item: Item, answer: Answer) -> Lesson:
    draft = item.draft_for(answer.members)
    parent = msgspec.structs.replace(draft, **answer.fields)
    if "title" in answer.fields or parent_among(answer.members):
        return parent
    is_same = headline(parent) == headline(draft)
    return parent if is_same else msgspec.structs.replace(parent, title=headline(parent))


def corrected(lesson: Lesson, fields: Mapping[str, object]) -> Mapping[str, object]:
    """A title that only repeats the rule would keep the very words that were turned down."""
    title, rule = lesson.title.removesuffix("…"), fields.get("rule")
    is_echo = bool(title) and " ".join(lesson.rule.split()).startswith(title)
    if not (is_echo and isinstance(rule, str)) or "title" in fields or rule.startswith(title):
        return fields
    return {
        **fields,
        "title": headline(Lesson(rule=rule, title=shorten(rule, 140, placeholder="…"))),
    }


def _generalize(store: Store, item: Item, answer: Answer) -> list[Change]:
    check_family(store, answer.members, item)
    joined, parent = parent_among(answer.members), parent_for(item, answer)
    merged = item.merged_for(answer.members)
    model = answer.drafted_by or (merged.drafted_by if merged else "")
    source = PARENT_SOURCE + (f", drafted by {model}" if model else "")
    if joined:
        credit = {"source": source} if answer.drafted_by else {}
        first: Change = Update(joined, {**answer.fields, **credit})
        parent_id = joined.id
    else:
        parent_id = _free_id(store, item)
        is_imported = all(member.record.origin == "imported" for member in answer.members)
        origin = "imported" if is_imported else "reported"
        parent = msgspec.structs.replace(parent, state="approved", source=source, origin=origin)
        first = Create(parent_id, parent)
    children = [member for member in answer.members if member.id != parent_id]
    return [first, *(Update(child, {"parent": parent_id}) for child in children)]


def check_family(
    store: Store, members: tuple[Stored[Lesson], ...], item: Item | None = None
) -> None:
    if len(members) < 2:
        raise BadInput("A generalization needs two lessons or more. Add one.", field="members")
    if len({member.scope for member in members} | ({item.scope} if item else set())) > 1:
        raise Refused(
            "One parent cannot join private and shared lessons, since it would publish the "
            "private text. Share the private ones first, or drop them."
        )
    for member in members:
        title = member.record.title
        if not is_live(member):
            raise Refused(f"“{title}” is {member.record.state}. Restore it first, or drop it.")
        if (top := top_of(store, member)) is not member:
            raise Refused(f"“{title}” has a parent. Use that ({top.id}), or detach it first.")


def _merge(store: Store, item: Item, answer: Answer) -> list[Change]:
    if item.queue == "conflict" and len(answer.members) != 1:
        message = "These rules oppose each other. Name the one to keep, as in --member ID."
        raise BadInput(message, field="members")
    kept = _kept(item, answer)
    others = [lesson for lesson in item.lessons if lesson.id != kept.id]
    if kept.scope == "private" and any(other.scope == "team" for other in others):
        raise Refused("A private lesson cannot replace a shared one. Share it first.")
    alike = [kept, *(other for other in others if other.scope == kept.scope)]
    tags = tuple(dict.fromkeys(tag for lesson in alike for tag in lesson.record.tags))
    cues = fitted_cues(cue for lesson in alike for cue in lesson.record.cues)
    superseded = {"state": "superseded", "successor": kept.id}
    guards = joined_guards(guard for lesson in alike for guard in lesson.record.guards)
    joined = {"tags": tags, "cues": cues, "guards": guards}
    return [Update(kept, joined), *(Update(other, superseded) for other in others)]


def _give_rule(store: Store, item: Item, answer: Answer) -> list[Change]:
    """The reviewer's rule, or else the draft that they were shown, becomes an approved lesson."""
    failure, draft = item.failures[0], item.rule_draft
    rule = answer.fields.get("rule") or (draft and draft.rule)
    if not rule:
        message = f"“{item.title}” has no draft. Type its rule, or pick one of its sentences."
        raise BadInput(message, field="rule")
    copied = {name: getattr(failure.record, name) for name in _FROM_FAILURE}
    drafted_by = draft.drafted_by if draft and rule == draft.rule else answer.drafted_by
    lesson = Lesson(
        **{**copied, **answer.fields, "rule": rule},
        origin="imported",
        drafted_by=drafted_by,
        state="approved",
        prevents=(failure.id,),
    )
    return [Create(_free_id(store, item), lesson)]


def _free_id(store: Store, item: Item) -> str:
    """Derived, so that two reviewers who approve the same item make one lesson."""
    ids = (derived_id(Lesson, item.id, str(number)) for number in count())
    return next(key for key in ids if not (store.get(key) or store.gone([key])))


def _restore(store: Store, item: Item, answer: Answer) -> list[Change]:
    kept = _kept(item, answer)
    in_cycle = kept.record.parent in {lesson.id for lesson in item.lessons}
    return [Update(kept, RESTORED | ({"parent": ""} if in_cycle else {}))]


def _kept(item: Item, answer: Answer) -> Stored[Lesson]:
    if answer.members[0].id not in {lesson.id for lesson in item.lessons}:
        raise BadInput("The lesson to keep must be one of the item’s lessons.", field="members")
    return answer.members[0]


def _retire(store: Store, item: Item, answer: Answer) -> list[Change]:
    links = {"parent": "", "successor": ""} if len(item.lessons) > 1 else {}
    return [Update(lesson, {"state": "retired", **links}) for lesson in item.lessons]


def _to_state(state: LessonState) -> Effect:
    return lambda _, item, answer: [Update(item.lessons[0], {**answer.fields, "state": state})]


def _exclude(store: Store, item: Item, answer: Answer) -> list[Change]:
    assert item.report is not None
    exclusions = dict.fromkeys([*item.lessons[0].record.exclusions, item.report.record.query])
    return [Update(item.lessons[0], {"exclusions": tuple(exclusions)})]


def _narrow(store: Store, item: Item, answer: Answer) -> list[Change]:
    suggested = {"versions": dict(item.suggested_versions)} if item.suggested_versions else {}
    fields = suggested | dict(answer.fields)
    lesson = item.lessons[0]
    if all(fields.get(n, value := getattr(lesson.record, n)) == value for n in APPLICABILITY):
        raise BadInput(f"To narrow a lesson, change one of: {', '.join(APPLICABILITY)}.")
    return [Update(lesson, fields)]


def _rewrite(store: Store, item: Item, answer: Answer) -> list[Change]:
    lesson = item.lessons[0]
    if all(getattr(lesson.record, name) == value for name, value in answer.fields.items()):
        raise BadInput("To rewrite a lesson, change at least one of its fields.")
    if item.queue == "new":
        return [Update(lesson, {**corrected(lesson.record, answer.fields), "state": "approved"})]
    return _renew(store, item, answer) if item.queue == "stale" else [Update(lesson, answer.fields)]


def _renew(store: Store, item: Item, answer: Answer) -> list[Change]:
    fields = dict(answer.fields)
    if fields.get("review_at", 0) in (0, item.lessons[0].record.review_at):
        fields["review_at"] = store.now() + SHELF_LIFE
    return [Update(item.lessons[0], fields)]


def _settle(*, apply: bool) -> Effect:
    def effect(store: Store, item: Item, answer: Answer) -> list[Change]:
        assert item.edit is not None
        stored = [*item.lessons, *item.evidence][0]
        fields = {**fields_to_apply(item.edit, stored.record), **answer.fields} if apply else {}
        return [Update(stored, fields, settles=(item.edit.event,))]

    return effect


def _side_with(index: int) -> Effect:
    def effect(store: Store, item: Item, answer: Answer) -> list[Change]:
        winner, loser = (_event_of(store, item.evidence[side].id) for side in (index, 1 - index))
        # Not all that the events touched: either may have decided many items at once.
        weighed = store.get_many({key for r in item.evidence for key in r.record.lessons})
        parents = store.get_many({lesson.record.parent for lesson in weighed.values()})
        changes: list[Change] = []
        for stored in [*item.evidence, *(weighed | parents).values()]:
            held = [edit for edit in store.held(stored.id) if edit.event in (winner, loser)]
            fields = _reversal(store, stored, loser)
            for edit in held:
                fields |= edit.fields if edit.event == winner else {}
            changes.append(Update(stored, fields, settles=tuple(edit.event for edit in held)))
        return changes

    return effect


def _event_of(store: Store, ruling_id: str) -> str:
    return store.history(ruling_id)[0].event


def _reversal(store: Store, stored: Stored[Any], event_id: str) -> Fields:
    """Takes back what an event did to a record, but for what has changed again since."""
    for step in store.history(stored.id):
        if step.event == event_id and step.is_creation:
            return {REMOVED: True}
        if step.event == event_id:
            now = {name: plain(getattr(stored.record, name, False)) for name in step.after}
            return {name: step.before[name] for name in step.after if now[name] == step.after[name]}
    return {}


def _all_to_state(state: LessonState) -> Effect:
    def effect(store: Store, item: Item, answer: Answer) -> list[Change]:
        chosen = {member.id for member in answer.members}
        if not chosen or not chosen <= {lesson.id for lesson in item.lessons}:
            raise BadInput("Choose one or more of this batch’s lessons.", field="members")
        if answer.fields and len(chosen) > 1:
            raise BadInput("Edit the lessons of a batch one at a time.")
        return [Update(member, {**answer.fields, "state": state}) for member in answer.members]

    return effect


ON_A_BATCH: dict[ChoiceName, Effect] = {
    "accept": _all_to_state("approved"),
    "retire": _all_to_state("retired"),
    "defer": lambda *_: [],
}
EFFECTS: dict[ChoiceName, Effect] = {
    "accept": _to_state("approved"),
    "generalize": _generalize,
    "merge": _merge,
    "retire": _retire,
    "mark_stale": _to_state("stale"),
    "mark_superseded": _to_state("superseded"),
    "exclude": _exclude,
    "add_example": add_example,
    "narrow": _narrow,
    "rewrite": _rewrite,
    "request_changes": lambda _, item, answer: [Update(item.lessons[0], {SENT_BACK: True})],
    "restore": _restore,
    "renew": _renew,
    "apply_edit": _settle(apply=True),
    "discard_edit": _settle(apply=False),
    "keep_first": _side_with(0),
    "keep_second": _side_with(1),
    "give_rule": _give_rule,
    "no_rule": lambda *_: [],
    "dismiss": lambda *_: [],
    "defer": lambda *_: [],
}
