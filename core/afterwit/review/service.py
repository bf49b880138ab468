"""The review queues, and all that people decide about lessons."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from afterwit.model.curation import QUEUES, Claim, Queue, Report, RuleDraft
from afterwit.model.errors import BadInput
from afterwit.model.kinds import NODE_KINDS
from afterwit.model.nodes import Lesson
from afterwit.model.progress import Progress, no_progress
from afterwit.model.records import Scope
from afterwit.model.requests import parse_request
from afterwit.review import assigning, clusters, commenting, deciding
from afterwit.review.clusters import ClusterReview, ClusterRun
from afterwit.review.conversation import Turn, thread_of
from afterwit.review.curation import Curation
from afterwit.review.effects import check_family
from afterwit.review.fields import checked
from afterwit.review.inbox import Inbox
from afterwit.review.items import Answer, Item, QueueFilters, Receipt, key_of
from afterwit.review.lineage import count_live, parent_among
from afterwit.review.outcomes import OutcomeAnswer, OutcomeRequest, answer_about, record_outcome
from afterwit.review.preview import Preview, preview_parent
from afterwit.review.proposals.catalogue import Catalogue
from afterwit.review.purging import Purged, PurgePlan, plan_purge, purge
from afterwit.review.queues.backlog import Backlog
from afterwit.review.queues.needs_rule import add_draft, add_merged_rule
from afterwit.review.queues.reports import report_item
from afterwit.review.reporting import file_report
from afterwit.search.service import Search
from afterwit.store.people import People, Person
from afterwit.store.steering import may_steer
from afterwit.store.store import Store
from afterwit.text.phrases import counted


class Review(Curation):
    def __init__(self, store: Store, search: Search) -> None:
        super().__init__(store)
        self._search = search
        self._catalogue = Catalogue(store, search)
        self._backlog = Backlog(store, self._catalogue)
        self.inbox = Inbox(store, self._backlog)

    def items(
        self,
        queue: Queue | None = None,
        limit: int | None = None,
        progress: Progress = no_progress,
        *,
        filters: QueueFilters | None = None,
    ) -> list[Item]:
        """Open items, the most urgent queue first. Deferred ones end their queue."""
        if queue is not None and queue not in QUEUES:
            raise BadInput(f"The queue must be one of: {', '.join(QUEUES)}.", field="queue")
        return self._backlog.items(queue, limit, progress, filters or QueueFilters())

    def counts(
        self, filters: QueueFilters | None = None, *, mine_to_decide: bool = False
    ) -> dict[Queue, int]:
        """Open items in each queue, without the deferred ones."""
        return self._backlog.counts(filters or QueueFilters(), mine_to_decide=mine_to_decide)

    @property
    def is_catching_up(self) -> bool:
        """At the last reading, too many lessons had no vectors yet to be compared."""
        return self._catalogue.is_postponed

    def item(self, item: str) -> Item:
        """By its id, or by that of a lesson which has one open item."""
        return deciding.find(self._backlog, item)

    def decide(
        self,
        item: str,
        choice: str,
        *,
        reason: str = "",
        fields: Mapping[str, object] | None = None,
        members: Sequence[str] | None = None,
        drafted_by: str = "",
    ) -> Receipt:
        """`choice` is "approve", "reject" or the name of one of the item's choices.

        `fields` edit the lesson or the new parent. `members` replace a proposal's, or name the
        duplicate to keep. `drafted_by` names the model that wrote the parent's text.
        """
        self._backlog.apply()  # the slow part, before the write lock is taken
        with self._store.transaction():
            found = deciding.find(self._backlog, item, choice)
            answer = self._answer(found, fields, members, drafted_by)
            return deciding.decide(
                self._store, [(found, deciding.choice_on(found, choice), answer)], reason
            )

    def decide_all(self, items: Sequence[str], choice: str, *, reason: str = "") -> Receipt:
        """All or none, and one undo takes them all back."""
        if not items:
            raise BadInput("Name at least one item.")
        self._backlog.apply()
        with self._store.transaction():
            named = (deciding.find(self._backlog, item, choice) for item in items)
            found = {item.id: item for item in named}.values()
            decisions = [(i, deciding.choice_on(i, choice), self._answer(i)) for i in found]
            return deciding.decide(self._store, decisions, reason)

    def comment(self, record: str, text: str) -> Receipt:
        """Whoever has the record can read it. `@name` tells a teammate."""
        is_item = deciding.is_item_id(record)
        return commenting.comment(
            self._store, self.item(record).records[0].id if is_item else record, text
        )

    def edit_comment(self, comment: str, text: str) -> Receipt:
        return commenting.reword(self._store, comment, text)

    def delete_comment(self, comment: str) -> Receipt:
        """It hides the comment, and `purge` erases it."""
        return commenting.delete(self._store, comment)

    def conversation(self, record: str) -> list[Turn]:
        """A record's comments, decisions, edits and assignments, oldest first."""
        with self._store.database.snapshot():
            return thread_of(self._store, self._store.resolve(record))

    def people(self) -> list[Person]:
        """Whom one can mention and assign to, oneself first."""
        return People(self._store).all()

    def assign(self, references: Sequence[str], person: str) -> Receipt:
        """Gives records or items to a person, by name, id or "me"; to nobody if it is empty."""
        subjects: dict[str, Scope] = {}
        for reference in references:
            if deciding.is_item_id(reference):
                item = self.item(reference)
                subjects[item.assigned_as], title = item.scope, item.title
            elif (stored := self._store.resolve(reference)).kind in NODE_KINDS:
                subjects[stored.id], title = stored.scope, stored.record.title or stored.id
            else:
                raise BadInput(f"A {stored.kind} cannot be assigned. Name its lesson or failure.")
        if not subjects:
            raise BadInput("Name at least one record or item.")
        what = f"“{title}”" if len(subjects) == 1 else counted(len(subjects), "item")
        with self._store.transaction(), self._backlog.assignments() as known:
            return assigning.assign(self._store, known, subjects, person, what)

    def assignees(self) -> dict[str, str]:
        """The name of whoever each record was given to, by the record's id."""
        people = People(self._store)
        with self._backlog.assignments() as known:
            found = {key: people.get(one.record.person) for key, one in known.by_hand.items()}
        return {key: person.name for key, person in found.items() if person}

    def set_owner(self, component: str, person: str) -> Receipt:
        """The component's items are then this reviewer's, unless they are assigned by hand."""
        with self._store.transaction(), self._backlog.assignments() as known:
            return assigning.set_owner(self._store, known, component, person)

    def owners(self) -> dict[str, Person]:
        """By component."""
        people = People(self._store)
        with self._backlog.assignments() as known:
            names = (one.record.component for _, one in sorted(known.of_components.items()))
            return {name: owner for name in names if (owner := known.owner(people, name))}

    def undrafted(self) -> list[Item]:
        """The documents that need a rule, and have no draft of one."""
        return [item for item in self.items("needs_rule") if item.rule_draft is None]

    def agents_may_draft(self, item: Item) -> bool:
        """A proposal lacks a merged rule, and has no lesson that agents must not read."""
        is_open = len(item.lessons) > 1 and not (item.rule_draft or parent_among(item.lessons))
        return is_open and all(may_steer(self._store, lesson) for lesson in item.lessons)

    def add_draft(
        self, item: str, *, rule: str, quote: str = "", cause: str = "", drafted_by: str
    ) -> RuleDraft:
        """Suggests a document's missing rule with its `quote`, or a proposal's with its `cause`.

        It is no rule until a reviewer approves the item.
        """
        found = self.item(item)
        if found.queue == "generalization":
            return add_merged_rule(self._store, found, rule, cause, drafted_by)
        if found.queue != "needs_rule":
            raise BadInput(f"“{found.title}” does not wait for a rule.")
        return add_draft(self._store, found.failures[0], rule, quote, drafted_by)

    def preview(
        self,
        item: str,
        *,
        fields: Mapping[str, object] | None = None,
        members: Sequence[str] | None = None,
        queries: Sequence[str] = (),
    ) -> Preview:
        """What recall returns now, and would after approving a proposal. It changes nothing."""
        found = self.item(item)
        answer = self._answer(found, fields, members)
        return preview_parent(self._store, self._search, found, answer, queries)

    def report(
        self, lesson: str, claim: Claim, *, query: str = "", note: str = "", wait: bool = False
    ) -> Receipt:
        """Takes effect at once for someone who may decide, unless they ask it to `wait`."""
        with self._store.transaction():
            found = self._store.resolve(lesson, Lesson)
            report = Report(lesson=found.id, claim=claim, query=query, note=note)
            waits = wait or claim == "needs_generalization"
            return file_report(self._store, [found], report, wait=waits)[0]

    def propose(self, lessons: Sequence[str], *, note: str = "") -> Item:
        """Puts lessons that a person picked into the generalization queue."""
        with self._store.transaction():
            members = tuple(self._lessons(lessons))
            check_family(self._store, members)
            first, *others = (member.id for member in members)
            report = Report(
                lesson=first, others=tuple(others), claim="needs_generalization", note=note
            )
            _, stored = file_report(self._store, members, report, wait=True)
        return self.item(report_item(self._store, stored, members).id)

    def report_outcome(
        self, request: OutcomeRequest | Mapping[str, Any], *, recorded_by: str = ""
    ) -> OutcomeAnswer:
        """Says how a lesson, a recall or a repair turned out. Repeating it changes nothing."""
        return record_outcome(self._store, request, recorded_by)

    def propose_clusters(
        self, threshold: float = 0, progress: Progress = no_progress
    ) -> ClusterRun:
        """Compares all lessons again. `threshold` keeps the groups up to that distance."""
        clusters.check_threshold(threshold)
        self._catalogue.apply(progress, afresh=True)
        items = [*self.items("generalization"), *self.items("duplicate")]
        return clusters.cluster_run(
            items, threshold, self._catalogue.model, count_live(self._store)
        )

    def review_cluster(self, request: ClusterReview | Mapping[str, Any]) -> OutcomeAnswer:
        review = parse_request(request, ClusterReview)
        choice = clusters.choice_of(review)
        for ruling in self._backlog.rulings(key_of(review.cluster_key)):
            if (ruling.record.item, ruling.record.choice) == (review.cluster_key, choice):
                parent = clusters.parent_made_by(self._store, ruling)
                return answer_about(parent, ruling.revision, duplicate=True)
        fields = members = None
        if choice == "generalize":
            fields = msgspec.to_builtins(review.generalized_lesson)
            members = clusters.members_of(self._store, review, self.item(review.cluster_key))
        receipt = self.decide(
            review.cluster_key, choice, reason=review.rationale_code, fields=fields, members=members
        )
        parent = self._store.get(receipt.lesson, Lesson)
        return answer_about(parent, receipt.event, duplicate=False, message=receipt.message)

    def plan_purge(self, record: str) -> PurgePlan:
        """What `purge` would erase."""
        with self._store.database.snapshot():
            return plan_purge(self._store, record)

    def purge(self, record: str) -> Purged:
        """Erases a record's text for good, with that of the records in its `plan_purge`."""
        return purge(self._store, record)

    def _answer(
        self,
        item: Item,
        fields: Mapping[str, object] | None = None,
        members: Sequence[str] | None = None,
        drafted_by: str = "",
    ) -> Answer:
        chosen = item.lessons if members is None else tuple(self._lessons(members))
        return Answer(fields=checked(fields or {}), members=chosen, drafted_by=drafted_by)
