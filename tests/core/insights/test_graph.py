import math
import random
from itertools import batched

import numpy as np
import pytest

from afterwit import BadInput, Memory
from afterwit.insights.atlas.naming import Member, name_areas
from afterwit.insights.graph import Category
from afterwit.model.areas import AreaName
from afterwit.model.changes import Create, removal
from afterwit.model.kinds import NODE_KINDS
from afterwit.model.nodes import Attempt, Failure, Lesson, Outcome, Task
from afterwit.model.records import derived_id
from tests.support.big_store import COMPONENTS, SUBJECTS, fill
from tests.support.cases import case
from tests.support.nodes import add, days_ago

TOPICS = {
    "certificate": ("expired for {}", "chain of {} is incomplete", "of {} names the wrong host"),
    "thumbnail": ("of {} is blurry", "for {} is upside down", "of {} never loads"),
    "invoice": ("for {} has the wrong total", "to {} is sent twice", "of {} lacks the tax"),
}


def places(graph):
    rows = np.flatnonzero(graph.is_anchor() & ~graph.kind.among("agent"))
    return {graph.ids[row]: tuple(graph.place[row]) for row in rows}


def areas(graph):
    return {id_: cluster_of(graph, id_) for id_ in graph.ids}


def cluster_of(graph, record_id):
    return graph.cluster_names[graph.cluster[graph.row_of[record_id]]]


def add_reports(store, subjects=("alpha", "beta", "gamma", "delta", "omega", "sigma")):
    return {
        topic: add(
            store,
            *(Failure(title=f"The {topic} {how.format(s)}") for how in hows for s in subjects),
        )
        for topic, hows in TOPICS.items()
    }


def test_an_empty_store_has_an_empty_graph(memory):
    graph = memory.insights.graph()
    assert (len(graph), len(graph.edges), graph.cluster_names) == (0, 0, ())


def test_graph_has_every_node_type_and_the_stores_edges(memory, store):
    fill(store, 60)
    graph = memory.insights.graph()
    assert set(graph.kind.names) == set(NODE_KINDS)
    drawn = [
        (graph.ids[a], graph.relation[n], graph.ids[b]) for n, (a, b) in enumerate(graph.edges)
    ]
    assert sorted(drawn) == sorted((e.source, e.type, e.target) for e in store.edges(graph.ids))


def test_evidence_hangs_under_its_own_lesson(memory, store):
    lessons = fill(store, 20)
    graph = memory.insights.graph()
    for lesson in graph.rows(lessons):
        kinds = {graph.kind[row] for row in np.flatnonzero(graph.anchor == lesson)}
        assert kinds == set(NODE_KINDS) - {"agent"}


def test_a_failure_with_no_lesson_stands_alone_even_in_a_lessons_task(memory, store):
    lesson, task, other = add(store, Lesson(title="L"), Task(title="T"), Failure(title="Other"))
    (passed,) = add(store, Outcome(supports=(lesson,)))
    add(store, Attempt(task=task, outcome=passed), Attempt(task=task, failure=other))
    graph = memory.insights.graph()
    assert graph.is_anchor()[graph.row_of[other]]
    assert graph.anchor[graph.row_of[task]] == graph.row_of[lesson]


def test_a_repeat_raises_the_recurrence_and_a_checks_run_does_not(memory, store):
    answers = [memory.remember(case()) for _ in range(3)]
    add(store, *[Attempt(failure=answers[0].incident_id, step="reproduce")] * 4)
    graph = memory.insights.graph()
    assert graph.recurrence[graph.row_of[answers[0].lesson_id]] == 3


def test_confidence_follows_new_and_undone_evidence(memory, store):
    (lesson,) = add(store, Lesson(title="L"))

    def confidence():
        graph = memory.insights.graph()
        return graph.confidence[graph.row_of[lesson]]

    before = confidence()
    (outcome,) = add(store, Outcome(contradicts=(lesson,)))
    assert confidence() < before
    store.commit([removal(store.get(outcome))], action="remove")
    assert confidence() == before


def test_a_date_in_the_future_counts_as_when_it_was_recorded(memory, store):
    add(store, Failure(occurred_at=days_ago(store, 30)), Failure(occurred_at=1e300))
    assert memory.insights.graph().created == pytest.approx(
        [days_ago(store, 30), store.now()], abs=300
    )


def test_an_area_is_named_after_its_component_whatever_the_spelling(memory, store):
    spellings = ["Redis", "redis", " Redis "] * 4
    redis = add(store, *(Lesson(title=f"Case {n}", component=c) for n, c in enumerate(spellings)))
    nginx = add(store, *(Lesson(title=f"Case {n}", component="nginx") for n in range(9)))
    graph = memory.insights.graph()
    assert {cluster_of(graph, id_).casefold() for id_ in redis} == {"redis"}
    assert {cluster_of(graph, id_) for id_ in nginx} == {"nginx"}


