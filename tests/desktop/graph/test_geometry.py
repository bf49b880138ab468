"""Layout, level of detail, filters, labels and walks, with no window."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPolygonF

from afterwit import Memory
from afterwit.model.nodes import Failure
from afterwit_desktop.graph.camera import Camera
from afterwit_desktop.graph.colours import ColourBy, Tones, rgb
from afterwit_desktop.graph.detail import compose
from afterwit_desktop.graph.labels import Box, Style, carry_labels, place_labels
from afterwit_desktop.graph.lens import Lens, Spotlight
from afterwit_desktop.graph.marks import mark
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
def marks(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("geometry")) as memory:
        fill(memory._store, 300, now=NOW)
        add(memory._store, *(Failure(title="The linter hangs on start") for _ in range(60)))
        return mark(memory.insights.graph(), memory.insights.problems())


@pytest.fixture
def graph(marks):
    return marks.graph


def scene_of(marks, selected=(), hits=(), colors=LIGHT, **lens):
    return stage(marks, Lens(**lens), Spotlight(selected, hits), Tones.of(colors), NOW)


def view(scene, points=None):
    return compose(scene, Camera(900, 600).fitted(scene.outline() if points is None else points))


def kinds(graph, rows):
    return {graph.kind[row] for row in rows}


def first(graph, kind):
    return int(np.flatnonzero(graph.kind.among(kind))[0])


def measure(caption):
    width = 6 * len(caption.text) + 10
    return min(width, caption.width), 18 if width <= caption.width else 32


def test_most_records_lie_on_their_own_areas_ground_and_hardly_any_on_anothers(marks, graph):
    rows = np.flatnonzero(graph.is_anchor() & marks.on_map)
    own = other = 0
    for area, shore in enumerate(marks.territories.shores):
        ground = QPolygonF([QPointF(x, y) for x, y, _ in shore])
        for row in rows:
            if ground.containsPoint(QPointF(*graph.place[row, :2]), Qt.FillRule.OddEvenFill):
                own, other = (
                    own + (graph.cluster[row] == area),
                    other + (graph.cluster[row] != area),
                )
    assert own > 0.8 * len(rows) and other < 0.05 * len(rows)


def test_zooming_goes_from_areas_to_problems_to_records(marks, graph):
    scene = scene_of(marks)
    linter = graph.rows(next(p for p in marks.problems if "linter" in p.title).failures)
    overview, close = view(scene), view(scene, scene.place_of(linter))
    assert len(linter) == 60 and np.isin(linter, overview.rows).sum() == 1
    assert np.isin(linter, close.rows).all()
    labels = place_labels(scene, overview, measure)
    assert sum(label.caption.style is Style.AREA for label in labels) >= 15
    assert Style.RECORD not in {label.caption.style for label in labels}
    lesson = first(graph, "lesson")
    closer = view(scene, marks.positions[graph.anchor == lesson])
    assert set(np.flatnonzero(graph.anchor == lesson)) <= set(closer.rows)


def test_the_three_worst_problems_are_called_out_with_their_standing(marks):
    scene = scene_of(marks)
    captions = [label.caption for label in place_labels(scene, view(scene), measure)]
    called = {each.figure: each for each in captions if each.style is Style.CALLOUT}
    assert [called[rank].text for rank in "123"] == [p.title for p in marks.problems[:3]]
    for rank, problem in zip("123", marks.problems, strict=False):
        assert ("no lesson" in called[rank].note) == (not problem.lessons)


@given(
    turn=st.floats(0, 360),
    tilt=st.floats(-60, 60),
    zoom=st.floats(0.3, 80),
    size=st.sampled_from([(900, 600), (300, 200), (2400, 1300)]),
    flat=st.booleans(),
    chosen=st.lists(st.integers(0, 2_000), max_size=8),
)
def test_labels_never_overlap_or_leave_the_view(marks, turn, tilt, zoom, size, flat, chosen):
    ids = tuple(marks.graph.ids[row] for row in chosen)
    scene = scene_of(marks, ids[:2], ids[2:])
    camera = Camera(*size, flat=flat).fitted(scene.outline()).orbited(turn, tilt).zoomed(zoom)
    labels = place_labels(scene, compose(scene, camera), measure)
    assert_apart([label.box for label in labels], size)
    carried = carry_labels(scene, compose(scene, camera.orbited(40, 0)), labels)
    assert_apart([label.box for label in carried], size)


def assert_apart(boxes, size):
    for a in boxes:
        assert 0 <= a.left <= size[0] - a.width and 0 <= a.top <= size[1] - a.height
    for a, b in combinations(boxes, 2):
        beside = a.left + a.width <= b.left or b.left + b.width <= a.left
        assert beside or a.top + a.height <= b.top or b.top + b.height <= a.top


def test_what_is_lit_is_drawn_from_any_distance(marks, graph):
    hidden = first(graph, "solution")
    assert hidden not in view(scene_of(marks)).rows
    assert hidden in view(scene_of(marks, hits=(graph.ids[hidden],))).rows


def test_a_parent_is_lit_with_its_children(marks, graph):
    family = graph.edges[graph.relation.among("GENERALIZES")]
    children = family[family[:, 0] == family[0, 0], 1]
    scene = scene_of(marks, (graph.ids[family[0, 0]],))
    assert len(children) == 3 and (scene.emphasis[children] == Emphasis.KIN).all()


@pytest.mark.parametrize(
    ("facet", "column", "value"),
    [
        ("Type", "kind", "attempt"),
        ("State", "state", "stale"),
        ("Evidence", "tier", "imported"),
        ("Project", "project", "example.com/shop/web"),
    ],
)
def test_a_filter_leaves_only_its_value_and_still_draws_something(marks, facet, column, value):
    scene = scene_of(marks, only={facet: frozenset({value})})
    assert {getattr(marks.graph, column)[row] for row in view(scene).rows} == {value}


def test_a_person_who_recorded_nothing_leaves_an_empty_picture(marks):
    scene = scene_of(marks, only={"Person": frozenset({"nobody"})})
    assert place_labels(scene, view(scene), measure) == []


def test_the_past_has_only_the_problems_that_had_struck_by_then(marks):
    past = scene_of(marks, until=NOW - 200 * DAY)
    assert 0 < len(past.ranked) < len(scene_of(marks).ranked)
    assert max(marks.problem_of(row).first_seen for row in past.ranked) <= NOW - 200 * DAY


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


def test_what_cost_more_is_larger(marks):
    scene = scene_of(marks)
    picture = compose(scene, Camera(900, 600, flat=True).fitted(scene.outline()))
    radii = dict(zip(picture.rows.tolist(), picture.radii, strict=True))
    by_cost = [radii[row] for row in sorted(scene.ranked, key=lambda r: marks.problem_of(r).cost)]
    assert (np.diff(by_cost) > -1e-9).all() and by_cost[-1] > 2 * by_cost[0]


@pytest.mark.parametrize("colors", [LIGHT, DARK], ids=["light", "dark"])
@pytest.mark.parametrize("by", ColourBy)
def test_legends_explain_every_colour_and_stay_apart_for_colour_blind_people(marks, by, colors):
    scene = scene_of(marks, colors=colors, colour_by=by)
    swatches = np.array([rgb(swatch.colour) for swatch in scene.legend])
    used = {tuple(colour) for colour in scene.colours[scene.leaders]}
    assert used <= {tuple(swatch) for swatch in swatches}
    for matrix in COLOUR_BLINDNESS.values():
        seen = np.clip((swatches / 255) ** 2.2 @ np.transpose(matrix), 0, 1) ** (1 / 2.2) * 255
        assert all(np.linalg.norm(a - b) > 20 for a, b in combinations(seen, 2))


@given(x=st.floats(0, 900), y=st.floats(0, 600), factor=st.floats(0.2, 5), flat=st.booleans())
def test_zooming_keeps_the_point_under_the_pointer(x, y, factor, flat):
    camera = Camera(900, 600, azimuth=30, flat=flat)
    point = camera.point_at(x, y)
    pixels, _ = camera.zoomed(factor, point).project(point[None])
    assert pixels[0] == pytest.approx((x, y), abs=1e-6)


def test_an_area_whose_middle_is_taken_is_named_at_its_shore(marks):
    scene = scene_of(marks)
    picture = compose(scene, Camera(900, 600, flat=True).fitted(scene.outline()))
    area = int(scene.populations.argmax())
    x, y = picture.camera.project(marks.territories.centres)[0][area]
    labels = place_labels(scene, picture, lambda _: (40, 10), [Box(x - 9, y - 9, 18, 18)])
    assert area in {label.subject for label in labels if label.caption.style is Style.AREA}
