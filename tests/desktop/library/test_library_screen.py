import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

pytestmark = pytest.mark.usefixtures("no_model")


@pytest.fixture
def library(memory, open_desk):
    for title, component in (("Alpha", "billing"), ("Beta", "search"), ("Gamma", "billing")):
        memory.add({"title": title, "rule": f"Mind {title}.", "component": component})
    desk = open_desk(memory)
    desk.go("library")
    return desk


def shown(desk, field="title"):
    return [getattr(row, field) for row in desk.find("Records").rows]


def pick(desk, text):
    QTest.keyClicks(QApplication.activePopupWidget().focusWidget(), text)
    desk.press("Return")


def test_an_empty_library_says_how_to_begin_and_one_without_lessons_shows_all(
    desk, memory, open_desk
):
    desk.go("library")
    assert "The library is empty" in desk.text()

    memory.add({"title": "It broke"})
    later = open_desk(memory)
    later.go("library")

    assert shown(later) == ["It broke"]


def test_a_facet_shows_counts_and_narrows_the_table(library):
    library.click("Filter: Component")
    rows = QApplication.activePopupWidget().list.rows
    assert [(row.title, row.trailing) for row in rows] == [("billing", "2"), ("search", "1")]

    pick(library, "sea")
    library.press("Esc")

    assert shown(library) == ["Beta"]
    library.click("Reset")
    assert shown(library) == ["Gamma", "Beta", "Alpha"]


def test_a_click_on_a_heading_sorts_and_the_selection_follows_its_record(library):
    table = library.find("Records")
    table.selectRow(0)

    QTest.mouseClick(table.horizontalHeader().viewport(), Qt.LeftButton, pos=QPoint(60, 10))
    library.settle()

    assert shown(library) == ["Alpha", "Beta", "Gamma"]
    assert [row.title for row in table.selected()] == ["Gamma"]


def test_keys_edit_all_the_selected_records_and_undo_takes_it_back(library):
    library.press("Ctrl+A")
    library.press("T")
    pick(library, "q3")
    library.press("O")
    pick(library, "Dana")
    library.press("A")

    assert (shown(library, "tags"), shown(library, "owner")) == ([("q3",)] * 3, ["Dana"] * 3)
    assert shown(library, "state") == ["approved"] * 3
    library.press("Ctrl+Z")
    assert shown(library, "state") == ["proposed"] * 3
    library.press("T")
    pick(library, "q3")
    assert shown(library, "tags") == [()] * 3


def test_x_ticks_rows_that_stay_selected_while_j_moves_on(library):
    table = library.find("Records")
    table.selectRow(0)
    for key in "XJJX":
        library.press(key)
    assert [row.title for row in table.selected()] == ["Gamma", "Alpha"]

    for key in ("X", "Esc", "K"):
        library.press(key)
    library.press("K")
    assert [row.title for row in table.selected()] == ["Gamma"]


def test_space_previews_enter_opens_and_back_returns_to_the_same_view(library):
    library.fill("Filter by words", "alp")
    library.press("Down")
    library.press("Space")
    assert "Mind Alpha." in library.text()

    library.press("Return")
    assert library.window.current_screen.details.stored.record.title == "Alpha"
    library.press("Alt+Left")

    assert shown(library) == ["Alpha"]


def test_a_saved_view_survives_a_restart(library, memory, open_desk):
    library.click("Filter: Component")
    pick(library, "billing")
    library.press("Esc")
    library.click("Save view…")
    library.fill("Name", "Money")
    library.click("Save")
    library.window.close()

    later = open_desk(memory)
    later.go("library", "Money")

    assert shown(later) == ["Gamma", "Alpha"]


def test_a_search_that_an_earlier_release_saved_is_a_view(desk, memory):
    memory.add({"title": "Disk full", "rule": "Rotate logs.", "component": "ops"})
    memory.add({"title": "Disk slow", "rule": "Buy another."})
    search = '{"Ops":{"text":"disk","kind":"lesson","component":"ops","days":"7"}}'
    desk.session.settings.setValue("search/saved-v1", search)

    desk.go("library", "Ops")

    assert shown(desk) == ["Disk full"]