@pytest.mark.parametrize("with_vectors", [False, True])
def test_reports_on_one_topic_lie_together_in_areas_named_for_it(memory, store, with_vectors):
    reports = add_reports(store)
    if with_vectors:
        memory.build_index()
    graph = memory.insights.graph()
    topics = np.array([topic for topic, ids in reports.items() for _ in ids])
    apart = np.linalg.norm(graph.place[:, None] - graph.place, axis=2) + np.eye(len(graph)) * 1e9
    assert (topics[apart.argmin(axis=1)] == topics).mean() > 0.9
    assert apart.min() > 0.5 and np.ptp(graph.place, axis=0).min() > 0
    for area, name in enumerate(graph.cluster_names):
        titles = [graph.titles[row].lower() for row in np.flatnonzero(graph.cluster == area)]
        for phrase in name.lower().removeprefix("like “").strip("”…").split(" and "):
            assert any(phrase in title for title in titles)
    if with_vectors:
        assert len(set(zip(graph.cluster, topics, strict=True))) == len(graph.cluster_names)


@pytest.mark.parametrize(
    ("titles", "name"),
    [
        ("Gap between tabs/Gap between rows/Gap between cells/Odd font", "Gap"),
        ("Lost bookmark/Bookmarks vanish/Sort a bookmark/Odd font", "Bookmarks"),
        ("No delegation token/Old delegation token/Renew delegation token", "Delegation token"),
        (
            "Stale cookies/Lost cookie/Big cookie/No proxies/Slow proxy/Odd proxy/Late proxy",
            "Proxies and cookies",
        ),
        (
            "Typing lags/Cannot type/Hard to type/Odd font/Slow menu/Big icon/No sound",
            "Like “Typing lags”",
        ),
    ],
)
def test_an_area_is_named_by_nouns_and_whole_phrases_or_else_by_a_title(titles, name):
    assert name_areas([[Member(title, "") for title in titles.split("/")]]) == [name]


def test_places_hold_between_launches_and_as_records_arrive(memory, store, home):
    reports = add_reports(store)
    before = places(memory.insights.graph())
    add_reports(store, ("kappa",))
    (newcomer,) = add(store, Failure(title="The invoice for delta has the wrong total again"))
    with Memory(home) as relaunched:
        after = places(relaunched.insights.graph())
    assert before.items() <= after.items() and len(set(after.values())) == len(after)
    nearest = min(before, key=lambda id_: math.dist(before[id_], after[newcomer]))
    assert nearest in reports["invoice"]


def test_recent_records_on_a_new_topic_get_an_area_and_ground_of_their_own(memory, store):
    add_reports(store)
    before = places(memory.insights.graph())
    titles = (f"The zebra crossing light {how}" for how in SUBJECTS[:9])
    zebras = add(store, *(Failure(title=title) for title in titles))
    graph = memory.insights.graph()
    assert all("ebra crossing" in cluster_of(graph, id_) for id_ in zebras)
    after = places(graph)
    assert before.items() <= after.items()
    assert (
        min(math.dist(after[new][:2], old[:2]) for new in zebras for old in before.values()) > 1.5
    )


def test_the_same_records_give_the_same_areas_however_they_arrived(memory, store, tmp_path):
    chance = random.Random(0)
    titles = [f"{chance.choice(COMPONENTS[:9])} {chance.choice(SUBJECTS)}" for _ in range(150)]
    changes = [
        Create(derived_id(Failure, str(n)), Failure(title=title, occurred_at=1e9 + n))
        for n, title in enumerate(titles)
    ]
    store.commit(changes, action="import")
    with Memory(tmp_path / "teammate") as teammate:
        for batch in batched(reversed(changes), 40):
            teammate._store.commit(batch, action="import")
            theirs = areas(teammate.insights.graph())
    assert theirs == areas(memory.insights.graph()) and len(set(theirs.values())) > 5
    add(store, *(Failure(title=title) for title in titles[:5]))
    assert theirs.items() <= areas(memory.insights.graph()).items()


def test_the_sketch_for_a_first_picture_has_the_graphs_areas_and_places(memory, store, home):
    fill(store, 30)
    add(store, *(Task(title=f"Stray task {n}") for n in range(5)))
    whole = memory.insights.graph()
    add(store, Failure(title="A newcomer"))
    with Memory(home) as relaunched:
        sketch, later = relaunched.insights.sketch(), relaunched.insights.graph()
    assert set(sketch.kind.names) == {"lesson", "failure"}
    assert areas(sketch).items() <= areas(later).items()
    assert places(sketch).items() | places(whole).items() == places(later).items()


def test_a_map_made_from_words_is_drawn_again_once_there_are_vectors(memory, store):
    add_reports(store)
    by_words = memory.insights.graph()
    memory.build_index()
    by_meaning = memory.insights.graph()
    assert by_words.is_provisional and not by_meaning.is_provisional
    assert places(by_words) != places(by_meaning)
    add(store, Failure(title="The thumbnail of kappa is blurry"))
    assert memory.insights.graph().is_provisional
    memory.build_index()
    assert places(by_meaning).items() <= places(memory.insights.graph()).items()


