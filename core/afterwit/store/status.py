"""A store's size and digests."""

from msgspec import Struct

from afterwit.model.nodes import Failure, Lesson
from afterwit.store.log import MIGRATIONS
from afterwit.store.store import Store


class StoreStatus(Struct, frozen=True, kw_only=True):
    home: str
    format: int
    events: int
    lessons: int
    failures: int
    state_digest: str | None
    team_digest: str | None
    """Equal for all members who have synced the same events. None outside a team."""


def status_of(store: Store, *, digests: bool) -> StoreStatus:
    with store.database.snapshot():
        return StoreStatus(
            home=str(store.home.path),
            format=len(MIGRATIONS),
            events=store.log.count(),
            lessons=store.count(Lesson),
            failures=store.count(Failure),
            state_digest=store.digest() if digests else None,
            team_digest=store.digest("team") if digests and store.team_id else None,
        )
