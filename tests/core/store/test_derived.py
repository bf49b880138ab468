"""The contract of derived state, for every entry of the registry."""

import random
from contextlib import suppress

import msgspec
import numpy as np
import pytest

from afterwit import BadInput, Failed, Memory, Refused
from afterwit.health.doctor import diagnose
from afterwit.model.changes import Create, Update, removal
from afterwit.model.curation import Report, RuleDraft, Ruling
from afterwit.model.nodes import Attempt, Failure, Lesson, Outcome
from afterwit.model.records import derived_id
from afterwit.store.derived import Quoting
from tests.support.curating import DAY, LESSONS, add_all

RULES = [lesson.rule for lesson in LESSONS.values()]


def _vectors(memory, meaning):
    ids = [stored.id for kind in (Lesson, Failure) for stored in memory._store.all(kind)]
    rows = [stored.row for stored in memory._store.get_many(ids).values()]
    views = meaning.using(lambda index: index.views(rows)) or {}
    return {row: each.matrix.tobytes() for row, each in views.items()}


def _graph(memory, _):
    """Without the places, which stay where they were on purpose."""
    graph = memory.insights.graph()
    columns = (graph.confidence.round(6), graph.recurrence, graph.supported_at, graph.anchor)
    names = [[each[row] for row in range(len(graph))] for each in (graph.tier, graph.state)]
    edges = sorted(zip(graph.edges.tolist(), graph.relation.codes.tolist(), strict=True))
    names.append([graph.cluster_names[area] for area in graph.cluster])
    return graph.ids, graph.titles, names, edges, [np.nan_to_num(c).tolist() for c in columns]


CONTENT = {
    "vector index": _vectors,
    "multilingual index": _vectors,
    "cache of proposals": lambda _, catalogue: set(catalogue.links),
    "review backlog": lambda memory, _: (memory.review.items(), memory.review.counts()),
    "problems": lambda _, listing: listing.all(),
    "graph": _graph,
    "library": lambda _, library: library.listing(),
}


def contents(memory, *, afresh=False):
    found = {}
    for name, derived in memory._derived().items():
        if afresh:
            derived.reset()
        derived.apply()
        assert derived.fault() == ""
        if not isinstance(derived, Quoting):
            found[name] = CONTENT[name](memory, derived)
    return found


