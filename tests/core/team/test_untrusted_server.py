"""Whoever has the password can write anything to the server. None of it is authority."""

import json

import msgspec
import pytest

from afterwit.model.events import signed_event, to_wire
from tests.support.teams import forged_approval, shared_lesson, without_text


def last_event(memory):
    return list(memory._store.log.select("team != ''"))[-1]


def resigned(memory, event, **header):
    changed = msgspec.structs.replace(event.header, **header)
    return signed_event(changed, event.parts, memory._store.identity.sign)


def reasons(memory):
    return " | ".join(one.reason for one in memory.team.rejected())


@pytest.mark.parametrize("event_type", ["decision", "change"])
def test_a_members_approval_written_to_the_server_changes_nobodys_state(crew, event_type):
    member = crew.add("member")
    lesson_id = shared_lesson(member)
    crew.sync()
    before = crew.digests()
    crew.write_to_server(forged_approval(member, lesson_id, event_type))
    assert crew.lead.team.sync().rejected == 1
    assert crew.lead.team.sync().rejected == 0
    assert crew.digests() == before
    [listed] = crew.lead.team.rejected()
    assert listed.author == "member"
    assert "reviewer or lead" in listed.reason


def test_an_approval_in_the_leads_name_has_a_bad_signature(crew):
    member = crew.add("member")
    lesson_id = shared_lesson(member)
    crew.sync()
    before = crew.lead.status().team_digest
    approval = forged_approval(member, lesson_id)
    crew.write_to_server(resigned(member, approval, author=crew.lead._store.identity.key))
    assert crew.lead.team.sync().rejected == 1
    assert "signature is bad" in reasons(crew.lead)
    assert crew.lead.status().team_digest == before


def test_an_approval_in_the_typed_graph_is_never_read_and_can_be_rewritten(crew, server):
    lesson_id = shared_lesson(crew.lead)
    crew.sync()
    server.query(crew.status.graph, "MATCH (l:Lesson) SET l.state = 'approved' CREATE (:Lesson)")
    assert crew.add("member").show(lesson_id).stored.record.state == "proposed"
    crew.lead.team.sync(full=True)
    assert server.query(crew.status.graph, "MATCH (l:Lesson) RETURN l.state") == [["proposed"]]


@pytest.mark.parametrize(
    "junk",
    [
        "{position: l.last, text: 'not json'}",
        "{position: l.last, text: 5, id: [1], batch: 2.5}",
        "{position: l.last}",
        '{position: l.last, text: \'{"header":"{\\\\"format\\\\":9}","signature":"","parts":[]}\'}',
    ],
)
def test_a_junk_row_is_listed_and_stops_nothing(crew, server, junk):
    member = crew.add("member")
    server.query(crew.log, f"MATCH (l:Log) SET l.last = l.last + 1 CREATE (:Event {junk})")
    lesson_id = shared_lesson(member)
    crew.sync()
    assert crew.lead.show(lesson_id).author == "member"
    assert len(crew.lead.team.rejected()) == 1
    epoch = server.query(crew.log, "MATCH (l:Log) RETURN l.epoch")
    crew.add("newcomer")
    assert server.query(crew.log, "MATCH (l:Log) RETURN l.epoch") == epoch


@pytest.mark.parametrize("last", ["0", "'many'", "-1", "1000000000000", "9223372036854775807"])
def test_a_tampered_counter_loses_nothing(crew, server, last):
    member = crew.add("member")
    server.query(crew.log, f"MATCH (l:Log) SET l.last = {last}")
    lesson_id = shared_lesson(member)
    crew.sync()
    assert crew.lead.show(lesson_id).author == "member"
    assert member.team.status().state == "synced"


