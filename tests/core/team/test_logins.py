"""Each device has its own login, an invite has almost none, and a removal ends both."""

import re
import time
from pathlib import Path

import pytest
import redis

from afterwit import Memory, Refused
from afterwit.api.team import ServerRefused
from afterwit.team.invite import parse_invite
from afterwit.team.logins import as_guest
from tests.support.falkor import BareServer, until
from tests.support.teams import Crew, device, shared_lesson

DAY = 86_400
GUIDE = (Path(__file__).parents[3] / "docs/guide/server.md").read_text(encoding="utf-8")


def login(memory):
    with memory.team._link.access().enter() as entry:
        return entry.connection.address


def client(address):
    return redis.Redis.from_url(address.url(), protocol=2, decode_responses=True)


def may(address, *command):
    try:
        with client(address) as connected:
            connected.execute_command(*command)
    except (redis.AuthenticationError, redis.exceptions.NoPermissionError):
        return False
    return True


def reads(address, graph):
    return may(address, "GRAPH.RO_QUERY", graph, "RETURN 1")


def test_an_invite_reads_nothing_until_its_holder_is_admitted(crew, server):
    lesson_id = shared_lesson(crew.lead)
    newcomer = crew.ask("newcomer")
    crew.sync()
    invite = parse_invite(crew.invite)
    guest = as_guest(invite.server, invite.team)
    assert invite.server.password == ""
    assert (newcomer.status().events, newcomer.team.status().name) == (1, "Platform")
    assert not reads(guest, crew.log) and not reads(guest, crew.status.graph)
    assert not may(guest, "LRANGE", f"{crew.status.graph}:invite:{invite.id}", 0, -1)
    assert newcomer.team.health() == []
    with pytest.raises(Refused, match="once a lead has admitted you"):
        newcomer.team.invite()
    crew.lead.team.admit("newcomer")
    newcomer.team.sync()
    assert newcomer.show(lesson_id).author == "lead"


def test_an_invite_lasts_seven_days_and_a_request_made_by_then_counts(crew, tmp_path):
    def join(name, days):
        crew.everyone.append(memory := Memory(tmp_path / name))
        memory.name, memory._store.now = name, lambda: time.time() + days * DAY
        memory.team.join(code)

    code = crew.lead.team.invite()
    join("early", 0), join("in time", 6.9)
    with pytest.raises(ServerRefused, match="expired"):
        join("late", 7.1)
    crew.lead._store.now = lambda: time.time() + 8 * DAY
    crew.lead.team.admit("in time")
    with pytest.raises(ServerRefused, match="expired"):
        join("with a clock set back", 0)
    assert [member.name for member in crew.lead.team.members()] == ["lead", "early", "in time"]


def test_a_login_reaches_only_its_own_teams_graphs(crew, server, tmp_path):
    member = crew.add("member")
    with Crew(server.url, tmp_path / "other") as other:
        for address in (login(member), login(crew.lead)):
            assert reads(address, crew.log) and reads(address, crew.status.graph)
            assert not reads(address, other.log) and not reads(address, other.status.graph)
    for command in ("ACL LIST", "CONFIG GET *", "FLUSHALL", "GRAPH.LIST", "GRAPH.CONFIG GET *"):
        assert not may(login(member), *command.split())
    assert not may(login(member), "DEL", f"{crew.status.graph}:logins")


def test_a_removal_ends_their_login_and_invites_and_nothing_else(own_crew, own_server, tmp_path):
    crew = own_crew
    leaver, stayer = crew.add("leaver"), crew.add("stayer")
    theirs, held, unrelated = (
        login(leaver),
        [crew.invite, leaver.team.invite()],
        stayer.team.invite(),
    )
    with client(theirs) as still_connected:
        still_connected.execute_command("TIME")
        assert crew.lead.team.remove("leaver") == []
        with pytest.raises(redis.ConnectionError):
            still_connected.execute_command("TIME")
    own_server.kill()
    own_server.start()
    lesson_id = shared_lesson(stayer)
    crew.sync()
    assert not reads(theirs, crew.log)
    assert (leaver.status().lessons, crew.lead.show(lesson_id).author) == (0, "stayer")
    with Memory(tmp_path / "stranger") as stranger:
        for memory in (leaver, stranger):
            for code in held:
                with pytest.raises(ServerRefused, match="was removed"):
                    memory.team.join(code)
        stranger.team.join(unrelated)


def test_someone_who_was_removed_or_declined_can_ask_again(crew):
    leaver = crew.add("leaver")
    for number in range(3):  # so that the removal has a later clock than any that they know
        shared_lesson(crew.lead, f"Lesson {number}")
    for _ in range(2):
        crew.lead.team.remove("leaver")
        leaver.team.join(crew.lead.team.invite())
        assert (leaver.team.status().role, leaver.status().lessons) == ("pending", 0)
    crew.lead.team.admit("leaver")
    leaver.team.sync()
    lesson_id = shared_lesson(leaver)
    crew.sync()
    assert crew.lead.show(lesson_id).author == "leaver"
    assert len(crew.digests()) == 1


def test_a_second_lead_administers_and_can_remove_the_founder(crew):
    member, deputy = crew.add("member"), crew.add("deputy", "lead")
    founders, seen_by_founder = login(crew.lead), login(member)
    [notice] = deputy.team.remove("lead")
    assert "change that password" in notice
    assert not reads(founders, crew.log) and not reads(seen_by_founder, crew.log)
    shared_lesson(deputy)
    crew.sync()
    assert (crew.lead.status().lessons, member.status().lessons) == (0, 1)
    assert crew.lead.team._link.access().given.password == ""


