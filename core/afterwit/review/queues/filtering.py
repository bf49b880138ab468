"""Which open items meet a person's filters, told without reading the items."""

from collections.abc import Callable, Collection
from functools import cache, partial, reduce
from typing import NamedTuple

from afterwit.model.records import Scope
from afterwit.review.assigning import Assignments
from afterwit.review.items import Item, QueueFilters
from afterwit.store.log import EACH, listed
from afterwit.store.people import People, Person
from afterwit.store.store import Store

NOBODY = "nobody"

_SEARCHED = ("title", "rule", "cause", "error", "component", "tags", "source_id")


class Facts(NamedTuple):
    """What filters and counts need of an item."""

    assigned_as: str
    records: tuple[str, ...]
    authors: tuple[str, ...]
    components: tuple[str, ...]
    scope: Scope
    since: float

    @classmethod
    def of(cls, item: Item) -> "Facts":
        records, asked = item.records, item.report or item.edit
        return cls(
            item.assigned_as,
            tuple(one.id for one in records),
            tuple(one.author for one in (*records, asked) if one),
            tuple(getattr(one.record, "component", "") for one in records),
            item.scope,
            item.since,
        )

    def assignee(self, people: People, assignments: Assignments) -> Person | None:
        return assignments.assignee(people, self.assigned_as, self.components, self.scope)


def facts_of_records(store: Store, ids: Collection[str]) -> dict[str, Facts]:
    """For the items that are each about one record, and too many to hold."""
    sql = f"SELECT id, author, component, scope, created_at FROM records WHERE id IN {EACH}"
    return {
        key: Facts(key, (key,), (author,), (component,), scope, since)
        for key, author, component, scope, since in store.database.query(sql, [listed(ids)])
    }


def matcher_for(
    store: Store, assignments: Assignments, filters: QueueFilters
) -> Callable[[Facts], bool] | None:
    """None when every item passes."""
    people, tests = People(store), list[Callable[[Facts], bool]]()
    if filters.assignee:
        wanted = None if filters.assignee == NOBODY else people.named(filters.assignee)
        by_default = cache(partial(assignments.assignee, people, ""))

        def is_assigned(facts: Facts) -> bool:
            if facts.assigned_as in assignments.by_hand:
                return facts.assignee(people, assignments) == wanted
            return by_default(facts.components, facts.scope) == wanted

        tests.append(is_assigned)
    if filters.author:
        keys = people.keys_of(people.named(filters.author).id)
        tests.append(lambda facts: not keys.isdisjoint(facts.authors))
    if component := filters.component.strip().casefold():
        tests.append(lambda facts: component in map(str.casefold, facts.components))
    if words := filters.text.casefold().split():
        having = _records_with(store, words)
        tests.append(lambda facts: not having.isdisjoint(facts.records))
    return reduce(_both, tests) if tests else None


def _both(one: Callable[[Facts], bool], other: Callable[[Facts], bool]) -> Callable[[Facts], bool]:
    return lambda facts: one(facts) and other(facts)


def _records_with(store: Store, words: list[str]) -> set[str]:
    text = " || ' ' || ".join(f"ifnull(body ->> '{name}', '')" for name in _SEARCHED)
    sql = f"SELECT id, {text} FROM records WHERE kind IN ('lesson', 'failure')"
    values: list[str] = []
    # SQLite narrows them down by the words that JSON spells as they are.
    for word in [word for word in words if word.isascii() and word.isalnum()][:3]:
        sql, values = f"{sql} AND body LIKE ?", [*values, f"%{word}%"]
    rows = ((key, said.casefold()) for key, said in store.database.query(sql, values))
    return {key for key, said in rows if all(word in said for word in words)}
