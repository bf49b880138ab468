import json

import pytest

from afterwit import BadInput, Memory, NotFound, Refused
from afterwit.api.review import QueueFilters
from afterwit.model.changes import Create
from afterwit.model.nodes import Attempt, Outcome
from afterwit.model.records import new_id
from afterwit.text.mentions import mentioned
from tests.support.curating import add, add_all, lesson, only, travel
from tests.support.teams import share

SENT_BACK = QueueFilters(sent_back=True)


def proposed(crew, author, name="yaml", **changes):
    lesson_id = add(author, name, **changes)
    share(author, lesson_id)
    crew.sync()
    return lesson_id


def told(memory):
    return [(one.kind, one.summary, one.text) for one in memory.review.inbox.notices()]


def said(memory, record_id):
    return [(one.author, one.text) for one in memory.show(record_id).comments]


def forge(memory, record_id, **delta):
    """Signed with a real key by a client that skips its own checks."""
    store = memory._store
    store.append("change", store.team_id, {record_id: json.dumps({"nonce": "0", **delta})})


def holds(memory, text):
    files = (path for path in memory.home.rglob("*") if path.is_file())
    return any(text.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@ada, look", ["a"]),
        ("(@Ada Lovelace) and @ZOË.", ["a", "z"]),
        ("@Ben Ito", ["i"]),
        ("@ben is two people", []),
        ("mail ada@example.org or x@ada, install @ada/tools, @adam", []),
        ("`@ada` and\n```\n@ada\n```", []),
    ],
)
def test_a_mention_names_one_person_outside_code(text, expected):
    names = {"a": "Ada Lovelace", "i": "Ben Ito", "o": "Ben Oak", "z": "Zoë"}
    assert mentioned(text, names) == expected


def test_a_lesson_goes_back_to_its_author_and_returns_with_what_changed(crew):
    lead, ben = crew.lead, crew.add("Ben")
    yaml = proposed(crew, ben)
    with pytest.raises(BadInput, match="Give a reason"):
        lead.review.decide(yaml, "request-changes")
    lead.review.decide(yaml, "request-changes", reason="Which strings?")
    crew.sync()

    assert lead.review.items() == [] and lead.review.counts()["new"] == 0
    assert lead.review.items(filters=SENT_BACK)[0].pushback.reason == "Which strings?"
    assert told(ben) == [("changes_requested", "lead requested changes", "Which strings?")]

    edit = ben.review.edit(yaml, {"rule": "Quote country codes in YAML."})
    ben.undo(edit.event)
    assert lesson(ben, yaml).sent_back
    ben.review.edit(yaml, {"rule": "Quote country codes in YAML."})
    crew.sync()

    (change,) = only(lead, "new").changes
    assert (change.before, change.after) == ("Quote strings in YAML.", lesson(ben, yaml).rule)
    assert [kind for kind, *_ in told(lead)] == ["resubmitted"] and told(ben) == []
    lead.review.decide(yaml, "approve", reason="Thanks")
    crew.sync()
    assert told(ben) == [("decided", "lead approved it", "Thanks")] and told(lead) == []
    verbs = [turn.verb for turn in ben.review.conversation(yaml)]
    assert verbs == ["requested changes", "edited", "approved"]
    assert lead.review.items() == [] and len(crew.digests()) == 1


@pytest.mark.parametrize("ahead", [0, 1])
def test_an_edit_that_crosses_a_request_is_reviewed_whichever_counts_first(crew, ahead):
    both = lead, ben = crew.lead, crew.add("Ben")
    yaml = proposed(crew, ben)
    for _ in range(5):
        add(both[ahead], "idle", state="retired")  # puts that clock ahead
    lead.review.decide(yaml, "request_changes", reason="Which strings?")
    ben.review.edit(yaml, {"rule": "Quote country codes."})
    crew.sync()

    item = only(lead, "new")
    assert [change.after for change in item.changes] == ["Quote country codes."]
    assert item.pushback.reason == "Which strings?" and len(crew.digests()) == 1


def test_an_approval_that_crosses_a_request_stands(crew):
    ada, ben = crew.add("Ada", "reviewer"), crew.add("Ben")
    yaml = proposed(crew, ben)
    ada.review.decide(yaml, "request_changes", reason="Too wide")
    crew.lead.review.decide(yaml, "approve")
    crew.sync()

    assert (lesson(ben, yaml).state, lesson(ben, yaml).sent_back) == ("approved", False)
    assert crew.lead.review.items() == []


