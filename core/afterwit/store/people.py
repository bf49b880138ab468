"""Who this store knows, and what each of them takes care of."""

from collections.abc import Iterable
from typing import NamedTuple

from afterwit.model.authority import may_decide
from afterwit.model.curation import Assignment
from afterwit.model.errors import BadInput, NotFound
from afterwit.model.records import Stored
from afterwit.store.store import Store
from afterwit.text.masking import mask

ME = "me"


class Person(NamedTuple):
    id: str
    """The same for all of their devices."""
    name: str
    is_me: bool
    may_decide: bool


class People:
    """The team's members today; someone who works alone is the only one."""

    def __init__(self, store: Store) -> None:
        devices, key = store.roster().devices, store.identity.key
        self._person_of = {each: device.person or each for each, device in devices.items()}
        self.own_id = self.person_of(key)
        self.own_keys = self.keys_of(self.own_id)
        self._by_id = {
            device.person: Person(
                device.person, device.name, False, device.role in ("lead", "reviewer")
            )
            for device in devices.values()
            if device.role
        }
        decides = not store.team_id or may_decide(store.standing("team"))
        self.me = self._by_id[self.own_id] = Person(self.own_id, store.name_of(key), True, decides)

    def all(self) -> list[Person]:
        return sorted(self._by_id.values(), key=lambda one: (not one.is_me, one.name.casefold()))

    def person_of(self, key: str) -> str:
        return self._person_of.get(key, key)

    def keys_of(self, person: str) -> set[str]:
        return {person, *(key for key, one in self._person_of.items() if one == person)}

    def get(self, key: str) -> Person | None:
        """By a person's id, or a device's key. None for someone who has left."""
        return self._by_id.get(self.person_of(key))

    def named(self, reference: str) -> Person:
        """By "me", a name, a first name or the start of an id, in that order."""
        wanted, everyone = " ".join(reference.removeprefix("@").casefold().split()), self.all()
        found = (
            [self.me] * (wanted == ME)
            or [one for one in everyone if one.name.casefold() == wanted]
            or [one for one in everyone if one.name.casefold().partition(" ")[0] == wanted]
            or [one for one in everyone if len(wanted) >= 6 and one.id.startswith(wanted)]
        )
        shown = mask(reference[:80])
        if not found:
            names = ", ".join(one.name for one in everyone)
            raise NotFound(f"Nobody here is called {shown!r}. Choose from: {names}.")
        if found[1:]:
            choices = ", ".join(f"{one.id[:12]} ({one.name})" for one in found)
            raise BadInput(f"{shown!r} names several people. Use one of these ids: {choices}.")
        return found[0]


def assignments_of(store: Store, about: str) -> list[Stored[Assignment]]:
    """Oldest first, so the last one stands."""
    sql = "SELECT id FROM records WHERE kind = 'assignment' AND body ->> 'about' = ?"
    ids = [key for (key,) in store.database.query(sql, (about,))]
    return in_turn(store.get_many(ids).values()) if ids else []


def in_turn(assignments: Iterable[Stored[Assignment]]) -> list[Stored[Assignment]]:
    """The team's word comes after one's own, since everyone else goes by it."""
    return sorted(assignments, key=lambda one: (one.scope == "team", one.record.turn, one.id))
