"""Who takes care of an item: whoever it was given to, or else its component's owner."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from afterwit.model.changes import Create
from afterwit.model.curation import Assignment
from afterwit.model.errors import BadInput, Refused
from afterwit.model.records import Scope, Stored, new_id
from afterwit.review.fields import checked
from afterwit.review.items import Receipt
from afterwit.store.people import People, Person, in_turn
from afterwit.store.store import Store

type _Subject = tuple[str, str]
"""A record's id or an item's key, or else a component."""


class Assignments:
    """All that stand, kept current by `apply`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._all = {one.id: one for one in store.all(Assignment)}
        self._of: dict[_Subject, set[str]] = defaultdict(set)
        self.by_hand: dict[str, Stored[Assignment]] = {}
        self.of_components: dict[str, Stored[Assignment]] = {}
        """By the component's name, in any case."""
        self._settle(self._all.values())

    def apply(self, changed: Iterable[str]) -> None:
        if ids := list(changed):
            before = [self._all.pop(key) for key in ids if key in self._all]
            now = self._store.get_many(ids)
            self._all |= now
            self._settle([*before, *now.values()])

    def assignee(
        self, people: People, about: str, components: Iterable[str], scope: Scope
    ) -> Person | None:
        if given := self.by_hand.get(about):
            person = people.get(given.record.person)
            if person or not given.record.person:
                return person
        owners = (self.owner(people, name) for name in components)
        return next((one for one in owners if one and (scope == "team" or one.is_me)), None)

    def owner(self, people: People, component: str) -> Person | None:
        given = self.of_components.get(component.casefold())
        person = people.get(given.record.person) if given else None
        return person if person and person.may_decide else None

    def _settle(self, changed: Iterable[Stored[Assignment]]) -> None:
        subjects = set()
        for one in changed:
            subjects.add(subject := _subject(one.record))
            self._of[subject].add(one.id)
        for subject in subjects:
            found = (self._all[key] for key in self._of[subject] if key in self._all)
            turns = in_turn(one for one in found if _subject(one.record) == subject)
            about, component = subject
            standing = self.of_components if component else self.by_hand
            standing.pop(component or about, None)
            if turns:
                standing[component or about] = turns[-1]


def assign(
    store: Store, known: Assignments, subjects: Mapping[str, Scope], who: str, what: str
) -> Receipt:
    """`subjects` are records' ids and items' keys, and `what` names them for people."""
    person = People(store).named(who) if who.strip() else None
    scopes = set(subjects.values())
    if person and not person.is_me and "private" in scopes:
        raise Refused(f"{person.name} cannot see what is private. Share it first.")
    if len(scopes) > 1:
        raise BadInput("Assign private and shared records in separate steps.")
    wanted = [(Assignment(about=about), known.by_hand.get(about)) for about in subjects]
    message = f"Assigned to {person.name}: {what}." if person else f"Unassigned: {what}."
    return _write(store, wanted, person, scopes.pop(), message)


def set_owner(store: Store, known: Assignments, component: str, who: str) -> Receipt:
    name = checked({"component": component})["component"]
    if not name:
        raise BadInput("Name the component, such as PostgreSQL.", field="component")
    people = People(store)
    person = people.named(who) if who.strip() else None
    if not people.me.may_decide:
        raise Refused("Only a reviewer or lead may say who owns a component. Ask one to.")
    if person and not person.may_decide:
        raise Refused(
            f"{person.name} could not decide on its items. A lead can make them a reviewer first."
        )
    wanted = [(Assignment(component=name), known.of_components.get(name.casefold()))]
    message = f"{person.name if person else 'Nobody'} owns {name} now."
    return _write(store, wanted, person, "team" if store.team_id else "private", message)


def refuse_unless_writer(store: Store, scope: Scope) -> None:
    """The store takes a new record from anyone, for those who wait to be admitted."""
    if scope == "team" and (standing := store.standing("team")).role is None:
        raise Refused(f"You cannot change the team's records: {standing.rejection}.")


def _write(
    store: Store,
    wanted: Sequence[tuple[Assignment, Stored[Assignment] | None]],
    person: Person | None,
    scope: Scope,
    message: str,
) -> Receipt:
    refuse_unless_writer(store, scope)
    key = person.id if person else ""
    changes = [
        Create(
            new_id(Assignment),
            Assignment(
                about=new.about,
                component=new.component,
                person=key,
                turn=last.record.turn + 1 if last else 1,
            ),
        )
        for new, last in wanted
        if not (last and (last.record.person, last.scope) == (key, scope))
    ]
    commit = store.commit(changes, action="assign", scope=scope)
    message = message if commit.event else "Nothing changed: it is like that already."
    return Receipt(message, commit.event, commit.changed)


def _subject(assignment: Assignment) -> _Subject:
    component = assignment.component.casefold()
    return ("", component) if component else (assignment.about, "")
