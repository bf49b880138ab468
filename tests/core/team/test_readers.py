"""A reader code reads at once, and the server itself refuses its writes."""

import json

import pytest
import redis

from afterwit import BadInput, Memory, Refused
from afterwit.api.team import ServerOffline, ServerRefused
from afterwit.model.changes import Create
from afterwit.model.nodes import Lesson
from afterwit.model.records import new_id
from afterwit.team.address import parse_address
from afterwit.team.invite import parse_invite
from tests.support.teams import device, private_lesson, share, shared_lesson

ERROR = "OSError: [Errno 28] No space left on device: '/var/log/ingest.log'"


def reader(crew, code):
    crew.everyone.append(memory := Memory(crew.folder / f"reader-{len(crew.everyone)}"))
    memory.team.join(code)
    return memory


def client(address):
    return redis.Redis.from_url(address.url(), protocol=2, decode_responses=True)


def test_fresh_stores_read_with_one_code_and_leave_no_trace(crew):
    approved = shared_lesson(crew.lead, error=ERROR, state="approved")
    shared_lesson(crew.lead, "Wipe the disk", error=ERROR)
    code = crew.lead.team.invite_reader("CI")
    before = crew.lead.status()
    for job in (reader(crew, code), reader(crew, code)):
        job.team.join(code)
        private_lesson(job, "A local note")
        report, status = job.team.sync(), job.team.status()
        assert (report.pushed, report.pulled, report.rejected) == (0, 0, 0)
        assert (status.role, status.state, status.name) == ("reader", "synced", "Platform")
        assert job.status().team_digest == before.team_digest
        assert [one.lesson_id for one in job.recall({"text": ERROR}).lessons] == [approved]
        assert job.team.health() == []
    crew.lead.team.sync()
    assert crew.lead.status() == before and len(crew.lead.team.members()) == 1
    password = parse_invite(code).server.password
    assert password not in json.dumps(crew.lead._store.database.query("SELECT body FROM parts"))

    crew.lead.review.purge(approved)
    crew.sync()
    assert job._store.get(approved) is None


def test_the_server_refuses_every_write_of_a_reader(crew):
    shared_lesson(crew.lead)
    door = f"{crew.status.graph}:invite:{parse_invite(crew.lead.team.invite()).id}"
    login = parse_invite(crew.lead.team.invite_reader()).server
    with client(login) as connected:
        for graph in (crew.log, crew.status.graph):
            assert connected.execute_command("GRAPH.RO_QUERY", graph, "MATCH (n) RETURN count(n)")
            with pytest.raises(redis.ResponseError, match="read-only"):
                connected.execute_command("GRAPH.RO_QUERY", graph, "MATCH (n) DETACH DELETE n")
        for command in (
            ("GRAPH.QUERY", crew.log, "CREATE (:Event)"),
            ("GRAPH.DELETE", crew.log),
            ("GRAPH.RO_QUERY", "afterwit:another-team:log", "RETURN 1"),
            ("DEL", crew.log),
            ("RPUSHX", door, "junk"),
            ("ACL", "SETUSER", login.user, "+@all"),
        ):
            with pytest.raises(redis.exceptions.NoPermissionError):
                connected.execute_command(*command)


def test_a_reader_is_told_why_it_cannot_contribute_and_can_become_a_member(crew):
    code = crew.lead.team.invite_reader()
    newcomer = reader(crew, code)
    note = private_lesson(newcomer)
    creation = [Create(new_id(Lesson), Lesson(title="Mine"))]
    for attempt in (
        lambda: share(newcomer, note),
        lambda: newcomer.team.share_project("example.com/a/b"),
        lambda: newcomer.team.sync(full=True),
        lambda: newcomer._store.commit(creation, action="report", scope="team"),
        newcomer.team.invite,
    ):
        with pytest.raises(Refused, match="joined with a reader code"):
            attempt()

    newcomer.team.join(crew.lead.team.invite())
    crew.lead.team.admit(device(newcomer))
    newcomer.team.sync()
    share(newcomer, note)
    crew.sync()
    assert crew.lead.show(note).stored.scope == "team"
    with pytest.raises(Refused, match="Only a lead"):
        newcomer.team.invite_reader()
    with pytest.raises(Refused, match="joined the team already"):
        newcomer.team.join(code)


def test_any_lead_lists_and_revokes_codes_and_a_removal_ends_its_makers(crew):
    team, ana = crew.lead.team, crew.add("ana", "lead")
    first, second = team.invite_reader("CI"), team.invite_reader("CI")
    hers = ana.team.invite_reader("Docs")
    job, other = reader(crew, first), reader(crew, hers)
    codes = ana.team.readers()
    assert [(c.label, c.made_by) for c in codes] == [("CI", "lead")] * 2 + [("Docs", "ana")]
    with pytest.raises(BadInput, match="several"):
        ana.team.revoke_reader("ci")
    assert ana.team.revoke_reader(codes[0].id) == []
    notices = " ".join(team.remove("ana"))
    assert "have ended: Docs." in notices and "any that they know: CI." in notices
    for attempt in (job.team.sync, other.team.sync, lambda: reader(crew, first)):
        with pytest.raises(ServerRefused, match="If it was revoked"):
            attempt()
    assert crew.everyone[-1].team.status() is None

    job.team.join(second)
    assert job.team.status().state == "synced"
    team.revoke_reader(second)
    assert team.readers() == []


def test_a_reader_waits_for_a_member_to_refill_the_server(crew):
    lesson_id = shared_lesson(crew.lead)
    code = crew.lead.team.invite_reader()
    job = reader(crew, code)
    with client(parse_address(crew.url)) as administrator:
        administrator.delete(crew.log, crew.status.graph)
        with pytest.raises(ServerOffline, match="member's next sync"):
            job.team.sync()
        administrator.acl_deluser(parse_invite(code).server.user)
    crew.lead.team.sync()
    assert not job.team.sync().reseeded
    assert reader(crew, code).show(lesson_id)