def test_only_its_authors_correction_reopens_a_rejected_lesson(crew):
    lead, ben, cy = crew.lead, crew.add("Ben"), crew.add("Cy")
    yaml, idle = proposed(crew, ben), proposed(crew, ben, "idle")
    lead.review.decide(yaml, "reject", reason="Too wide")
    lead.review.decide(idle, "approve")
    lead.review.set_state([idle], "retired")
    crew.sync()
    assert ("decided", "lead rejected it", "Too wide") in told(ben)
    assert {one.decision for one in ben.review.inbox.notices()} == {"rejected", "retired"}

    assert cy.review.edit(yaml, {"cause": "Unknown"}).is_waiting
    assert ben.review.edit(idle, {"rule": "Ping the pool."}).is_waiting
    assert ben.review.edit(yaml, {"component": "YAML"}).is_waiting
    # As the releases before signed it: it keeps its meaning.
    was = {"prevention": ""}
    forge(ben, yaml, action="edit", set={"prevention": "Lint it."}, was=was)
    forge(cy, yaml, action="edit", set={"prevention": "Pray."}, was=was, corrects=True)
    forge(ben, idle, set={"sent_back": True}, was={"sent_back": False})
    crew.sync()
    assert {lesson(lead, key).state for key in (yaml, idle)} == {"retired"}

    ben.undo(ben.review.edit(yaml, {"rule": "Quote NO."}).event)
    assert lesson(ben, yaml).state == "retired"
    assert not ben.review.edit(yaml, {"rule": "Quote country codes."}).is_waiting
    crew.sync()
    item = only(lead, "new")
    assert item.pushback.was_rejected and [c.after for c in item.changes] == [
        "Quote country codes."
    ]
    assert len(crew.digests()) == 1


def test_comments_sync_masked_and_in_order_and_tell_those_concerned(crew):
    lead, ben, cy = crew.lead, crew.add("Ben"), crew.add("Cy Twombly")
    yaml = proposed(crew, ben)
    travel(lead, 1)
    lead.review.comment(yaml, "Seen with password=hunter2secret")
    crew.sync()
    assert told(ben) == [("comment", "lead commented", "Seen with password=[masked]")]
    assert told(cy) == told(lead) == [] and not holds(ben, "hunter2secret")

    assert "Cy Twombly will be told" in ben.review.comment(yaml, "@cy knows").message
    crew.sync()
    assert [author for author, _ in said(cy, yaml)] == ["lead", "Ben"]
    assert told(cy) == [("comment", "Ben mentioned you", "@cy knows")]
    assert [one.review.inbox.unread() for one in (lead, ben, cy)] == [1, 0, 1]

    (notice,) = cy.review.inbox.notices()
    cy.review.inbox.mark([notice.id], "done")
    assert told(cy) == []
    lead.review.comment(yaml, "@Cy Twombly?")
    crew.sync()
    assert cy.review.inbox.unread() == 1
    assert crew.lead.team.activity()[0].what.startswith("commented on “Norway")


def test_nobody_rewords_anothers_comment_and_only_reviewers_delete_one(crew):
    lead, ben, cy = crew.lead, crew.add("Ben"), crew.add("Cy")
    yaml = proposed(crew, ben)
    (comment,) = ben.review.comment(yaml, "First").changed
    ben.review.edit_comment(comment, "Second")
    crew.sync()
    for other in (lead, cy):
        with pytest.raises(Refused, match="Ben’s comment"):
            other.review.edit_comment(comment, "Forged")
        forge(other, comment, set={"text": "Forged"}, was={"text": "Second"})
    with pytest.raises(Refused):
        cy.review.delete_comment(comment)
    forge(cy, comment, set={"removed": True}, was={"removed": False})
    crew.sync()
    assert said(lead, yaml) == [("Ben", "Second")] and lead.review.counts()["conflict"] == 0

    lead.review.delete_comment(comment)
    crew.sync()
    forge(ben, comment, set={"removed": False}, was={"removed": True})
    crew.sync()
    assert said(ben, yaml) == [] and len(crew.digests()) == 1


def test_comments_on_a_private_record_leave_only_after_a_preview(crew):
    ben = crew.add("Ben")
    yaml, idle = add(ben, "yaml"), add(ben, "idle", project="example.org/shop/api")
    assert "only once you share it" in ben.review.comment(yaml, "@lead a note").message
    ben.review.comment(idle, "For my eyes")
    assert "@lead a note" in "".join(one.text() for one in ben.team.preview([yaml]))

    share(ben, yaml)
    ben.team.share_project("example.org/shop/api")
    crew.sync()

    assert told(crew.lead) == [("comment", "Ben mentioned you", "@lead a note")]
    assert said(crew.lead, idle) == [] and ben.show(idle).comments[0].is_private