class Life:
    """Random changes of every kind that derived state follows."""

    def __init__(self, memory, seed):
        self.memory, self.store, self.chance = memory, memory._store, random.Random(seed)
        self.events, self.now = [], 1_800_000_000.0
        self.store.now = lambda: self.now

    def step(self):
        acts = [self.add, self.add, self.edit, self.edit, self.decide, self.decide, self.decide]
        acts += [self.witness, self.witness, self.ask, self.remove, self.undo, self.wait]
        acts += [self.triage]
        acts += [self.assign]
        if self.chance.random() < 0.03:
            acts = [lambda: self.memory.review.purge(self.any(Lesson).id), self.store.rebuild]
        self.now += 1
        with suppress(BadInput, Refused, IndexError):  # nothing to pick from is an IndexError
            self.chance.choice(acts)()

    def any(self, *kinds):
        return self.chance.choice([stored for kind in kinds for stored in self.store.all(kind)])

    def create(self, record):
        key = derived_id(type(record), str(self.chance.random()))
        self.commit(Create(key, record))
        return key

    def commit(self, change):
        self.events.append(self.store.commit([change], action="edit").event)

    def add(self):
        lesson = self.chance.choice(list(LESSONS.values()))
        failure = self.create(Failure(title=lesson.title, error=lesson.error, read_as="account"))
        if self.chance.random() < 0.8:
            rule = self.chance.choice(["", "", "Never "]) + lesson.rule
            self.create(msgspec.structs.replace(lesson, rule=rule, prevents=(failure,)))

    def edit(self):
        lesson, pick = self.any(Lesson), self.chance.choice
        fields = [
            {"rule": pick(RULES)},
            {"state": pick(["approved", "retired", "stale", "proposed"])},
            {"parent": pick([self.any(Lesson).id, ""])},
            {"project": pick(["", "one", "other"])},
            {"review_at": self.now - DAY},
            {"prevents": ()},
        ]
        self.commit(Update(lesson, pick(fields), waits=self.chance.random() < 0.15))

    def decide(self):
        items = self.memory.review.items()
        queue = self.chance.choice(sorted({item.queue for item in items}))
        item = self.chance.choice([item for item in items if item.queue == queue])
        choice = self.chance.choice(item.choices).name
        self.events.append(self.memory.review.decide(item.id, choice, reason="Why").event)

    def assign(self):
        review, pick = self.memory.review, self.chance.choice
        self.events.append(review.assign([pick(review.items()).id], pick(["me", ""])).event)
        self.events.append(review.set_owner(pick(["MySQL", "gRPC"]), pick(["me", ""])).event)

    def witness(self):
        lesson, side = self.any(Lesson).id, self.chance.choice(["supports", "contradicts"])
        python = {"python": "3.9" if side == "supports" else "3.12"}
        outcome = self.create(Outcome(environment=python, **{side: (lesson,)}))
        self.create(Attempt(outcome=outcome, informed_by=(lesson,)))
        if side == "contradicts":
            self.create(Failure(title="Again", prevented_by=(self.any(Lesson).id,)))

    def ask(self):
        self.create(Report(lesson=self.any(Lesson).id, claim="stale"))
        self.create(RuleDraft(failure=self.any(Failure).id, rule=self.chance.choice(RULES)))

    def triage(self):
        triage = self.memory.insights.triage
        ids = [self.any(Failure).id for _ in range(2)]
        decide = self.chance.choice(
            [triage.merge, triage.ignore, lambda two: triage.split(two[:1])]
        )
        self.events.append(decide(ids).event)

    def remove(self):
        self.commit(removal(self.any(Lesson, Failure, Outcome, Attempt, Report, Ruling)))

    def undo(self):
        self.events.append(self.store.undo(self.chance.choice([e for e in self.events if e])).event)

    def wait(self):
        self.now += self.chance.choice([2, 8, 400]) * DAY


def assert_apply_gives_what_reset_gives(memory, seed, steps, every):
    life = Life(memory, seed)
    for number in range(1, steps + 1):
        life.step()
        if number % every:
            contents(memory)
        else:
            assert contents(memory) == contents(memory, afresh=True), f"at step {number}"


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_apply_gives_what_reset_gives(no_model, memory, seed):
    assert_apply_gives_what_reset_gives(memory, seed, steps=90, every=3)


def test_that_holds_with_vectors_too(memory):
    assert_apply_gives_what_reset_gives(memory, seed=3, steps=16, every=16)


def test_a_failing_entry_keeps_a_purge_from_no_other(no_model, memory, monkeypatch):
    first, *_ = add_all(memory, "http", "grpc", "smtp")
    memory.review.counts()
    monkeypatch.setattr(memory._search._meanings[0], "erase", lambda _: memory.home.rmdir())

    with pytest.raises(Failed, match="may linger"):
        memory.review.purge(first)
    assert memory.review._backlog._state is None


def test_doctor_finds_a_cache_that_differs_and_index_build_mends_it(no_model, memory):
    add_all(memory, "http", "grpc")
    memory.review.counts()
    path = memory.home / "cache" / "proposals" / "links.json"
    path.write_bytes(
        msgspec.json.encode(msgspec.json.decode(path.read_bytes()) | {"checksums": {}})
    )

    assert "cache of proposals" in diagnose(memory, only=["indexes"])[0].detail
    memory.build_index(rebuild=True)
    assert diagnose(memory, only=["indexes"])[0].status == "ok"


def test_a_restore_leaves_nothing_of_later_records_in_the_caches(no_model, memory, tmp_path):
    add_all(memory, "http")
    memory.backups.create(tmp_path / "backup")
    (later,) = add_all(memory, "grpc")
    assert memory.review.counts()["generalization"] == 1

    with Memory(memory.home) as other:
        other.backups.restore(tmp_path / "backup", replace=True)

    files = [path for path in (memory.home / "cache").rglob("*") if path.is_file()]
    assert not any(later.encode() in path.read_bytes() for path in files)
    assert memory.review.counts()["generalization"] == 0