def test_leads_who_step_down_or_leave_end_their_own_powers(crew):
    deputy, last = crew.add("deputy", "lead"), crew.add("last", "lead")
    leaving = login(deputy)
    crew.lead.team.set_role("lead", "member")
    assert not may(login(crew.lead), "ACL", "LIST")
    assert not any("cannot save" in notice for notice in deputy.team.remove("deputy"))
    assert not reads(leaving, crew.log)
    crew.sync()
    assert {m.name: m.role for m in last.team.members()} == {"lead": "member", "last": "lead"}


def test_a_lead_who_has_not_seen_a_removal_does_not_undo_it(crew, server):
    leaver, deputy = crew.add("leaver"), crew.add("deputy", "lead")
    theirs = login(leaver)
    crew.lead.team.remove("leaver")
    server.query(crew.log, "MATCH (e:Event) WHERE e.text CONTAINS 'team.removed' DELETE e")
    deputy.team.sync()
    assert not reads(theirs, crew.log)


def test_the_founders_sync_puts_back_logins_that_the_server_lost(crew, server):
    member = crew.add("member")
    with server.database() as database:
        client = database.connection
        client.delete(*client.keys(f"{crew.status.graph}*"))
        client.acl_deluser(*(user for user in client.acl_users() if crew.status.id in user))
    with pytest.raises(ServerRefused, match="a lead's next sync"):
        member.team.sync()
    crew.sync()
    assert crew.add("newcomer").team.status().state == member.team.status().state == "synced"


def test_a_device_needs_only_its_key_to_get_its_login_back(crew):
    member = crew.add("member")
    member._store.home.credentials.unlink()
    member.team.connect(crew.status.server.replace("127.0.0.1", "localhost"))
    assert member.team.status().state == "synced"


def test_with_the_documented_acl_a_team_works_and_a_removal_says_what_is_open(server, tmp_path):
    [rules] = re.findall(r"^ACL SETUSER afterwit .*", GUIDE, re.MULTILINE)
    with server.database() as database:
        database.execute_command(*rules.split())
    with Crew(f"redis://afterwit:PASSWORD@127.0.0.1:{server.port}", tmp_path) as crew:
        member = crew.add("member")
        crew.lead.review.purge(shared_lesson(crew.lead, "Purged"))
        lesson_id = shared_lesson(member)
        member.team.sync(full=True)
        [notice] = crew.lead.team.remove(device(member))
        assert "withholds ACL commands" in notice and "until you change it" in notice
        with pytest.raises(Refused, match="could not refuse a reader's writes"):
            crew.lead.team.invite_reader()
        assert "no login of its own" in crew.lead.team.health()[0].problem
        assert crew.lead.show(lesson_id).author == "member"
        with pytest.raises(ServerRefused, match="ended with a removal"):
            member.team.join(crew.invite)
        member.team.join(crew.lead.team.invite())
        crew.lead.team.admit("member")


def test_the_documented_user_for_queries_reads_the_graph_and_no_more(crew, server):
    [rules] = re.findall(r"^ACL SETUSER queries .*", GUIDE, re.MULTILINE)
    with server.database() as database:
        database.execute_command(*rules.replace("TEAM_ID", crew.status.id).split())
    user = login(crew.lead).as_user("queries", "PASSWORD")
    assert reads(user, crew.status.graph)
    assert not may(user, "GRAPH.QUERY", crew.status.graph, "CREATE ()")


def test_logins_and_removals_survive_a_sentinels_failover(tmp_path):
    settings = "masterauth hunter2\nrepl-diskless-sync-delay 0\naclfile users.acl\n"
    with (
        BareServer(tmp_path / "first", settings, password="hunter2") as first,
        BareServer(
            tmp_path / "second", f"{settings}replicaof 127.0.0.1 {first.port}", password="hunter2"
        ) as second,
    ):
        until(lambda: second.run("INFO", "replication")["master_link_status"] == "up")
        watching = (
            f"requirepass hunter2\nsentinel monitor team 127.0.0.1 {first.port} 1\n"
            "sentinel auth-pass team hunter2"
        )
        options = {"graphs": False, "password": "hunter2"}
        with BareServer(tmp_path / "sentinel", watching, "--sentinel", **options) as sentinel:
            until(lambda: "slave" in str(sentinel.run("SENTINEL", "REPLICAS", "team")))
            with Crew(sentinel.url, tmp_path) as crew:
                member, leaver = crew.add("member"), crew.add("leaver")
                theirs = login(leaver).at("127.0.0.1", second.port)
                assert reads(theirs, crew.log)
                assert crew.lead.team.remove("leaver") == []
                crew.everyone.append(job := Memory(tmp_path / "job"))
                job.team.join(crew.lead.team.invite_reader())
                before = shared_lesson(member, "Before")
                member.team.sync()

                first.process.kill()
                first.process.wait()
                sentinel.run("SENTINEL", "SET", "team", "down-after-milliseconds", 1000)
                master = ("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "team")
                until(lambda: sentinel.run(*master)[1] == str(second.port))
                sentinel.run("SENTINEL", "SET", "team", "down-after-milliseconds", 600_000)
                until(
                    lambda: (
                        "down" not in str(sentinel.run("SENTINEL", "MASTERS")).replace("down-", "")
                    )
                )

                after = shared_lesson(member, "After")
                crew.sync()
                assert crew.lead.show(before).author == crew.lead.show(after).author == "member"
                assert not reads(theirs, crew.log)
                assert job.show(after).author == "member"
                [notice, _] = crew.lead.team.remove("member")
                assert f":{first.port} could not be changed" in notice