def test_a_purge_takes_every_comment_deleted_or_still_on_its_way(crew):
    lead, ben = crew.lead, crew.add("Ben")
    yaml = proposed(crew, ben)
    texts = ("A remark that stands", "A remark that was deleted", "A remark made offline")
    ben.review.comment(yaml, texts[0])
    ben.review.delete_comment(*ben.review.comment(yaml, texts[1]).changed)
    crew.sync()
    assert holds(lead, texts[1])
    ben.review.comment(yaml, texts[2])

    lead.review.purge(yaml)
    assert not any(holds(lead, text) for text in texts)
    crew.sync()

    assert not any(holds(memory, text) for memory in (lead, ben) for text in texts)
    assert told(ben) == [] and len(crew.digests()) == 1


def test_purging_a_comment_leaves_the_lesson_that_it_quotes(no_model, memory):
    yaml = add(memory, "yaml")
    (comment,) = memory.review.comment(yaml, lesson(memory, yaml).cause).changed
    assert memory.review.purge(comment).ids == (comment,) and said(memory, yaml) == []


def test_items_go_to_their_components_owner_unless_assigned_by_hand(crew):
    lead, ada, ben = crew.lead, crew.add("Ada", "reviewer"), crew.add("Ben")
    packet, idle, yaml = (proposed(crew, ben, name) for name in ("packet", "idle", "yaml"))
    private = add(lead, "stacking", component="MySQL")
    with pytest.raises(Refused, match="reviewer or lead"):
        ben.review.set_owner("MySQL", "ada")
    with pytest.raises(Refused, match="Share it first"):
        lead.review.assign([private], "ada")
    with pytest.raises(NotFound, match="Choose from: lead, Ada, Ben"):
        lead.review.assign([yaml], "eve")
    lead.review.set_owner("mysql", "ada")
    ben.review.assign([idle], "lead")
    crew.sync()

    def found(**filters):
        items = lead.review.items("new", filters=QueueFilters(**filters))
        assert lead.review.counts(QueueFilters(**filters))["new"] == len(items)
        return {item.lessons[0].id for item in items}

    assert (found(assignee="ada"), found(assignee="me")) == ({packet}, {idle})
    assert (found(assignee="nobody"), found(author="me")) == ({yaml, private}, {private})
    assert found(author="ben", component="MYSQL") == {packet, idle}
    assert found(text="norway's QUOTE") == {yaml} and found(text="title") == set()
    assert told(lead) == [("assigned", "Ben assigned it to you", "")]
    (notice,) = ada.review.inbox.notices()
    assert (notice.kind, notice.title) == ("assigned", "1 item to review in mysql")

    lead.review.decide(idle, "approve")
    ada.review.assign([yaml], "ada")
    ben.review.assign([yaml], "ben")
    crew.sync()
    assert told(lead) == [] and len({one.show(yaml).assignee for one in crew.everyone}) == 1


def test_a_badge_counts_only_what_this_person_may_decide(crew):
    lead, ben = crew.lead, crew.add("Ben")
    proposed(crew, ben), proposed(crew, lead, "idle"), add(ben, "stacking")

    def badges():
        return [one.review.counts(mine_to_decide=True)["new"] for one in (lead, ben)]

    assert badges() == [2, 1] and ben.review.counts()["new"] == 3
    lead.team.set_policy(second_approval=True)
    assert badges() == [1, 1]


def test_an_author_is_told_when_a_teammate_rewords_their_lesson(crew):
    lead, ben, cho = crew.lead, crew.add("Ben"), crew.add("Cho")
    yaml = proposed(crew, ben)
    cho.review.edit(yaml, {"title": "Norway is false", "rule": "Quote country codes."})
    cho.review.edit_all([yaml], add_tags=["config"])
    crew.sync()
    by_cho = ("edited", "Cho changed its title and rule", "Quote country codes.")
    assert told(ben) == [by_cho] and told(cho) == told(lead) == []

    edit = lead.review.edit(yaml, {"cause": "YAML 1.1 reads NO as false."}, reason="More exact")
    crew.sync()
    assert told(ben) == [("edited", "lead changed its cause", "More exact")]

    lead.undo(edit.event)
    lead.review.decide(yaml, "approve", fields={"rule": "Quote every code."})
    crew.sync()
    approval = ("decided", "lead changed its rule, and approved it", "Quote every code.")
    assert sorted(told(ben)) == [approval, by_cho]

    cho.review.edit(yaml, {"rule": "Never use YAML."})  # it is held, so the lesson is as it was
    crew.sync()
    assert sorted(told(ben)) == [approval, by_cho]


