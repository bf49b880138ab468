from afterwit.api.agents import Installer
from tests.support.cases import case
from tests.support.mcp_client import mcp_session


def test_lesson_that_an_agent_records_appears_in_the_open_window(desk, home, qtbot):
    desk.go("review")
    with mcp_session(home) as agent:
        agent.answer("remember_failure", case())
    qtbot.waitUntil(lambda: "Rotate log files" in desk.text(), timeout=60_000)


def test_settings_page_connects_an_agent_after_naming_the_files(desk, user_folder):
    desk.session.invoke("connect-agent")
    desk.settle()
    desk.click("Connect Cursor")
    assert "hooks.json" in desk.text()
    assert not (user_folder / ".cursor").exists()
    desk.click("Connect")
    assert "Connected" in desk.text()
    assert {agent.name: agent.state for agent in Installer().status()}["cursor"] == "installed"
