from PySide6.QtCore import Qt

from tests.support.repositories import RUN_TESTS, shop


def test_repository_is_harvested_reviewed_and_tested_today(desk, memory, tmp_path):
    folder = tmp_path / "shop"
    tax, unit = shop(folder)
    desk.go("runs")
    desk.click("Learn from a repository…")
    desk.fill("Repository", str(tmp_path))
    desk.fill("Test command", " ".join(RUN_TESTS))
    desk.click("Start")
    assert "no git repository" in desk.text()
    desk.fill("Repository", str(folder))
    desk.click("Start")
    assert "2 new lessons from 3 commits" in desk.text()
    desk.click("Review them")
    fixes = desk.find("Past fixes")
    fixes.findItems("Use kilos", Qt.MatchFlag.MatchExactly)[0].setCheckState(
        Qt.CheckState.Unchecked
    )
    desk.click("Approve")
    assert [memory.show(c).stored.record.state for c in (tax, unit)] == ["approved", "proposed"]
    (folder / "tax").write_text("nineteen")
    desk.go("record", memory.show(tax).stored.id)
    assert "Past fix" in desk.text()
    desk.click("Run")
    desk.click("Replay the fix")
    assert "Verified." in desk.text()
    desk.click("Test today's code")
    assert "Regressed." in desk.text()
    desk.click("Close")
    assert "This failure is back" in desk.text()
