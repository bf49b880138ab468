from tests.support.checks import check
from tests.support.falkor import Server
from tests.support.teams import Crew, shared_lesson


def test_members_run_needs_their_consent_and_verifies_for_the_whole_team(tmp_path):
    with Server(tmp_path / "falkordb") as server, Crew(server.url, tmp_path) as crew:
        member = crew.add("member")
        lesson_id = shared_lesson(crew.lead, check=check())
        crew.lead.runs.give_consent(check())
        crew.sync()
        assert member.runs.verify([lesson_id])[0].verdict == "skipped"
        member.runs.give_consent(check())
        assert member.runs.verify([lesson_id])[0].verdict == "verified"
        crew.sync()
        assert crew.lead.show(lesson_id).assessment.tier == "verified"
        assert [run.by for run in crew.lead.runs.history()] == ["member", "member"]
        crew.lead.runs.verify([lesson_id])
        crew.sync()
        assert member.show(lesson_id).assessment.supporting == 2
        assert len(crew.digests()) == 1