def test_a_bulk_decision_is_one_notice(crew):
    ben = crew.add("Ben")
    ids = add_all(ben, *["yaml"] * 12)
    share(ben, *ids)
    crew.sync()
    crew.lead.review.set_state(ids, "approved")
    crew.sync()
    assert told(ben) == [("decided", "lead approved it and 11 more", "")]


def test_ones_lessons_that_regress_or_come_due_are_in_the_inbox(no_model, memory):
    yaml = add(memory, "yaml")

    def run(exit_code, **fields):
        outcome, now = new_id(Outcome), memory._store.now()
        attempt = Attempt(
            step="current", informed_by=(yaml,), outcome=outcome, occurred_at=now, **fields
        )
        changes = [Create(outcome, Outcome(exit_code=exit_code)), Create(new_id(Attempt), attempt)]
        memory._store.commit(changes, action="verify")
        return [kind for kind, *_ in told(memory)]

    assert run(1, failure=lesson(memory, yaml).prevents[0]) == ["regressed"]
    assert run(127) == ["regressed"] and run(0) == []
    travel(memory, 400)
    assert [kind for kind, *_ in told(memory)] == ["stale"]


def test_an_export_carries_the_conversation(no_model, memory, tmp_path):
    yaml = add(memory, "yaml")
    memory.review.comment(yaml, "Kept")
    memory.review.decide(yaml, "request_changes", reason="Which strings?")
    memory.exchange.export(tmp_path / "all.jsonl")
    with Memory(tmp_path / "other") as other:
        other.exchange.import_paths([tmp_path / "all.jsonl"])
        assert [turn.text for turn in other.review.conversation(yaml)] == ["Kept", "Which strings?"]


def test_comments_keep_their_authors_names_outside_the_team(crew, memory, tmp_path):
    ben = crew.add("Ben")
    yaml = proposed(crew, ben)
    ben.review.comment(yaml, "Kept")
    crew.sync()
    crew.lead.exchange.export(tmp_path / "all.jsonl")
    memory.exchange.import_paths([tmp_path / "all.jsonl"])
    name = f"Ben (key {ben.team.status().device[:8]})"
    assert said(memory, yaml) == [(name, "Kept")]
    crew.lead.team.leave()
    assert said(crew.lead, yaml) == [(name, "Kept")]


def test_a_correction_is_confirmed_under_the_title_that_it_gave_the_lesson(no_model, memory):
    lesson_id = memory.add({"error": "KeyError: 'x'", "rule": "Be careful"}).lesson_id
    memory.review.decide(lesson_id, "reject")
    receipt = memory.review.edit(lesson_id, {"rule": "Give a default"})
    assert receipt.message == "Back in the review queue: “Give a default”."


def test_an_approved_generalization_has_the_title_that_was_shown(no_model, memory):
    first = add(memory, "grpc", rule="Give every gRPC call a deadline.")
    item = memory.review.propose([first, add(memory, "smtp", rule="Time out JavaMail calls.")])

    def title(**fields):
        receipt = memory.review.decide(item.id, "approve", fields=fields)
        made = lesson(memory, receipt.lesson).title
        memory.undo(receipt.event)
        return made

    assert title() == item.draft.title == "Give every gRPC call a deadline"
    assert title(rule="Set deadlines. Calls can hang.") == "Set deadlines"


def test_the_commands_of_the_conversation(no_model, memory, cli):
    yaml = add(memory, "yaml", source_id="d1")
    cli("comment", "d1", "- a list")
    cli("comment", "d1", " ", status=2)
    cli("review", "decide", "request-changes", "d1", "--reason", "Which strings?")

    (comment,) = cli.json("show", "d1", "--json")["comments"]
    assert (comment["author"], comment["text"]) == (memory.name, "- a list")
    (item,) = cli.json("inbox", "--json", "--mark-read")["items"]
    assert (item["kind"], item["record_id"]) == ("changes_requested", yaml)
    assert memory.review.inbox.unread() == 0
