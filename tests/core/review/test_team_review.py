import msgspec
import pytest

from afterwit import Refused
from afterwit.agents.mcp_tools import TOOLS
from afterwit.api.agents import write_rules
from afterwit.model.authority import Standing
from afterwit.model.changes import Delta
from afterwit.model.fold import Entry, fold_record
from afterwit.model.nodes import Lesson
from tests.support.curating import add, add_all, lesson, only, outcome_of
from tests.support.teams import share


def shared(crew, *names, **changes):
    ids = add_all(crew.lead, *names, **changes)
    share(crew.lead, *ids)
    crew.sync()
    return ids


def test_a_members_report_waits_for_a_reviewer(crew):
    member = crew.add("member")
    (yaml,) = shared(crew, "yaml", state="approved")

    answer = member.review.report_outcome(outcome_of(yaml, "false_positive"))
    crew.sync()

    assert answer.awaits_review and lesson(member, yaml).state == "approved"
    item = only(crew.lead, "false_positive")
    assert (item.id, item.raised_by) == (only(member, "false_positive").id, "member")
    with pytest.raises(Refused, match="only a reviewer or lead"):
        member.review.decide(item.id, "approve")
    crew.lead.review.decide(item.id, "approve", reason="Agreed")
    crew.sync()
    assert lesson(member, yaml).state == "retired" and member.review.items() == []
    assert (member.review.decisions()[0].by, len(crew.digests())) == ("lead", 1)


def test_a_coding_agent_never_retires_a_shared_lesson(crew):
    (yaml,) = shared(crew, "yaml", state="approved")
    request = outcome_of(yaml, "false_positive")
    assert crew.lead.review.report_outcome(request, recorded_by="Codex").awaits_review


def test_only_a_query_that_does_not_fit_leaves_the_machine(crew):
    member = crew.add("member")
    (yaml,) = shared(crew, "yaml", state="approved")
    attempt = member.recall(
        {"text": "The rendered locale file has country: False, quokka"}
    ).attempt_id

    def reached_the_lead():
        crew.sync()
        return any(b"quokka" in path.read_bytes() for path in crew.lead.home.glob("store*"))

    member.review.report_outcome(outcome_of(attempt, "contradicted", "recall"))
    member.review.report(yaml, "never_a_failure", query="quokka")
    assert not reached_the_lead()
    member.review.report_outcome(outcome_of(attempt, "not_applicable", "recall"))
    assert reached_the_lead()


def test_a_members_edit_of_an_approved_lesson_waits_and_can_be_withdrawn(crew):
    member = crew.add("member")
    (yaml,) = shared(crew, "yaml", state="approved")
    assert member.review.edit(yaml, {"rule": "Withdrawn."}).is_waiting
    member.review.decide(only(member, "conflict").id, "reject")
    member.review.edit(yaml, {"rule": "Quote every string."})
    crew.sync()

    crew.lead.review.decide(only(crew.lead, "conflict").id, "approve")
    crew.sync()

    assert lesson(member, yaml).rule == "Quote every string." and member.review.items() == []


@pytest.mark.parametrize("queue", ["new", "generalization"])
@pytest.mark.parametrize("winner", ["lead", "reviewer"])
def test_opposite_decisions_become_one_conflict(crew, queue, winner):
    reviewer = crew.add("reviewer", "reviewer")
    http, _ = shared(crew, "http", "grpc")
    item = next(
        i for i in crew.lead.review.items(queue) if i.lessons[0].id == http or queue != "new"
    )
    crew.lead.review.decide(item.id, "approve")
    reviewer.review.decide(item.id, "reject")
    crew.sync()

    conflict = only(reviewer, "conflict")
    choice = next(choice for choice in conflict.choices if choice.label.endswith(f"({winner})"))
    reviewer.review.decide(conflict.id, choice.name)
    crew.sync()

    result, is_approved = lesson(crew.lead, http), winner == "lead"
    if queue == "new":
        assert result.state == ("approved" if is_approved else "retired")
    else:
        assert (bool(result.parent), crew.lead.status().lessons) == (is_approved, 2 + is_approved)
    assert crew.lead.review.items("conflict") == [] and len(crew.digests()) == 1
    assert item.id not in [each.id for each in crew.lead.review.items()]


def test_two_approvals_of_one_proposal_make_one_parent(crew):
    reviewer = crew.add("reviewer", "reviewer")
    shared(crew, "http", "grpc")
    for memory in (crew.lead, reviewer):
        memory.review.decide(only(memory, "generalization").id, "approve")
    crew.sync()

    assert reviewer.status().lessons == 3 and reviewer.review.items("conflict") == []


def test_a_cycle_that_a_sync_closes_is_a_conflict(crew):
    reviewer = crew.add("reviewer", "reviewer")
    first, second = shared(crew, "yaml", "stacking", state="approved")
    crew.lead.review.supersede([first], second)
    reviewer.review.supersede([second], first)
    crew.sync()

    reviewer.review.decide(only(reviewer, "conflict").id, "approve", members=[second])

    assert lesson(reviewer, second).state == "approved" and reviewer.review.items() == []


def test_a_private_lesson_never_joins_a_shared_parent(crew):
    (http,) = shared(crew, "http")
    grpc = add(crew.lead, "grpc")

    assert crew.lead.review.items("generalization") == []
    with pytest.raises(Refused, match="Share the private ones"):
        crew.lead.review.propose([http, grpc])


