"""The ranked problems of one store. After a change, only those that it reaches are made again."""

import tempfile
import threading
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import apsw
import msgspec

from afterwit.insights.problems.decisions import Place, Plan
from afterwit.insights.problems.groups import Groups
from afterwit.insights.problems.problem import Decided, Member, Problem, Setting, problem_of, rank
from afterwit.insights.report import DAY
from afterwit.model.errors import BadInput, Failed, NotFound
from afterwit.model.nodes import Failure
from afterwit.model.progress import Progress, no_progress
from afterwit.model.triage import Triage
from afterwit.search.service import Search
from afterwit.store.change_sets import changes_of
from afterwit.store.derived import Derived
from afterwit.store.people import People
from afterwit.store.store import Store
from afterwit.text.masking import mask

_PREFIX = "problem_"
_SHORTEST_PREFIX = 4
_FILE = "problems.sqlite3"
_MOST_MOVED_SINGLY = 500
_ASSIGNMENTS = """
    SELECT body ->> 'about', coalesce(body ->> 'person', '') FROM records
    WHERE kind = 'assignment' AND body ->> 'about' GLOB 'failure_*'
    ORDER BY scope = 'team', coalesce(body ->> 'turn', 0), id
"""


class Listing(Derived):
    def __init__(self, store: Store, search: Search) -> None:
        self._store, self._search = store, search
        self._lock = threading.RLock()
        self._folder = store.home.cache
        self._groups = Groups(store, search, self._folder / _FILE)
        if store.database.is_read_only or self._groups.database.is_read_only:
            self._scratch = tempfile.TemporaryDirectory(prefix="afterwit-")
            self._folder = Path(self._scratch.name)
            self._groups = Groups(store, search, self._folder / _FILE)
        self._forget()

    def close(self) -> None:
        self._groups.database.close()

    def all(self, progress: Progress = no_progress) -> tuple[Problem, ...]:
        with self._lock:
            self.apply(progress)
            return self._listed

    def awaiting(self) -> int:
        with self._lock:
            return self._groups.awaiting()

    def find(self, references: Iterable[str]) -> list[Problem]:
        """By its id or the id's start, by an id that it had before, or by one of its failures."""
        with self._lock:
            self.apply()
            parts = dict.fromkeys(self._part_meant(each.strip()) for each in references)
            return [self._problems[_PREFIX + part] for part in parts]

    def members(self, problem: Problem) -> list[Member]:
        with self._lock:
            return [self._places[key].member for key in problem.failures if key in self._places]

    def next_turn(self) -> int:
        with self._lock:
            return 1 + max((decision.turn for decision in self._decisions.values()), default=0)

    def apply(self, progress: Progress = no_progress) -> None:
        with self._lock:
            try:
                self._mending(lambda: self._catch_up(progress))
            except BaseException:
                self._forget()
                raise

    def reset(self) -> None:
        with self._lock:
            self._forget()
            if self._groups.database.path.exists():
                self._mending(self._groups.clear)
                self._groups.database.scrub()

    def erase(self, record_ids: Collection[str]) -> None:
        with self._lock:
            self._forget()
            if not record_ids:
                self.reset()
            elif self._groups.database.path.exists():
                self._mending(lambda: self._groups.forget_purged(no_progress))

    def _mending(self, work: Callable[[], None]) -> None:
        """A damaged file is thrown away, and the work runs again on an empty one."""
        try:
            with self._groups.database.explaining():
                work()
        except (Failed, msgspec.DecodeError) as error:
            if isinstance(error.__cause__, apsw.BusyError | apsw.FullError):
                raise
            self.close()
            self._forget()
            for file in self._folder.glob(f"{_FILE}*"):
                with suppress(OSError):
                    file.unlink()
            work()

    def _forget(self) -> None:
        self._cursor, self._groups_cursor = "", ("", 0)
        self._members: dict[str, list[Member]] = {}
        self._places: dict[str, Place] = {}
        self._decisions: dict[str, Triage] = {}
        self._assignees: dict[str, str] = {}
        self._plan = Plan({}, {})
        self._made_of: dict[str, tuple[Decided, list[Member]]] = {}
        self._problems: dict[str, Problem] = {}
        self._ranked: list[Problem] = []
        self._listed: tuple[Problem, ...] = ()
        self._shown_as: object = None

    def _catch_up(self, progress: Progress) -> None:
        store = self._store
        changes = changes_of(store, self._cursor)
        self._groups.catch_up(progress)
        regrouped = self._groups.since(self._groups_cursor)
        if regrouped.is_reset and self._cursor:
            self._forget()
            changes = changes_of(store)
        self._cursor, self._groups_cursor = changes.cursor, regrouped.cursor
        outdated = self._place(regrouped.groups)
        names = {key: device.name for key, device in store.roster().devices.items()}
        if self._shown_as != (shown_as := (store.now() // DAY, store.own_name, names)):
            self._shown_as = shown_as
            outdated.update(self._members)
            self._read_assignees()
        if changes.of("assignment") or changes.touches("team") or changes.is_reset:
            outdated |= self._read_assignees()
        is_decided = changes.is_reset or bool(changes.of(Triage.kind))
        if is_decided:
            self._decisions = {stored.id: stored.record for stored in store.all(Triage)}
        if outdated or is_decided:
            self._remake(outdated, is_decided=is_decided)

    def _place(self, groups: dict[str, list[Member]]) -> set[str]:
        for root in groups:
            for member in self._members.pop(root, ()):
                self._places.pop(member.id, None)
        for root, members in groups.items():
            self._members[root] = members
            for member in members:
                self._places[member.id] = Place(root, member)
        return set(groups)

    def _read_assignees(self) -> set[str]:
        """Returns the groups in which one changed."""
        people, old = People(self._store), self._assignees
        given = {row[0]: people.get(row[1]) for row in self._store.database.query(_ASSIGNMENTS)}
        self._assignees = {key: person.name for key, person in given.items() if person}
        changed = old.items() ^ self._assignees.items()
        return {self._places[key].root for key, _ in changed if key in self._places}

    def _remake(self, outdated: set[str], *, is_decided: bool) -> None:
        setting = Setting(self._store.now(), cache(self._store.name_of), self._assignees)
        before, plan = self._plan, Plan(self._decisions, self._places)
        self._plan = plan
        made: dict[str, Problem | None] = {}
        for root in (outdated | (before.roots ^ plan.roots)) - plan.roots:
            members = self._members.get(root)
            made[root] = (
                problem_of(_PREFIX + root, members, Decided(), setting) if members else None
            )
        if is_decided or before.roots != plan.roots or outdated & plan.roots:
            made = self._decided_problems(outdated, setting) | made
        self._rerank({_PREFIX + part: problem for part, problem in made.items()})

    def _decided_problems(self, outdated: set[str], setting: Setting) -> dict[str, Problem | None]:
        plan = self._plan
        parts: dict[str, list[Member]] = defaultdict(list)
        for root in sorted(plan.roots):
            for member in self._members[root]:
                parts[plan.problem_of(root, member)].append(member)
        made: dict[str, Problem | None] = dict.fromkeys({*self._made_of, *plan.roots} - set(parts))
        stale = {plan.problem_of(r, one) for r in outdated & plan.roots for one in self._members[r]}
        made_of = {part: (plan.decided(part), members) for part, members in parts.items()}
        for part, (decided, members) in made_of.items():
            if part in stale or self._made_of.get(part) != (decided, members):
                made[part] = problem_of(_PREFIX + part, members, decided, setting)
        self._made_of = made_of
        return made

    def _rerank(self, made: dict[str, Problem | None]) -> None:
        is_few = len(made) <= _MOST_MOVED_SINGLY
        changed = {key: new for key, new in made.items() if new != self._problems.get(key)}
        for key, new in changed.items():
            old = self._problems.pop(key, None)
            if old and is_few:
                del self._ranked[bisect_left(self._ranked, rank(old), key=rank)]
            if new:
                self._problems[key] = new
                if is_few:
                    insort(self._ranked, new, key=rank)
        if not is_few:
            self._ranked = sorted(self._problems.values(), key=rank)
        if changed:
            self._listed = tuple(self._ranked)

    def _part_meant(self, reference: str) -> str:
        if not reference.startswith(_PREFIX):
            return self._plan.problem_of(*self._place_of(reference))
        key = reference.removeprefix(_PREFIX).encode(errors="replace").decode()
        for part in (key, self._plan.joined(key), self._plan.joined(self._groups.root_of(key))):
            if _PREFIX + part in self._problems:
                return part
        is_long = len(key) >= _SHORTEST_PREFIX
        fitting = [one for one in self._problems if is_long and one.startswith(reference)]
        if len(fitting) > 1:
            raise BadInput(f"{reference!r} names several problems. Give more of the id.")
        if not fitting:
            raise _unknown(reference)
        return fitting[0].removeprefix(_PREFIX)

    def _place_of(self, reference: str) -> Place:
        try:
            key = reference if reference in self._places else self._failure_meant(reference)
            return self._places[key]
        except (NotFound, KeyError):
            raise _unknown(reference) from None

    def _failure_meant(self, reference: str) -> str:
        return self._store.resolve(reference, Failure).id


def _unknown(reference: str) -> NotFound:
    shown = mask(reference[:80])
    return NotFound(f"No problem or failure has the id {shown!r}. `afterwit problems` shows ids.")
