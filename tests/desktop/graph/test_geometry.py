"""Layout, level of detail, filters, labels and walks, with no window."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit import Memory
from afterwit.model.nodes import Attempt, Failure, Lesson, Outcome
from afterwit_desktop.graph.camera import Camera
from afterwit_desktop.graph.colours import ColourBy, Tones, rgb
from afterwit_desktop.graph.labels import Style, place_labels
from afterwit_desktop.graph.layout import lay_out
from afterwit_desktop.graph.lens import Lens, Spotlight
from afterwit_desktop.graph.picture import compose
from afterwit_desktop.graph.scene import Emphasis, stage
from afterwit_desktop.graph.traversal import shortest_path
from afterwit_desktop.theme.colors import DARK, LIGHT
from tests.support.big_store import fill
from tests.support.nodes import DAY, add

NOW = 1_750_000_000
# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
COLOUR_BLINDNESS = {
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("geometry")) as memory:
        fill(memory._store, 300, now=NOW)
        return memory.insights.graph()


def scene_of(graph, selected=(), hits=(), colors=LIGHT, **lens):
    return stage(
        graph, lay_out(graph), Lens(**lens), Spotlight(selected, hits), Tones.of(colors), NOW
    )


def view(scene, points=None):
    return compose(scene, Camera(900, 600).fitted(scene.outline() if points is None else points))


def kinds(graph, rows):
    return {graph.kind[row] for row in rows}


def first(graph, kind):
    return int(np.flatnonzero(graph.kind.among(kind))[0])


def measure(caption):
    width = 6 * len(caption.text) + 10
    return min(width, caption.width), 18 if width <= caption.width else 32


def test_islands_keep_apart_and_hold_their_nodes(graph):
    layout = lay_out(graph)
    for a, b in combinations(range(len(layout.radii)), 2):
        assert np.linalg.norm(layout.centres[a] - layout.centres[b]) > layout.radii[[a, b]].sum()
    reach = np.linalg.norm((layout.positions - layout.centres[graph.cluster])[:, :2], axis=1)
    assert (reach < layout.radii[graph.cluster]).all()
    assert len(np.unique(layout.positions[:, :2].round(6), axis=0)) == len(graph)


def test_arrivals_move_no_node(memory, store):
    add(store, *(Failure(title=f"Case {n}", component="Redis") for n in range(42)))
    before = lay_out(memory.insights.graph()).positions
    add(store, *(Failure(title="More", component=name) for name in ["Redis", "Go", "Helm"] * 6))
    assert (lay_out(memory.insights.graph()).positions[:42] == before).all()


def test_the_overview_opens_into_lessons_and_then_evidence(graph):
    scene = scene_of(graph)
    overview, island = view(scene), view(scene, scene.outline(np.array([0])))
    assert graph.is_anchor()[overview.rows].all()
    names = {label.caption.style for label in place_labels(scene, overview, measure)}
    assert names == {Style.CLUSTER}
    assert Style.ANCHOR in {label.caption.style for label in place_labels(scene, island, measure)}
    lesson = first(graph, "lesson")
    close = view(scene, scene.place_of(np.array([lesson])))
    assert set(np.flatnonzero(graph.anchor == lesson)) <= set(close.rows)


@given(
    turn=st.floats(0, 360),
    tilt=st.floats(-60, 60),
    zoom=st.floats(0.3, 80),
    size=st.sampled_from([(900, 600), (300, 200), (2400, 1300)]),
    flat=st.booleans(),
    chosen=st.lists(st.integers(0, 2_000), max_size=8),
)
def test_labels_never_overlap_or_leave_the_view(graph, turn, tilt, zoom, size, flat, chosen):
    ids = tuple(graph.ids[row] for row in chosen)
    scene = scene_of(graph, ids[:2], ids[2:])
    camera = Camera(*size, flat=flat).fitted(scene.outline()).orbited(turn, tilt).zoomed(zoom)
    boxes = [label.box for label in place_labels(scene, compose(scene, camera), measure)]
    for a in boxes:
        assert 0 <= a.left <= size[0] - a.width and 0 <= a.top <= size[1] - a.height
    for a, b in combinations(boxes, 2):
        beside = a.left + a.width <= b.left or b.left + b.width <= a.left
        assert beside or a.top + a.height <= b.top or b.top + b.height <= a.top


def test_from_afar_only_a_sample_is_drawn_with_what_recurs_and_what_is_lit(graph):
    hidden = graph.ids[first(graph, "solution")]
    scene = scene_of(graph, hits=(hidden,))
    picture = compose(scene, Camera(200, 140).fitted(scene.outline()))
    assert len(picture.rows) < graph.is_anchor().sum()
    assert {graph.row_of[hidden], int(np.argmax(graph.recurrence))} <= set(picture.rows)


def test_selecting_evidence_lights_its_chain_and_no_other_lesson(graph):
    outcome = first(graph, "outcome")
    scene = scene_of(graph, (graph.ids[outcome],))
    assert scene.emphasis[outcome] == Emphasis.SELECTED
    assert len(kinds(graph, scene.lit)) == 8
    assert [row for row in scene.lit if graph.kind[row] == "lesson"] == [graph.anchor[outcome]]


def test_a_selected_chain_can_be_told_apart_even_from_afar(graph):
    lesson = first(graph, "lesson")
    picture = view(scene_of(graph, (graph.ids[lesson],)))
    chain = picture.pixels[graph.anchor[picture.rows] == lesson]
    assert len(chain) >= 9
    assert min(np.linalg.norm(a - b) for a, b in combinations(chain, 2)) > 8


def test_selecting_an_agent_lights_its_attempts(graph):
    agent = first(graph, "agent")
    made = graph.edges[graph.edges[:, 0] == agent, 1]
    assert set(scene_of(graph, (graph.ids[agent],)).lit) == {agent, *made}


def test_a_parent_is_lit_and_framed_with_its_children(graph):
    family = graph.edges[graph.relation.among("GENERALIZES")]
    parent = family[0, 0]
    children = family[family[:, 0] == parent, 1]
    scene = scene_of(graph, (graph.ids[parent],))
    assert len(children) == 3 and (scene.emphasis[children] == Emphasis.CHAIN).all()
    picture = view(scene, scene.place_of(np.array([parent])))
    assert picture.camera.contains(picture.pixels[np.isin(picture.rows, children)], 0).sum() == 3


@pytest.mark.parametrize(
    ("facet", "column", "value"),
    [
        ("Type", "kind", "attempt"),
        ("State", "state", "stale"),
        ("Tier", "tier", "imported"),
        ("Project", "project", "example.com/shop/web"),
    ],
)
def test_a_filter_leaves_only_its_value_and_still_draws_something(graph, facet, column, value):
    scene = scene_of(graph, only={facet: frozenset({value})})
    assert {getattr(graph, column)[row] for row in view(scene).rows} == {value}


def test_a_person_who_recorded_nothing_leaves_an_empty_picture(graph):
    assert scene_of(graph, only={"Person": frozenset(graph.person.names)}).shown.all()
    scene = scene_of(graph, only={"Person": frozenset({"nobody"})})
    assert place_labels(scene, view(scene), measure) == []


def test_the_past_has_fewer_nodes_in_the_same_places(graph):
    past, present = scene_of(graph, until=NOW - 200 * DAY), scene_of(graph)
    assert 0 < past.shown.sum() < present.shown.sum()
    assert graph.created[past.shown].max() <= NOW - 200 * DAY


def test_focus_grows_with_depth_and_does_not_spill_through_an_agent(graph):
    focus = (graph.ids[first(graph, "lesson")],)
    sizes = [scene_of(graph, focus=focus, depth=depth).shown.sum() for depth in (1, 2, 5)]
    assert 1 < sizes[0] < sizes[1] < sizes[2] < 30


def test_a_path_follows_edges_and_takes_an_agent_only_when_it_must(graph):
    edges = {frozenset(edge) for edge in graph.edges.tolist()}
    within = shortest_path(graph, first(graph, "lesson"), first(graph, "solution"))
    assert len(within) == 4 and "agent" not in kinds(graph, within)
    made = graph.edges[graph.relation.among("MADE")]
    attempts = made[made[:, 0] == made[0, 0], 1]
    across = shortest_path(graph, *graph.anchor[attempts[[0, -1]]].tolist())
    assert "agent" in kinds(graph, across)
    assert all(frozenset(step) in edges for path in (within, across) for step in pairwise(path))
    alone = np.flatnonzero(graph.kind.among("failure") & graph.is_anchor())[0]
    assert shortest_path(graph, first(graph, "lesson"), alone) == []


def test_what_recurred_more_is_larger(graph):
    rows = np.flatnonzero(graph.is_anchor())
    sizes = scene_of(graph).sizes[rows[np.argsort(graph.recurrence[rows])]]
    assert (np.diff(sizes) >= 0).all() and sizes[-1] > 1.5 * sizes[0]


@pytest.mark.parametrize("colors", [LIGHT, DARK], ids=["light", "dark"])
@pytest.mark.parametrize("by", ColourBy)
def test_legends_explain_every_colour_and_stay_apart_for_colour_blind_people(graph, by, colors):
    scene = scene_of(graph, colors=colors, colour_by=by)
    swatches = np.array([rgb(swatch.colour) for swatch in scene.legend])
    used = {tuple(colour) for colour in scene.colours}
    assert len(used) > 1 and used <= {tuple(swatch) for swatch in swatches}
    for matrix in COLOUR_BLINDNESS.values():
        seen = np.clip((swatches / 255) ** 2.2 @ np.transpose(matrix), 0, 1) ** (1 / 2.2) * 255
        assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 20


@given(x=st.floats(0, 900), y=st.floats(0, 600), factor=st.floats(0.2, 5), flat=st.booleans())
def test_zooming_keeps_the_point_under_the_pointer(x, y, factor, flat):
    camera = Camera(900, 600, azimuth=30, flat=flat)
    point = camera.point_at(x, y)
    pixels, _ = camera.zoomed(factor, point).project(point[None])
    assert pixels[0] == pytest.approx((x, y), abs=1e-6)


def test_the_attempts_and_outcomes_of_a_second_run_keep_clear_of_the_first(memory, store):
    (lesson,) = add(store, Lesson(title="Lock first"))
    for outcome in add(store, *(Outcome(supports=(lesson,)) for _ in range(4))):
        add(store, Attempt(outcome=outcome))
    layout = lay_out(memory.insights.graph())
    nearest = min(np.linalg.norm(a - b) for a, b in combinations(layout.positions, 2))
    assert nearest > 0.12 * layout.gaps[0]