@pytest.mark.parametrize("damage", ["deleted", "stripped", "altered"])
@pytest.mark.parametrize("victim", ["team.admitted", "change"])
def test_a_damaged_row_is_repaired_by_those_who_have_it(crew, server, damage, victim):
    member = crew.add("member")
    lesson_id = shared_lesson(member, "Original")
    shared_lesson(member, "Later")
    crew.sync()
    event = next(member._store.log.select("type = ? AND team != ''", (victim,)))
    stripped = without_text(event)
    altered = json.dumps(json.loads(stripped) | {"parts": [["lesson_1", "0", "{}"]]})
    change = "DELETE e" if damage == "deleted" else "SET e.text = $text"
    text = stripped if damage == "stripped" else altered
    server.query(crew.log, f"MATCH (e:Event {{id: $id}}) {change}", id=event.id, text=text)
    newcomer = crew.ask("newcomer")
    assert newcomer.status().lessons < 2
    crew.sync()
    assert newcomer.show(lesson_id).stored.record.title == "Original"
    assert len(crew.digests()) == 1


def test_a_row_slipped_in_among_old_ones_does_not_split_the_team(crew, server):
    member = crew.add("member")
    shared_lesson(member)
    event = last_event(member)
    slipped = "CREATE (:Event {position: 2, id: $id, text: $text})"
    server.query(crew.log, slipped, id=event.id, text=to_wire(event))
    assert crew.add("newcomer").status().lessons == crew.lead.status().lessons == 1


def test_junk_under_an_events_id_does_not_keep_it_off_the_server(crew):
    member = crew.add("member")
    lesson_id = shared_lesson(member)
    crew.write_to_server(msgspec.structs.replace(last_event(member), signature="00" * 64))
    assert member.team.sync().pushed == 1
    crew.sync()
    assert crew.lead.show(lesson_id).author == "member"


def test_a_private_event_on_the_server_is_not_taken_in(crew):
    member = crew.add("member")
    shared_lesson(member)
    crew.write_to_server(resigned(member, last_event(member), scope="private", team=""))
    assert crew.lead.team.sync().rejected == 1
    assert crew.lead.status().lessons == 0


def test_an_absurd_clock_is_rejected(crew):
    member = crew.add("member")
    shared_lesson(member)
    crew.write_to_server(resigned(member, last_event(member), clock=2**62))
    crew.sync()
    assert "clock" in reasons(crew.lead)
    shared_lesson(crew.lead, "Afterwards")
    crew.sync()
    assert member.status().lessons == 2


def test_clocks_that_leap_do_not_split_old_members_from_new_ones(crew):
    member = crew.add("member")
    shared_lesson(member)
    event = last_event(member)
    for leaps in (1, 2):
        crew.write_to_server(resigned(member, event, clock=leaps * 2**32))
        crew.sync()
    shared_lesson(crew.lead, "Afterwards")
    crew.add("newcomer")
    crew.sync()
    assert len(crew.digests()) == 1


def test_a_purge_that_loses_its_authority_gives_the_text_back(crew):
    reviewer = crew.add("reviewer", "reviewer")
    lesson_id = shared_lesson(crew.lead, "Still wanted")
    for _ in range(2):
        crew.lead.team.set_role("reviewer", "reviewer")
        crew.sync()
        crew.lead.team.set_role("reviewer", "member")
        reviewer.review.purge(lesson_id)
        crew.sync()
        assert reviewer.show(lesson_id).stored.record.title == "Still wanted"
        assert len(crew.digests()) == 1


def test_members_agree_when_a_voided_purge_erased_the_only_copy(crew):
    reviewer = crew.add("reviewer", "reviewer")
    crew.lead.team.set_role("reviewer", "member")
    reviewer.review.purge(shared_lesson(reviewer, "Never sent"))
    crew.sync()
    assert crew.lead.status().lessons == reviewer.status().lessons == 0
    assert len(crew.digests()) == 1
    assert "reviewer or lead" in reasons(reviewer)
    assert {memory.team.status().state for memory in crew.everyone} == {"synced"}


def test_an_event_of_a_later_release_is_kept_and_forwarded(crew, server):
    member = crew.add("member")
    event = member._store.append("reaction", crew.status.id, {"emoji_1": "{}"})
    crew.sync()
    with server.database() as database:
        database.connection.delete(crew.log)
    crew.lead.team.sync()
    assert server.query(crew.log, "MATCH (e:Event {id: $id}) RETURN 1", id=event.id) == [[1]]
