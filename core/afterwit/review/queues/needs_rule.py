"""Accounts of a failure that state no rule. Only a document comes here, and no tracker's ticket."""

import re
from collections.abc import Iterator

from afterwit.model.changes import Create
from afterwit.model.curation import RuleDraft
from afterwit.model.errors import BadInput
from afterwit.model.nodes import Failure
from afterwit.model.qualification import is_placeholder
from afterwit.model.records import Stored, new_id
from afterwit.review.fields import checked, within_limit
from afterwit.review.items import DEFER, Choice, Item, item_id, subject_of
from afterwit.review.lineage import parent_among
from afterwit.review.queues.state import ReviewState, Source
from afterwit.store.store import Store

_CHOICES = (Choice("give_rule", "Approve the rule"), Choice("no_rule", "It has no rule"), DEFER)
_IS_ACCOUNT = """instr(body, '"read_as":"account"')"""
_ITS_LESSONS = """
    SELECT id FROM edges CROSS JOIN records ON id = source WHERE target = ? AND type = 'PREVENTS'
"""
_FEWEST_QUOTED = 10
_LONGEST_DRAFT = 2_000


def _open_key(state: ReviewState, failure_id: str) -> str:
    lessons = [key for (key,) in state.store.database.query(_ITS_LESSONS, (failure_id,))]
    state.read.update(lessons)
    return "" if lessons or state.rulings(key_for(failure_id)) else key_for(failure_id)


def key_for(failure_id: str) -> str:
    return f"rule-{subject_of(failure_id)}"


def _document(state: ReviewState, failure_id: str) -> Iterator[Item]:
    if failure := state.get(failure_id, Failure):
        record, draft = failure.record, state.drafts.get(failure.id)
        shown = (record.title, record.description, draft and draft.id)
        yield Item(
            id=item_id("rule", subject_of(failure.id), (), shown),
            queue="needs_rule",
            title=record.title,
            why="This document states no rule, so agents are given none. "
            "Pick a sentence, type the rule, or say that there is none.",
            lessons=(),
            choices=_CHOICES,
            since=failure.created_at,
            scope=failure.scope,
            evidence=(failure,),
            rule_draft=draft.record if draft else None,
        )


DOCUMENTS = Source(
    lambda state, among: state.rows(Failure, among, _IS_ACCOUNT),
    _document,
    unread=("needs_rule", _open_key),
)


def add_draft(store: Store, failure: Stored[Failure], rule: str, quote: str, by: str) -> RuleDraft:
    """The quote has to be the document's own words, by which a reviewer can judge the draft."""
    rule = checked({"rule": within_limit("rule", rule, _LONGEST_DRAFT)})["rule"]
    if is_placeholder(rule):
        raise BadInput("That is no rule. Leave a document that has none.", field="rule")
    quote = " ".join(within_limit("quote", quote, _LONGEST_DRAFT).split())
    document = _letters(f"{failure.record.error}\n{failure.record.description}")
    if len(_letters(quote)) < _FEWEST_QUOTED or _letters(quote) not in document:
        message = "The quote is no passage of the document. Copy a sentence word for word."
        raise BadInput(message, field="quote")
    draft = RuleDraft(failure=failure.id, rule=rule, quote=quote, drafted_by=by or "an agent")
    store.commit([Create(new_id(RuleDraft), draft)], action="draft", scope=failure.scope)
    return draft


def add_merged_rule(store: Store, item: Item, rule: str, cause: str, by: str) -> RuleDraft:
    if len(item.lessons) < 2 or parent_among(item.lessons):
        raise BadInput("Only two lessons or more that have no parent yet need a merged rule.")
    texts = {"rule": rule, "cause": cause}
    texts = checked({name: within_limit(name, texts[name], _LONGEST_DRAFT) for name in texts})
    if is_placeholder(texts["rule"]):
        raise BadInput("That is no rule. Leave lessons that share none.", field="rule")
    draft = RuleDraft(
        lessons=tuple(lesson.id for lesson in item.lessons),
        item=item.rule_draft.item if item.rule_draft else item.id,
        rule=texts["rule"],
        cause=texts["cause"],
        drafted_by=by or "an agent",
    )
    store.commit([Create(new_id(RuleDraft), draft)], action="draft", scope=item.scope)
    return draft


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
