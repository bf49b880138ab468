"""Lists problems, and records what people decide about them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from afterwit.insights.problems.listing import Listing
from afterwit.insights.problems.problem import Member, Problem
from afterwit.model.changes import Change, Create, Update
from afterwit.model.errors import BadInput, Refused
from afterwit.model.nodes import RECALLED_STATES, Failure, Lesson
from afterwit.model.receipts import Receipt
from afterwit.model.records import Scope, Stored, new_id
from afterwit.model.triage import Triage
from afterwit.store.store import Store
from afterwit.text.phrases import counted

MOST_TITLE_CHARACTERS = 200
# So many failures of a problem are named in a decision, which lasts as long as one of them does.
_NAMED = 20


class Occurrence(NamedTuple):
    """One failure of a problem."""

    id: str
    source_id: str
    title: str
    times: int
    last_seen: float
    """0 if it has no date."""


class Triaging:
    """A problem is named by its id, or by the id or source id of any of its failures.

    A decision on shared failures is the team's, and any member may make it.
    """

    def __init__(self, store: Store, listing: Listing) -> None:
        self._store, self._listing = store, listing

    def find(self, problem: str) -> Problem:
        return self._listing.find([problem])[0]

    def failures(self, problem: Problem) -> list[Occurrence]:
        """The latest first."""
        return [
            Occurrence(m.id, m.source_id, m.title, sum(n for _, n in m.strikes), m.last_seen)
            for m in self._listing.members(problem)
        ]

    def merge(self, problems: Sequence[str]) -> Receipt:
        """The first keeps its id. Later repeats of any of them join it."""
        found = self._listing.find(problems)
        if len(found) < 2:
            raise BadInput("Name at least two different problems to merge.")
        merge = Triage(choice="merge")
        return self._decide(merge, found, f"Merged {counted(len(found), 'problem')}")

    def split(self, failures: Sequence[str]) -> Receipt:
        """Makes a problem of these failures. Repeats follow, unless one like them stays behind."""
        found = self._listing.find(failures)
        if len(found) != 1:
            raise BadInput("Name failures of one problem, to take them out of it.")
        ids = {self._store.resolve(failure, Failure).id for failure in failures}
        members = self._listing.members(found[0])
        leaving = [one for one in members if one.id in ids]
        if len(leaving) == len(members):
            raise BadInput("Those are all of its failures. Leave at least one in the problem.")
        staying = {one.key for one in members if one.id not in ids}
        # The team is told nothing of a private failure, so a mixed split stays private.
        split = Triage(
            choice="split",
            failures=tuple(one.id for one in leaving),
            with_repeats=tuple({m.key: m.id for m in leaving if m.key not in staying}.values()),
        )
        message = f"Took {counted(len(leaving), 'failure')} out of “{found[0].title}”"
        return self._write(split, all(one.is_shared for one in leaving), message)

    def rename(self, problem: str, title: str) -> Receipt:
        """An empty title brings back the commonest title of its failures."""
        title = " ".join(title.split())
        if len(title) > MOST_TITLE_CHARACTERS:
            message = f"A name may have {MOST_TITLE_CHARACTERS} characters. Shorten it."
            raise BadInput(message, field="title")
        found = self.find(problem)
        if title == found.title:
            return _UNCHANGED
        return self._decide(Triage(title=title), [found], f"Renamed “{found.title}”")

    def ignore(self, problems: Sequence[str]) -> Receipt:
        """They and their later repeats leave the open list and the findings, until reopened."""
        found = [one for one in self._listing.find(problems) if one.status != "ignored"]
        return self._decide(Triage(choice="ignore"), found, f"Ignored {_named(found)}")

    def reopen(self, problems: Sequence[str]) -> Receipt:
        found = [one for one in self._listing.find(problems) if one.status == "ignored"]
        return self._decide(Triage(choice="reopen"), found, f"Stopped ignoring {_named(found)}")

    def resolve(self, problems: Sequence[str]) -> Receipt:
        """Says that their returns so far are dealt with. The next one raises them again."""
        found = self._listing.find(problems)
        for bare in (one for one in found if not one.lessons):
            raise Refused(f"“{bare.title}” has no lesson. Write or link one, or ignore it.")
        found = [one for one in found if one.returns]
        return self._decide(self._resolving(found), found, f"Marked {_named(found)} as handled")

    def link(self, problem: str, lesson: str) -> Receipt:
        """Says that the lesson covers the problem from now on."""
        found, stored = self.find(problem), self._store.resolve(lesson, Lesson)
        title, state = stored.record.title, stored.record.state
        if state not in RECALLED_STATES:
            raise Refused(f"“{title}” is {state}. Approve it first, or choose another lesson.")
        if stored.id in found.lessons and found.status == "covered":
            return _UNCHANGED
        edge = [] if stored.id in found.lessons else [self._edge(found, stored)]
        message = f"Linked “{title}” to “{found.title}”"
        is_shared = stored.scope == "team"
        return self._decide(self._resolving([found]), [found], message, edge, may_share=is_shared)

    def _edge(self, problem: Problem, lesson: Stored[Lesson]) -> Update:
        """A shared record never names a private one."""
        failure = self._store.resolve(problem.assigned_by_way_of[0], Failure)
        if (lesson.scope, failure.scope) == ("team", "private"):
            return Update(failure, {"prevented_by": [*failure.record.prevented_by, lesson.id]})
        return Update(lesson, {"prevents": [*lesson.record.prevents, failure.id]})

    def _resolving(self, problems: Sequence[Problem]) -> Triage:
        """A teammate's clock may be ahead."""
        latest = max([self._store.now(), *(one.last_seen for one in problems)])
        return Triage(choice="resolve", at=latest)

    def _decide(
        self,
        decision: Triage,
        problems: Sequence[Problem],
        message: str,
        more: Sequence[Change] = (),
        *,
        may_share: bool = True,
    ) -> Receipt:
        if not problems:
            return _UNCHANGED
        each = [self._listing.members(problem) for problem in problems]
        shared = [[one for one in members if one.is_shared] for members in each]
        is_shared = may_share and all(shared)
        named = (one.id for members in (shared if is_shared else each) for one in _some(members))
        if may_share and any(shared) and not is_shared:
            message += ", for you alone until you share the private ones"
        return self._write(replace(decision, failures=tuple(named)), is_shared, message, more)

    def _write(
        self, decision: Triage, is_shared: bool, message: str, more: Sequence[Change] = ()
    ) -> Receipt:
        if is_shared and (standing := self._store.standing("team")).role is None:
            raise Refused(f"You cannot change the team's records: {standing.rejection}.")
        creation = Create(new_id(Triage), replace(decision, turn=self._listing.next_turn()))
        scope: Scope = "team" if is_shared else "private"
        commit = self._store.commit([creation, *more], action=decision.choice, scope=scope)
        if commit.held:
            message = "The link waits for a reviewer, in the conflict queue"
        return Receipt(f"{message}.", commit.event, commit.changed, is_waiting=bool(commit.held))


_UNCHANGED = Receipt("Nothing changed: it is like that already.", "")


def _some(latest_first: Sequence[Member]) -> list[Member]:
    """The earliest, with one of each key before a second of any."""
    seen: Counter[str] = Counter()
    numbered = []
    for member in reversed(latest_first):
        numbered.append((seen[member.key], member))
        seen[member.key] += 1
    return [member for _, member in sorted(numbered, key=lambda pair: pair[0])[:_NAMED]]


def _named(problems: Sequence[Problem]) -> str:
    return f"“{problems[0].title}”" if len(problems) == 1 else counted(len(problems), "problem")
