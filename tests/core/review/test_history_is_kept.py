"""Any run of decisions and undos loses no history, and the log alone gives the same state."""

import contextlib
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)

from afterwit import BadInput, Memory, Refused
from afterwit.model.nodes import Lesson
from afterwit.review.lineage import cycle_through
from tests.support.curating import LESSONS, add, add_all, add_evidence, outcome_of, travel

numbers = st.integers(0, 1_000)
FIELDS = {"narrow": "applicability", "rewrite": "prevention"}


class Curating(RuleBasedStateMachine):
    def __init__(self, home):
        super().__init__()
        self.memory = Memory(home)
        self.review, self.store = self.memory.review, self.memory._store
        self.lessons = add_all(self.memory, "http", "grpc", "yaml", "yaml", "packet")
        self.events = []
        self.histories = {}

    def pick(self, number):
        return self.lessons[number % len(self.lessons)]

    def records(self):
        return {stored.id: stored.record for stored in self.store.all(Lesson)}

    def attempt(self, change):
        """A refusal must leave the store exactly as it was."""
        before = self.memory.status()
        with contextlib.suppress(Refused, BadInput):
            receipt = change()
            self.events += filter(None, [receipt.event])
            self.lessons += filter(None, [receipt.lesson])
            return receipt
        assert self.memory.status() == before
        return None

    def decide_somehow(self, number, choice):
        items = self.review.items()
        if not items:
            return None
        item = items[number % len(items)]
        name = item.choices[choice % len(item.choices)].name
        fields = {FIELDS[name]: f"Wording {number}"} if name in FIELDS else {}
        return self.attempt(lambda: self.review.decide(item.id, name, fields=fields))

    @rule(number=numbers, choice=numbers)
    def decide(self, number, choice):
        self.decide_somehow(number, choice)

    @rule(number=numbers, choice=numbers)
    def an_undone_decision_leaves_lessons_and_queues_as_they_were(self, number, choice):
        before = self.records(), self.review.counts()
        if receipt := self.decide_somehow(number, choice):
            self.events.append(self.review.undo(receipt.event).event)
            assert (self.records(), self.review.counts()) == before

    @rule(number=numbers)
    def undo(self, number):
        if self.events:
            self.attempt(lambda: self.review.undo(self.events[-1 - number % len(self.events)]))

    @rule(name=st.sampled_from(sorted(LESSONS)))
    def arrive(self, name):
        self.lessons.append(add(self.memory, name))

    @rule(
        number=numbers,
        claim=st.sampled_from(["never_a_failure", "does_not_fit"]),
        wait=st.booleans(),
    )
    def report(self, number, claim, wait):
        self.attempt(lambda: self.review.report(self.pick(number), claim, query="a", wait=wait))

    @rule(number=numbers, outcome=st.sampled_from(["confirmed", "stale", "needs_generalization"]))
    def report_outcome(self, number, outcome):
        if self.store.get(self.pick(number)):
            self.review.report_outcome(outcome_of(self.pick(number), outcome))

    @rule(number=numbers)
    def contradict(self, number):
        add_evidence(self.memory, self.pick(number), "contradicted")

    @rule(number=numbers)
    def edit_twice_from_one_base(self, number):
        if base := self.store.get(self.pick(number)):
            for owner in ("first", "second"):
                self.attempt(lambda o=owner: self.review.edit(base, {"owner": f"{o} {number}"}))

    @rule(one=numbers, other=numbers, how=st.sampled_from(["supersede", "set_parent"]))
    def relate(self, one, other, how):
        self.attempt(lambda: getattr(self.review, how)([self.pick(one)], self.pick(other)))

    @rule()
    def a_year_passes(self):
        travel(self.memory, 370)

    @invariant()
    def history_only_grows(self):
        for lesson_id in self.lessons:
            earlier, history = self.histories.get(lesson_id, []), self.store.history(lesson_id)
            assert history and history[: len(earlier)] == earlier
            self.histories[lesson_id] = history

    @invariant()
    def there_is_no_cycle(self):
        assert not any(cycle_through(self.store, lesson_id) for lesson_id in self.lessons)

    def teardown(self):
        with self.memory, Memory(f"{self.memory.home}-copy") as copy:
            digest = self.store.digest()
            self.store.rebuild()
            copy._store.receive(reversed(list(self.store.log.select())))
            assert self.store.digest() == copy._store.digest() == digest


def test_decisions_and_undos_lose_no_history_and_rebuild_to_the_same_digest(no_model, tmp_path):
    homes = (tmp_path / str(number) for number in count())
    run_state_machine_as_test(
        lambda: Curating(next(homes)), settings=settings(max_examples=12, stateful_step_count=25)
    )
