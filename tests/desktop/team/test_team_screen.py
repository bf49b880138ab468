import pytest
from PySide6.QtGui import QGuiApplication

from afterwit import Memory
from afterwit_desktop.team import syncer
from tests.support.cases import case
from tests.support.falkor import Server
from tests.support.teams import Crew, device, forged_approval, private_lesson, shared_lesson

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A test that stops it starts it again."""
    with Server(tmp_path_factory.mktemp("falkordb")) as started:
        yield started


@pytest.fixture
def crew(server, tmp_path, memory):
    with Crew(server.url, tmp_path, lead=memory) as founded:
        yield founded


def status(desk):
    return desk.find("Sync status").text()


def choose(desk, button, action):
    next(each for each in desk.find(button).menu().actions() if each.text() == action).trigger()
    desk.settle()


def test_founding_a_team_and_copying_an_invite(server, desk, tmp_path):
    desk.go("team")
    desk.click("Create a team")
    desk.fill("Your name", "<b>lead</b>")
    desk.fill("Team name", "Platform")
    desk.fill("Server URL", f"redis://:wrong@127.0.0.1:{server.port}")
    desk.click("Create team")
    assert "did not accept the password" in desk.text()
    desk.fill("Server URL", server.url)
    desk.click("Create team")
    assert "<b>lead</b> (you)" in desk.text()
    assert status(desk) == "Synced" and "Next, copy an invite" in desk.text()
    desk.click("Copy invite")
    with Memory(tmp_path / "newcomer") as newcomer:
        newcomer.team.join(QGuiApplication.clipboard().text())
        assert newcomer.team.status().name == "Platform"


def test_joining_shows_the_id_for_the_lead_to_compare(server, desk, memory, tmp_path):
    with Crew(server.url, tmp_path) as crew:
        desk.go("team")
        desk.fill("Invite", crew.lead.team.invite()[:-9])
        desk.click("Ask to join")
        assert "damaged or cut short" in desk.text()
        desk.fill("Invite", crew.lead.team.invite())
        desk.click("Ask to join")
    assert status(desk) == "Waiting to be admitted"
    assert f"should see the id {device(memory)}" in desk.text()
    assert not desk.find("Copy invite").isEnabled()
    assert "Members may use Gemini" not in desk.text()


def test_a_lead_admits_promotes_removes_and_sets_rules(crew, desk):
    def roles():
        return [member.role for member in crew.lead.team.members()]

    crew.ask("newcomer")
    desk.go("team")
    desk.click("Sync now")
    desk.click("Admit…")
    desk.click("Admit")
    assert roles() == ["lead", "member"]
    choose(desk, "Manage newcomer", "Make a lead")
    assert roles() == ["lead", "lead"]
    choose(desk, "Manage newcomer", "Remove newcomer…")
    desk.click("Remove")
    assert roles() == ["lead"]
    assert "change that password" in desk.text()
    desk.click("Close")
    desk.click("Members may use Gemini")
    assert crew.lead.team.status().policy.gemini is False
    assert "lead turned Gemini off" in desk.text()


def test_a_lead_makes_and_revokes_a_reader_code_and_opens_up_recall(crew, desk, tmp_path):
    desk.go("team")
    desk.click("New reader code…")
    desk.fill("Who is it for?", "<b>CI</b>")
    desk.click("Make code")
    desk.click("Copy")
    with Memory(tmp_path / "job") as job:
        job.team.join(QGuiApplication.clipboard().text())
        assert job.team.status().role == "reader" and "<b>CI</b>" in desk.text()
    desk.click("Revoke…")
    desk.click("Revoke")
    assert crew.lead.team.readers() == []
    desk.click("Agents get a teammate’s lesson only once it is approved")
    assert crew.lead.team.status().policy.approved_only is False


def test_a_reader_is_offered_no_sharing_and_can_ask_to_join(server, desk, memory, tmp_path):
    with Crew(server.url, tmp_path) as crew:
        desk.go("team")
        desk.fill("Invite", crew.lead.team.invite_reader())
        desk.click("Ask to join")
        assert status(desk) == "Synced · read-only"
        assert "Share all" not in desk.text() and "Copy invite" not in desk.text()
        desk.go("record", private_lesson(memory))
        assert "Share…" not in desk.text()
        desk.go("team")
        desk.click("Enter a code…")
        desk.fill(
            "An invite, to ask to become a member, or a new reader code", crew.lead.team.invite()
        )
        desk.click("Join")
    assert status(desk) == "Waiting to be admitted"


def test_sharing_from_a_lessons_page_previews_its_evidence(crew, desk, memory):
    lesson_id = memory.remember(case()).lesson_id
    desk.go("record", lesson_id)
    desk.click("Share…")
    desk.click_row("Records to share", 1)
    assert "Failure, as evidence" in desk.text()
    assert "No reports for two days" in desk.text()
    assert "Sharing cannot be undone" in desk.text()
    assert memory.show(lesson_id).stored.scope == "private"
    desk.click("Share")
    assert memory.show(lesson_id).stored.scope == "team"
    assert status(desk) == "1 change pending"


def test_a_project_is_shared_by_default_until_stopped(crew, desk, memory):
    private_lesson(memory, "Of the project", project="example.com/team/app")
    desk.go("team")
    desk.click("Share a project by default…")
    desk.fill("Its git remote, or the full path of a clone", "https://example.com/team/app.git")
    desk.click("Preview")
    assert "Of the project" in desk.text()
    desk.click("Share")
    assert memory.team.shared_projects() == ["example.com/team/app"]
    desk.click("Stop sharing example.com/team/app")
    assert memory.team.shared_projects() == []


def test_the_status_tells_offline_from_refused(crew, desk, server):
    desk.go("team")
    server.stop()
    shared_lesson(crew.lead)
    desk.click("Sync now")
    assert status(desk) == "Offline · 1 change pending"
    for name in ("password", "users.acl"):
        (server.folder / name).unlink()
    server.start()
    desk.click("Sync now")
    assert status(desk) == "Sync refused"
    choose(desk, "More", "Change the server…")
    desk.fill("Server URL", server.url)
    desk.click("Connect")
    assert status(desk) == "Synced"
    server.query(crew.log, "MATCH (l:Log) SET l.format = 2")
    desk.click("Sync now")
    assert status(desk) == "Sync refused"
    choose(desk, "More", "Mend the server’s copy…")
    desk.click("Mend")
    assert status(desk) == "Synced"


def test_background_sync_sends_changes_and_fills_the_review_queue(crew, desk, qtbot, monkeypatch):
    monkeypatch.setattr(syncer, "AFTER_CHANGE_SECONDS", 0.05)
    monkeypatch.setattr(syncer, "REGULAR_SECONDS", 3600)
    member = crew.add("member")
    desk.go("review")
    with qtbot.waitSignal(desk.session.jobs.started):
        syncer.start(desk.session)
    qtbot.waitUntil(lambda: not desk.session.jobs.commands, timeout=PATIENCE_MS)
    shared_lesson(member, "From the member")
    member.team.sync()
    shared_lesson(crew.lead, "From the lead")
    qtbot.waitUntil(lambda: "From the member" in desk.text(), timeout=PATIENCE_MS)
    qtbot.waitUntil(lambda: status(desk) == "Synced", timeout=PATIENCE_MS)
    assert member.team.sync().pulled == 1


def test_background_sync_backs_off_and_recovers(crew, desk, server, qtbot, monkeypatch):
    assert [syncer.delay_after(n) for n in (1, 2, 3, 7, 10_000)] == [5, 10, 20, 300, 300]
    monkeypatch.setattr(syncer, "FIRST_RETRY_SECONDS", 0.05)
    server.stop()
    syncer.start(desk.session)
    qtbot.waitUntil(lambda: syncer.syncer_of(desk.session).failures > 1, timeout=PATIENCE_MS)
    assert (status(desk), desk.toast) == ("Offline", "")
    server.start()
    qtbot.waitUntil(lambda: status(desk) == "Synced", timeout=PATIENCE_MS)


def test_rejected_events_are_announced_and_listed(crew, desk):
    member = crew.add("member")
    forged_approval(member, shared_lesson(member))
    member.team.sync()
    desk.go("team")
    desk.click("Sync now")
    assert desk.toast == "Rejected 1 event from the server"
    desk.click("Show")
    assert "In the name of member" in desk.text()


def test_a_lesson_shows_who_wrote_and_who_approved_it(crew, desk):
    lesson_id = shared_lesson(crew.add("the writer"))
    crew.sync()
    crew.lead.review.decide(lesson_id, "approve")
    desk.go("record", lesson_id)
    assert "the writer" in desk.text()
    assert "Approved by\nlead" in desk.text()


def test_a_shared_lesson_says_at_its_top_who_added_and_who_approved_it(crew, desk, memory):
    lesson_id = shared_lesson(crew.add("Sam"))
    crew.sync()
    memory.review.set_state([lesson_id], "approved")
    desk.go("record", lesson_id)
    assert "Added by Sam, approved by lead" in desk.text()
