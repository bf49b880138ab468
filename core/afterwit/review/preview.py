"""What recall would return once a proposal is approved."""

import heapq
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import msgspec

from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import new_id
from afterwit.review.effects import check_family, parent_for
from afterwit.review.items import Answer, Item
from afterwit.review.lineage import parent_among
from afterwit.search.rehearsal import Rehearsal
from afterwit.search.service import RecalledLesson, RecallRequest, Search, SearchFilters
from afterwit.store.store import Store
from afterwit.text.words import terms

_EACH_KIND = 8
_LATEST_LOOKUPS = 500
_LOOKUP_SECONDS = 30 * 86_400
_UNUSED_ROW = -1


class PreviewedQuery(NamedTuple):
    text: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    """Titles, best first."""
    is_new: bool
    """It finds the parent, and finds none of the members today."""


class Preview(NamedTuple):
    parent: Lesson
    queries: tuple[PreviewedQuery, ...]
    """The reviewer's own, the others that are new, and then each member's error."""
    tried: int
    """How many other failures and past queries were tried."""

    @property
    def summary(self) -> str:
        if not self.tried:
            return "No other failure or past query is like this rule. Try a query of your own."
        new = sum(query.is_new for query in self.queries)
        return (
            f"Newly matched: {new or 'none'}. Other failures and past queries that are most like "
            f"this rule were tried, {self.tried} in all."
        )


def preview_parent(
    store: Store, search: Search, item: Item, answer: Answer, queries: Sequence[str]
) -> Preview:
    """Runs real recalls, without the parent and with it."""
    check_family(store, answer.members, item)
    parent = msgspec.structs.replace(parent_for(item, answer), state="approved")
    if joined := parent_among(answer.members):
        draft = replace(joined, record=parent)
    else:
        draft = replace(answer.members[0], id=new_id(Lesson), record=parent, row=_UNUSED_ROW)
    family = {draft.id, *(member.id for member in answer.members)}
    own = [m.record.error or m.record.title for m in answer.members[:_EACH_KIND]]
    others = [text for text in _texts_like(store, search, parent) if text not in (*own, *queries)]
    previewed = []
    with closing(Rehearsal(store, search, draft)) as rehearsal:
        for text in filter(str.strip, dict.fromkeys([*queries, *others, *own])):
            now = search.recall(RecallRequest(text=text), record=False, with_possible=False).lessons
            then = rehearsal.recalled(text)
            was_found, is_found = (any(one.lesson_id in family for one in f) for f in (now, then))
            is_new = is_found and not was_found
            if is_new or text not in others:
                before = tuple(lesson.title for lesson in now)
                after = _collapsed(then, family, draft.id, parent.title)
                previewed.append(PreviewedQuery(text, before, after, is_new))
    return Preview(parent, tuple(previewed), len(others))


def _texts_like(store: Store, search: Search, parent: Lesson) -> list[str]:
    """The failures on record, and this person's recent queries, that are nearest to it."""
    text = f"{parent.title} {parent.cause} {parent.rule}"
    answer = search.search(text, limit=_EACH_KIND, filters=SearchFilters(kinds=("failure",)))
    failures = (store.resolve(hit.id, Failure).record for hit in answer.results)
    lookups = store.journal.since(store.now() - _LOOKUP_SECONDS)[-_LATEST_LOOKUPS:]
    wanted = set(terms(text))
    shared = {lookup.text: len(wanted.intersection(terms(lookup.text))) for lookup in lookups}
    asked = heapq.nlargest(_EACH_KIND, filter(shared.get, shared), key=shared.__getitem__)
    return list(filter(None, dict.fromkeys([*(f.error or f.title for f in failures), *asked])))


def _collapsed(
    found: Sequence[RecalledLesson], family: Collection[str], parent_id: str, title: str
) -> tuple[str, ...]:
    titles: dict[str, str] = {}
    for lesson in found:
        if lesson.lesson_id not in family:
            titles[lesson.lesson_id] = lesson.title
        elif lesson.lesson_id == parent_id and not lesson.matched_child:
            titles.setdefault(parent_id, title)
        elif titles.get(parent_id, title) == title:
            specific = (lesson.matched_child or lesson).title
            titles[parent_id] = f"{title}, with the specifics of “{specific}”"
    return tuple(titles.values())