def test_a_name_outlasts_new_records_and_can_be_undone_or_taken_back(no_model, memory, store):
    redis = add(store, *(Lesson(title=f"Keys expire {n}", component="Redis") for n in range(6)))
    add(store, *(Lesson(title=f"Proxy {n}", component="nginx") for n in range(6)))
    memory.insights.rename_area(redis[0], "Caching")
    event = memory.insights.rename_area(redis[0], " Session \n storage ")
    fill(store, 100)
    assert cluster_of(memory.insights.graph(), redis[1]) == "Session storage"
    memory.undo(event)
    assert cluster_of(memory.insights.graph(), redis[1]) == "Caching"
    memory.insights.rename_area(redis[0], "")
    assert "Caching" not in memory.insights.graph().cluster_names
    with pytest.raises(BadInput, match="at most 80"):
        memory.insights.rename_area(redis[0], "x" * 81)


def test_two_named_areas_stay_two_when_the_store_outgrows_them(no_model, memory, store):
    firsts = {}
    for topic in ("walrus", "quokka", "narwhal", "okapi"):
        firsts[topic], *_ = add(store, *(Failure(title=f"{topic} {n}") for n in range(4)))
    for topic, first in firsts.items():
        memory.insights.rename_area(first, f"Our {topic}")
    fill(store, 150)
    graph = memory.insights.graph()
    assert [cluster_of(graph, first) for first in firsts.values()] == [f"Our {t}" for t in firsts]


def test_a_name_is_masked_exported_and_purged(no_model, memory, store, tmp_path):
    (failure,) = add(store, Failure(title="Lint hangs"))
    memory.insights.rename_area(failure, "Tools ghp_" + "aB3dE6gH9" * 4)
    (name,) = memory.insights.graph().cluster_names
    assert name.startswith("Tools") and "aB3d" not in name
    memory.exchange.export(tmp_path / "all.jsonl")
    with Memory(tmp_path / "other") as other:
        other.exchange.import_paths([tmp_path / "all.jsonl"])
        assert other.insights.graph().cluster_names == (name,)
    memory.review.purge(next(iter(store.all(AreaName))).id)
    assert memory.insights.graph().cluster_names == ("Like “Lint hangs”",)


def test_a_purged_records_words_are_in_no_name_and_no_cache(memory, store, home):
    (secret,) = add(store, Failure(title="Zanzibar"))
    assert "Zanzibar" in memory.insights.graph().cluster_names[0]
    store.purge([secret])
    assert memory.insights.graph().cluster_names == ()
    assert b"anzibar" not in (home / "cache" / "clusters.json").read_bytes()


@pytest.mark.parametrize("content", [b"", b"\xff{", b'{"format": 1, "clusters": [[]]}', b"[1]"])
def test_a_damaged_or_older_cache_is_made_anew(memory, store, home, content):
    add_reports(store)
    before = places(memory.insights.graph())
    (home / "cache" / "clusters.json").write_bytes(content)
    with Memory(home) as relaunched:
        assert places(relaunched.insights.graph()) == before


@pytest.mark.parametrize("title", ["", "\x00", "🙂", "数据库连接超时", "a" * 5_000, "'\"\\"])
def test_any_title_gets_a_named_area_and_a_place_of_its_own(memory, store, title):
    for count in range(1, 8):
        add(store, Failure(title=title))
        graph = memory.insights.graph()
        assert all(graph.cluster_names) and np.isfinite(graph.place).all()
        assert len(set(places(graph).values())) == count


def columns_of(graph):
    def plain(column):
        if isinstance(column, Category):
            return column.names, column.codes.tolist()
        return np.nan_to_num(column).round(3).tolist() if isinstance(column, np.ndarray) else column

    return {name: plain(getattr(graph, name)) for name in graph.__struct_fields__}


def test_a_graph_that_followed_changes_equals_one_read_afresh(memory, store, home):
    fill(store, 8)
    chance, undoable = random.Random(1), []
    for step in range(40):
        graph = memory.insights.graph()
        lessons = [graph.ids[row] for row in np.flatnonzero(graph.kind.among("lesson"))]
        match step % 5:
            case 0:
                add(store, Failure(title=f"Stray {step}", component=f"part {step}"))
            case 1:
                memory.review.edit(chance.choice(lessons), {"component": f"moved {step}"})
            case 2 | 3:
                gone = removal(store.get(chance.choice(graph.ids)))
                undoable.append(store.commit([gone], action="remove", decision=True).event)
            case 4:
                memory.undo(undoable.pop(chance.randrange(len(undoable))))
        followed = columns_of(memory.insights.graph())
        with Memory(home) as other:
            assert followed == columns_of(other.insights.graph())


def test_after_a_change_only_that_record_is_read(memory, store):
    fill(store, 20)
    untouched = memory.insights.graph().ids[0]
    store.database.query("UPDATE records SET title = 'Read again' WHERE id = ?", [untouched])
    add(store, Failure(title="A newcomer"))
    titles = memory.insights.graph().titles
    assert titles[-1] == "A newcomer" and "Read again" not in titles
