"""A reader's sync, which receives and leaves all mending to the members."""

from collections.abc import Callable

from redis.exceptions import NoPermissionError

from afterwit.team.errors import ServerOffline
from afterwit.team.server_log import LogDamaged
from afterwit.team.sync import Sync

_NEEDS_A_MEMBER = (
    "The server's copy of the team's records was wiped or altered, and a reader cannot mend it. "
    "Any member's next sync does; try again after that."
)


class ReadingSync(Sync):
    def _round(self, before_push: Callable[[], None]) -> bool:
        try:
            if (head := self._log.head()) is None:
                raise LogDamaged
            self._read(head)
        except (LogDamaged, NoPermissionError):  # the latter from sweeping junk away
            raise ServerOffline(_NEEDS_A_MEMBER) from None
        self._retry_early()
        return True
