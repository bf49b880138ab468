import json

import pytest

from afterwit import Refused
from afterwit.model.changes import Create
from afterwit.model.nodes import Attempt, Failure, Outcome
from afterwit.model.records import new_id
from tests.support.cases import case
from tests.support.teams import private_lesson, share, shared_lesson

PROJECT = "example.com/team/reports"


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_the_preview_is_exactly_what_the_server_gets(crew, server):
    answer = crew.lead.remember(case())
    preview = crew.lead.team.preview([answer.lesson_id])
    assert [(one.record.kind, one.is_evidence) for one in preview][:2] == [
        ("lesson", False),
        ("failure", True),
    ]
    crew.lead.team.share(preview)
    crew.lead.team.sync()
    sent = {
        subject: json.loads(body)["create"]
        for (text,) in server.query(crew.log, "MATCH (e:Event) RETURN e.text")
        for subject, _, body in json.loads(text)["parts"]
        if subject != "team"
    }
    assert sent == {one.id: one.fields for one in preview}


def test_no_private_text_is_in_the_servers_data(own_crew, own_server):
    lead = own_crew.lead
    private_lesson(lead, "zebra-private-lesson")
    lesson_id = private_lesson(lead, "zebra-first-draft")
    lead.review.edit(lesson_id, {"title": "heron-shared", "rule": "Share."}, reason="zebra-reason")
    lead.remember(case(classification="uncertain", summary="zebra-did-not-qualify"))
    share(lead, lesson_id)
    recalled = lead.recall({"text": "heron-shared zebra-query", "min_relevance": 0.001})
    outcome = {"target_type": "recall", "outcome": "applied", "evidence_code": "worked"}
    lead.review.report_outcome(outcome | {"target_id": recalled.attempt_id})
    lead.search("zebra-search", record=True)
    lead.team.sync()
    data = on_disk(own_server.folder)
    assert b"heron-shared" in data
    assert b"zebra" not in data


def test_a_reported_query_reaches_the_reviewers(crew):
    member = crew.add("member")
    lesson_id = shared_lesson(crew.lead, state="approved")
    crew.sync()
    member.review.report(lesson_id, "does_not_fit", query="rotate an image")
    crew.sync()
    assert "rotate an image" in repr(crew.lead.review.items())


def test_evidence_does_not_drag_other_lessons_along(crew):
    wanted, other = private_lesson(crew.lead, "Wanted"), private_lesson(crew.lead, "Other")
    failure, outcome, attempt = new_id(Failure), new_id(Outcome), new_id(Attempt)
    crew.lead._store.commit(
        [
            Create(failure, Failure(prevented_by=(wanted, other))),
            Create(outcome, Outcome(supports=(wanted, other))),
            Create(attempt, Attempt(outcome=outcome, informed_by=(other,))),
        ],
        action="run",
    )
    previewed = {one.id for one in crew.lead.team.preview([wanted])}
    assert previewed == {wanted, failure, outcome, attempt}


def test_a_record_that_changed_since_the_preview_is_not_shared(crew):
    lesson_id = private_lesson(crew.lead)
    preview = crew.lead.team.preview()
    crew.lead.review.edit(lesson_id, {"rule": "Something that was not previewed."})
    with pytest.raises(Refused, match="changed since the preview"):
        crew.lead.team.share(preview)
    assert crew.lead.show(lesson_id).stored.scope == "private"


def test_a_members_retired_lessons_are_not_proposed_by_sharing_all(crew):
    member = crew.add("member")
    private_lesson(member, "Retired", state="retired")
    kept = private_lesson(member, "Kept")
    assert [one.id for one in member.team.preview()] == [kept]


def test_a_projects_records_are_shared_by_default_until_that_stops(crew):
    member = crew.add("member")
    earlier = private_lesson(member, "Earlier", project=PROJECT)
    private_lesson(member, "Elsewhere", project="example.com/team/other")
    member.team.share_project(f"git@example.com:{PROJECT.partition('/')[2]}.git")
    member.team.sync()
    later = member.remember(case(project=PROJECT)).lesson_id
    member.team.sync()
    member.team.share_project(PROJECT, shared=False)
    private_lesson(member, "After stopping", project=PROJECT)
    crew.sync()
    assert crew.lead.status().lessons == 2
    assert crew.lead.show(earlier).author == "member"
    assert crew.lead.show(later).failures


def test_the_same_lesson_from_two_people_is_one_lesson_with_both_failures(crew):
    member = crew.add("member")
    for memory in (crew.lead, member):
        lesson_id = memory.remember(case(summary=f"Seen by {memory.name}")).lesson_id
        share(memory)
    crew.sync()
    assert crew.lead.status().lessons == 1
    assert crew.lead.show(lesson_id).occurrences == 2
    assert len(crew.digests()) == 1


def test_a_purge_reaches_the_servers_files_and_every_member(own_crew, own_server):
    member, offline = own_crew.add("member"), own_crew.add("offline")
    leaked, kept = private_lesson(member, "zebra-leak"), private_lesson(member, "heron-kept")
    share(member)  # one event holds both
    own_crew.sync()
    offline.review.edit(leaked, {"cause": "zebra-late-edit"})
    own_crew.lead.review.purge(leaked)
    own_crew.lead.team.sync()
    assert b"zebra" not in on_disk(own_server.folder)
    own_crew.sync()
    own_server.kill()
    own_server.start()
    assert own_server.query(own_crew.status.graph, "MATCH (l:Lesson) RETURN l.id") == [[kept]]
    newcomer = own_crew.add("newcomer")
    own_crew.sync()
    assert newcomer.show(kept).stored.record.title == "heron-kept"
    assert len(own_crew.digests()) == 1
    assert newcomer.team.rejected() == []
    with own_server.database() as database:
        assert "zebra" not in str(database.select_graph(own_crew.log).slowlog())
    for folder in (own_server.folder, *(memory.home for memory in own_crew.everyone)):
        assert b"zebra" not in on_disk(folder)
