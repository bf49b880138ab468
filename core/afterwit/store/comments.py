"""The comments on a record, as people read them."""

from collections.abc import Collection

from msgspec import Struct

from afterwit.model.curation import Comment
from afterwit.model.records import Stored
from afterwit.store.log import EACH, listed
from afterwit.store.people import People
from afterwit.store.store import Store


class Remark(Struct, frozen=True, kw_only=True):
    id: str
    author: str
    text: str
    at: float
    mentions: tuple[str, ...]
    is_edited: bool
    is_own: bool
    is_private: bool


def comments_on(store: Store, record_ids: Collection[str]) -> list[Stored[Comment]]:
    """Oldest first."""
    sql = f"SELECT id FROM records WHERE kind = 'comment' AND body ->> 'about' IN {EACH}"
    ids = [key for (key,) in store.database.query(sql, [listed(record_ids)])]
    found = store.get_many(ids).values() if ids else ()
    return sorted(found, key=lambda one: (one.record.written_at, one.id))


def remarks_on(store: Store, record_id: str) -> list[Remark]:
    if not (comments := comments_on(store, [record_id])):
        return []
    people = People(store)
    names = {key: store.name_of(key) for key in {one.author for one in comments}}
    return [
        Remark(
            id=one.id,
            author=names[one.author],
            text=one.record.text,
            at=written_at(one),
            mentions=tuple(map(store.name_of, one.record.mentions)),
            is_edited=one.updated_at != one.created_at,
            is_own=one.author in people.own_keys,
            is_private=one.scope == "private",
        )
        for one in comments
    ]


def written_at(comment: Stored[Comment]) -> float:
    return min(max(comment.record.written_at, 0), comment.created_at)