def test_a_member_may_drop_their_private_copy_of_a_shared_lesson(crew):
    member = crew.add("member")
    (theirs,) = shared(crew, "yaml", state="approved")
    mine = add(member, "yaml", tags=("secret-project",))

    member.review.decide(only(member, "duplicate").id, "approve")

    assert lesson(member, mine).successor == theirs
    assert member.team.sync().pushed == 0


def test_only_a_reviewer_purges_a_shared_lesson_and_then_everyone_loses_it(crew):
    member = crew.add("member")
    (leaky,) = shared(crew, "yaml", rule="The password is quokka-quokka.")
    with pytest.raises(Refused, match="only a reviewer or lead"):
        member.review.purge(leaky)

    assert crew.lead.review.purge(leaky).was_shared
    crew.sync()

    files = (path for path in member.home.rglob("*") if path.is_file())
    assert not any(b"quokka" in path.read_bytes() for path in files)


def test_a_query_reaches_the_team_only_when_asked_and_then_waits_like_any_edit(crew):
    member = crew.add("member")
    (yaml,) = shared(crew, "yaml", state="approved")
    events = member.status().events
    with pytest.raises(Refused, match="--share"):
        member.this_was_it(yaml, "Norway is missing")
    answer = TOOLS["confirm_failure_lesson"].call(member, {"id": yaml, "text": "Norway"}, "codex")
    assert (answer.kept, member.status().events) == (False, events)

    for query in ("Norway is missing", "NO became false", "NO became false"):
        assert member.this_was_it(yaml, query, share=True).is_waiting
    crew.sync()
    assert lesson(crew.lead, yaml).cues == ()
    for _ in range(2):
        crew.lead.review.decide(crew.lead.review.items("conflict")[0].id, "approve")
    crew.sync()
    assert set(lesson(member, yaml).cues) == {"Norway is missing", "NO became false"}
    assert crew.lead.review.items("conflict") == []


def test_a_lesson_that_the_next_sync_shares_asks_before_it_keeps_a_query(crew):
    yaml = add(crew.lead, "yaml", project="git.example/team/shop")
    crew.lead.team.share_project("git.example/team/shop")
    with pytest.raises(Refused, match="team would see"):
        crew.lead.this_was_it(yaml, "Norway is missing")


def test_rules_file_leaves_out_a_members_private_lessons_unless_asked(crew, tmp_path):
    shared(crew, "yaml", state="approved")
    add(crew.lead, "stacking", state="approved", rule="Keep marzipan to myself.")
    path = tmp_path / "AGENTS.md"
    result = write_rules(crew.lead, path, 4000)
    assert (result.written, result.private, "marzipan" in path.read_text()) == (1, 1, False)
    assert write_rules(crew.lead, path, 4000, private=True).written == 2


@pytest.mark.parametrize("cues", [(), ("slipped in",)])
def test_an_approval_signed_without_the_field_stands_and_vouches_for_no_cue(cues):
    def entry(role, **delta):
        body = msgspec.json.encode(Delta(nonce="", **delta)).decode()
        return Entry(role, "decision", role, 0, "team", Standing(role=role, person=role), body)

    created = entry("member", create={"rule": "Quote it.", "cues": cues})
    approval = entry(
        "lead", set={"state": "approved"}, was={"state": "proposed", "rule": "Quote it."}
    )
    folded = fold_record("lesson_1", Lesson, [created, approval])
    assert (folded.record.state, folded.record.cues) == ("approved", ())
    assert len(folded.held) == len(cues)


def test_a_member_cannot_change_what_recall_shows_by_importing_again(crew, tmp_path):
    member, note = crew.add("member"), tmp_path / "note.md"
    text = "# Slow builds{0}\n## Symptom\nCacheMiss: the cache is cold{0}\n## Lesson\nWarm it{0}\n"
    note.write_text(text.format(""))
    member.exchange.import_paths(note)
    details = member.show("note")
    share(member, details.stored.id, *details.stored.record.prevents)
    crew.sync()
    crew.lead.review.set_state(["note"], "approved")
    crew.sync()

    note.write_text(text.format(" UNSEEN"))
    member.exchange.import_paths(note)
    crew.sync()

    answer = crew.lead.recall({"text": "CacheMiss: the cache is cold"})
    assert len(answer.lessons) == 1 and "UNSEEN" not in repr(answer)
    assert "UNSEEN" not in repr(crew.lead.show(details.stored.record.prevents[0]).stored)
    (item,) = (each for each in crew.lead.review.items("conflict") if each.lessons)
    crew.lead.review.decide(item.id, "approve")
    assert lesson(crew.lead, details.stored.id).rule == "Warm it UNSEEN"


def test_a_members_draft_reaches_the_reviewer_who_alone_accepts_it(crew, tmp_path):
    member, note = crew.add("member"), tmp_path / "outage.md"
    note.write_text("# Outage\n## Summary\nThe disk of the mail server was full.\n")
    member.exchange.import_paths(note)
    share(member, member.show("outage").stored.id)
    member.review.add_draft(
        "outage", rule="Cap the spool.", quote="mail server was", drafted_by="x"
    )
    crew.sync()

    with pytest.raises(Refused, match="only a reviewer or lead"):
        member.review.decide("outage", "approve")
    crew.lead.review.decide("outage", "approve")
    crew.sync()

    stored = member.show("outage").stored
    assert (stored.record.rule, stored.record.state, stored.scope) == (
        "Cap the spool.",
        "approved",
        "team",
    )
    assert member.review.items() == [] and len(crew.digests()) == 1
