"""The real window, with the real 3D renderer."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from afterwit.model.nodes import Failure, Lesson
from afterwit_desktop.graph.canvas import Canvas
from afterwit_desktop.graph.labels import Style
from afterwit_desktop.graph.renderer import shared_renderer
from afterwit_desktop.graph.scene import Emphasis
from tests.support.big_store import fill
from tests.support.cases import case
from tests.support.nodes import add

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def lessons(store):
    return fill(store, 25)


@pytest.fixture
def screen(lessons, desk):
    desk.session.selection.set(())
    desk.session.highlight.set(())
    return desk.go("graph").view


@pytest.fixture
def own_renderer(qapp):
    """For tests that break it. Name it before `desk`."""
    shared_renderer().close()
    shared_renderer.cache_clear()
    yield
    shared_renderer().close()
    shared_renderer.cache_clear()


def pixel_of(canvas, record_id):
    picture = canvas.frame.picture
    (spot,) = np.flatnonzero(picture.rows == canvas.scene.graph.row_of[record_id])
    return QPoint(*picture.pixels[spot].round().astype(int).tolist())


def click_node(desk, canvas, record_id, modifier=NO_KEY):
    QTest.mouseClick(canvas, LEFT, modifier, pixel_of(canvas, record_id))
    desk.settle()


def emphasized(canvas, level):
    return {canvas.scene.graph.ids[row] for row in np.flatnonzero(canvas.scene.emphasis == level)}


def blue_pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    red, green, blue, _ = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4).T.astype(int)
    return int(((blue > green + 30) & (green > red + 60)).sum())


def lesson_in_sight(canvas, besides=()):
    """An approved one that no label hides."""
    frame, graph = canvas.frame, canvas.scene.graph
    return next(
        graph.ids[row]
        for row, pixel in zip(frame.picture.rows, frame.picture.pixels.round(), strict=True)
        if (graph.kind[row], graph.state[row]) == ("lesson", "approved")
        and graph.ids[row] not in besides
        and canvas.rect().contains(*pixel.astype(int).tolist())
        and not any(label.box.contains(*pixel) for label in frame.labels)
    )


def test_vtk_draws_each_node_where_labels_and_clicks_expect_it(desk, screen):
    canvas = screen.canvas
    for _ in range(2):
        frame = canvas.frame
        assert frame.is_3d
        spots = np.flatnonzero(frame.picture.radii > 4)
        drawn = [
            frame.image.pixelColor(*frame.picture.pixels[s].astype(int).tolist()) for s in spots
        ]
        error = np.abs([colour.getRgb()[:3] for colour in drawn] - frame.picture.colours[spots])
        assert len(spots) > 10 and (error.max(axis=1) < 35).mean() > 0.85
        QTest.mousePress(canvas, LEFT, NO_KEY, QPoint(20, 20))
        QTest.mouseMove(canvas, QPoint(220, 60))
        QTest.mouseRelease(canvas, LEFT, NO_KEY, QPoint(220, 60))
        desk.settle()
        assert canvas.frame.image != frame.image
    assert "vtkmodules" not in sys.modules


def test_a_node_answers_hover_click_right_click_and_double_click(desk, screen):
    canvas, lesson = screen.canvas, lesson_in_sight(screen.canvas)
    QTest.mouseMove(canvas, pixel_of(canvas, lesson))
    desk.settle()
    assert canvas.hovered == canvas.scene.graph.row_of[lesson]
    click_node(desk, canvas, lesson)
    assert desk.session.selection.ids == (lesson,)
    assert screen.outline.list.selected_ids() == [lesson]
    QTest.mouseClick(canvas, Qt.MouseButton.RightButton, NO_KEY, pixel_of(canvas, lesson))
    desk.settle()
    menu = QApplication.activePopupWidget()
    assert {"Tell its story", "Show in graph"} <= {action.text() for action in menu.actions()}
    menu.close()
    QTest.mouseDClick(canvas, LEFT, NO_KEY, pixel_of(canvas, lesson))
    desk.settle()
    assert screen.story.isVisible() and lesson in screen.story.board.cards


def test_clicking_an_areas_name_opens_it_and_it_can_be_renamed(desk, screen):
    canvas, distance = screen.canvas, screen.canvas.camera.distance
    label = next(label for label in canvas.frame.labels if label.caption.style is Style.AREA)
    QTest.mouseClick(canvas, LEFT, NO_KEY, QPoint(int(label.box.left) + 9, int(label.box.top) + 9))
    desk.settle()
    assert canvas.camera.distance < distance
    assert screen.outline.title.text() == canvas.scene.graph.cluster_names[label.subject]
    desk.click("Rename this area… (F2)")
    desk.fill("Name", "<b>Ours</b>")
    desk.click("Rename")
    assert screen.outline.title.text() == "<b>Ours</b>"
    assert "<b>Ours</b>" in {label.caption.text for label in canvas.frame.labels}


def test_the_keyboard_reaches_problems_their_stories_paths_and_the_camera(desk, screen, store):
    desk.click("Lessons")
    screen.outline.list.setFocus()
    desk.press("End")
    lesson = desk.session.selection.first
    desk.press("Return")
    assert "Why this lesson exists" in desk.text()
    desk.press("Escape")
    assert screen.outline.list.hasFocus()
    desk.press("P")
    desk.session.selection.set(desk.memory.show(lesson).stored.record.prevents)
    desk.settle()
    assert [link.label for link in screen.story.board.story.links] == ["prevents"]
    desk.press("Escape")
    before = screen.canvas.camera
    screen.canvas.setFocus()
    desk.press("Left")
    desk.press("+")
    camera = screen.canvas.frame.picture.camera
    assert camera.azimuth != before.azimuth and camera.distance < before.distance
    desk.press("O")
    assert desk.session.navigation.place.view == "record"


def test_filters_colours_and_the_time_slider_change_the_picture(desk, screen, qtbot):
    screen.filters.menu().aboutToShow.emit()
    next(a for a in screen.filters.menus["Type"].actions() if "Failure" in a.text()).trigger()
    screen.header.colour_by.set_value("type")
    desk.settle()
    frame = screen.canvas.frame
    assert {frame.scene.graph.kind[row] for row in frame.picture.rows} == {"failure"}
    assert "Topic" in [swatch.label for swatch in frame.scene.legend]
    desk.click("Type: Failure")
    screen.timeline.slider.setValue(screen.timeline.slider.maximum() - 3)
    desk.settle()
    assert screen.lens.until and screen.canvas.scene.shown.sum() < screen.marks.on_map.sum()
    screen.timeline.play.click()
    qtbot.waitUntil(lambda: screen.canvas.scene.lens.until is None, timeout=60_000)


def test_several_lessons_are_proposed_as_a_generalization_in_place(desk, screen, memory):
    chosen = []
    for _ in range(2):
        chosen.append(lesson_in_sight(screen.canvas, chosen))
        click_node(desk, screen.canvas, chosen[-1], Qt.KeyboardModifier.ControlModifier)
    (action,) = (
        a for f in desk.session.features for a in f.record_actions if a.name == "generalize"
    )
    desk.click(action.title)
    proposed = [
        {each.id for each in item.lessons} for item in memory.review.items("generalization")
    ]
    assert set(chosen) in proposed


def test_highlighted_records_are_lit_framed_and_listed(desk, lessons):
    desk.session.selection.set(())
    desk.session.highlight.set(lessons[3:6])
    screen = desk.go("graph").view
    assert emphasized(screen.canvas, Emphasis.HIT) == set(lessons[3:6])
    assert [row.id for row in screen.outline.list.rows] == lessons[3:6]
    assert all(screen.canvas.rect().contains(pixel_of(screen.canvas, i)) for i in lessons[3:6])


def test_finding_by_title_lights_a_record_that_has_just_arrived(desk, screen, store):
    (failure,) = add(store, Failure(title="<b>Quokka</b> & 数据库 🙂 " + "long " * 200))
    desk.notice_changes()
    desk.fill("Find in the graph", "quokka")
    assert emphasized(screen.canvas, Emphasis.HIT) == {failure}
    assert any("Quokka" in label.caption.text for label in screen.canvas.frame.labels)


def test_a_picture_is_saved_or_the_reason_given(desk, screen, tmp_path):
    for path in (tmp_path / "graph.png", tmp_path / "missing" / "graph.png"):
        screen.canvas.setFocus()
        desk.press("S")
        dialog = desk.dialog
        dialog.fileSelected.emit(str(path))
        dialog.close()
        desk.settle()
    assert blue_pixels(QImage(str(tmp_path / "graph.png"))) > 500
    assert "Cannot write" in desk.toast


def test_the_pane_shares_the_selection_and_hits_with_the_search_list(memory, lessons, open_desk):
    answer = memory.remember(case())
    desk = open_desk(memory, graph_pane=True)
    desk.go("search", case()["observed"]["error"])
    canvas = desk.find("Graph", Canvas)
    assert canvas.frame.is_3d
    lit = emphasized(canvas, Emphasis.SELECTED) | emphasized(canvas, Emphasis.HIT)
    assert answer.lesson_id in lit and set(desk.session.highlight.ids) <= lit
    desk.click("Show all results in the graph")
    other = lesson_in_sight(canvas, desk.session.selection.ids)
    click_node(desk, canvas, other)
    assert desk.session.selection.ids == (other,)


def test_an_empty_store_says_what_to_do(desk):
    desk.go("graph")
    assert "Nothing to draw yet" in desk.text()
    desk.click("Add the starter lessons")
    assert "25 lessons" in desk.text()


def test_no_key_of_the_graph_is_also_the_windows_and_a_question_mark_lists_them(desk, screen):
    taken = {each.shortcut for feature in desk.session.features for each in feature.commands}
    assert not taken & {action.shortcut().toString() for action in screen.actions()}
    screen.canvas.setFocus()
    desk.press("?")
    assert "Find a path" in desk.text()


def test_the_worst_problem_and_the_area_that_loses_most_are_listed_first(desk, store):
    add(store, *(Lesson(title=f"Rule {n}", component="Redis") for n in range(12)))
    add(store, Failure(title="A broker restarts", component="Kafka"))
    add(store, *(Failure(title="Consumer lag grows", component="Kafka") for _ in range(8)))
    screen = desk.go("graph").view
    worst = screen.outline.list.rows[0]
    assert (worst.title, worst.badges[0][0]) == ("1. Consumer lag grows", "No lesson")
    desk.click("Areas")
    rows = screen.outline.list.rows
    assert "Kafka" in rows[0].title and (rows[-1].title, rows[-1].badges) == ("Redis", ())


@pytest.mark.skipif(sys.platform != "linux", reason="limits Mesa's version")
def test_without_opengl_the_graph_is_2d_and_says_why(
    own_renderer, monkeypatch, lessons, memory, open_desk
):
    monkeypatch.setenv("MESA_GL_VERSION_OVERRIDE", "2.1")
    desk = open_desk(memory)
    desk.session.selection.set(())
    canvas = desk.go("graph").view.canvas
    assert "shown in 2D. OpenGL 3.2 is not available" in desk.text()
    assert canvas.frame.picture.camera.flat and blue_pixels(canvas.frame.image) > 100
    lesson = lesson_in_sight(canvas)
    click_node(desk, canvas, lesson)
    assert desk.session.selection.ids == (lesson,)


def test_the_window_outlives_its_renderer(own_renderer, desk, screen):
    psutil.Process(shared_renderer().process_id).kill()
    screen.canvas.setFocus()
    desk.press("Left")
    assert "The 3D renderer stopped" in desk.text()
    assert blue_pixels(screen.canvas.frame.image) > 500


def test_the_screenshot_flag_includes_the_graph(qapp, lessons, tmp_path):
    script = Path(sys.executable).with_name("afterwit-desktop")
    command = [script, "--view", "graph", "--theme", "light", "--screenshot", tmp_path / "shot.png"]
    subprocess.run(command, check=True)
    assert blue_pixels(QImage(str(tmp_path / "shot.png"))) > 1_000
