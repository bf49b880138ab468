import numpy as np
import pytest

from afterwit import BadInput, Memory, Refused
from afterwit.model.changes import Create
from afterwit.model.nodes import Failure, Lesson
from afterwit.model.records import new_id
from afterwit.review.proposals import catalogue
from afterwit.review.proposals.alignment import Alignment
from afterwit.review.proposals.drafting import draft_parent
from tests.support.curating import LESSONS, add, add_all, ids_of, lesson, only, recalled, travel
from tests.support.mcp_client import mcp_session
from tests.support.sample_files import bring_in, write_lessons

RULE = {
    "title": "Every remote call needs a deadline",
    "rule": "Give every network call a deadline.",
}


@pytest.fixture
def pair(memory):
    return add_all(memory, "http", "grpc")


def test_a_shared_rule_is_proposed_and_look_alikes_stay_apart(memory):
    ids = dict(zip(LESSONS, add_all(memory, *LESSONS), strict=True))

    item = only(memory, "generalization")

    assert ids_of(item) == {ids["http"], ids["grpc"], ids["smtp"]}
    assert "“forever”" in item.why and "gRPC" in item.why
    assert item.draft.rule in [member.record.rule for member in item.lessons]
    assert {"timeout", "timeouts", "forever"} <= set(item.shared_words(item.lessons))
    assert memory.review.items("duplicate") == []


def test_unrelated_lessons_are_not_proposed(memory):
    add_all(memory, "stacking", "yaml", "packet")
    assert memory.review.items("generalization") == []


def imported_page(memory, tmp_path, name, entries):
    page = tmp_path / name
    page.write_text("# FAQ\n" + "".join(f"\n## {asked}\n\n{told}\n" for asked, told in entries))
    memory.exchange.import_paths([page])


PARAMETERS = [
    ("Can I use one parameter twice in a query?", "Yes. Repeat the parameter's name in braces."),
    ("Can I use two parameters in a query?", "Yes. Give each parameter its own name in braces."),
]
ROOTLESS = [
    (
        "A rootless build fails on an NFS share",
        "NFS does not know user namespaces. Move the image storage to a local file system.",
    ),
    (
        "A rootless build fails on a Lustre share",
        "Lustre cannot map a namespace's owners. Keep the image storage on a local disk.",
    ),
]


def test_a_pages_plain_questions_are_not_proposed_but_its_failures_are(memory, tmp_path):
    imported_page(memory, tmp_path, "faq.md", [*PARAMETERS, *ROOTLESS])

    titles = {one.record.title for one in only(memory, "generalization").lessons}

    assert titles == {title for title, _ in ROOTLESS}
    assert memory.review.items("duplicate") == []


def test_two_write_ups_of_one_failure_are_duplicates(memory, tmp_path):
    retold = (
        "Rootless builds fail when storage is on NFS",
        "Point the graph root at a local disk, since an NFS server rejects remapped user ids.",
    )
    imported_page(memory, tmp_path, "faq.md", [PARAMETERS[0], ROOTLESS[0]])
    imported_page(memory, tmp_path, "troubleshooting.md", [retold, ("Is it free?", "Yes, it is.")])

    titles = {one.record.title for one in only(memory, "duplicate").lessons}

    assert titles == {ROOTLESS[0][0], retold[0]}
    assert memory.review.items("generalization") == []


def test_a_short_lesson_in_other_words_is_a_duplicate(memory, tmp_path):
    first = {
        "title": "A new provider major version arrives on init",
        "error": 'Error: Unsupported argument: An argument named "acl" is not expected here.',
        "cause": "The providers had no version constraint and the lock file was ignored.",
        "rule": "Constrain provider versions and commit .terraform.lock.hcl.",
    }
    second = {
        "title": "terraform init pulled a breaking provider release",
        "cause": "Providers were not pinned and no lock file was checked in.",
        "rule": "Pin provider versions and check in the lock file.",
    }
    both = (each | {"component": "Terraform"} for each in (first, second))
    add_all(memory, "stacking", "yaml", "packet")
    bring_in(memory, write_lessons(tmp_path / "lessons.jsonl", *both))

    assert len(only(memory, "duplicate").lessons) == 2
    assert memory.review.items("generalization") == []


def test_two_faults_in_one_part_are_proposed_only_if_their_causes_agree(memory, tmp_path):
    def told(name, symptom, cause):
        title = f"The nightly invoice export {symptom}"
        rule = f"Check the nightly invoice export against the ledger whenever it {symptom}."
        return {"id": name, "title": title, "rule": rule, "cause": cause}

    paging = "Pages were fetched by offset while new rows kept arriving, so the offsets shifted."
    lessons = [
        told("repeats", "repeats invoices", paging),
        told("rounds", "loses cents on invoices", "Amounts went through binary floating point."),
        {
            "id": "mails",
            "title": "The reminder mailer leaves customers out",
            "rule": "Walk the customers by their last seen key.",
            "cause": "It fetched pages by offset while rows were deleted, so the offsets shifted.",
        },
    ]
    bring_in(memory, write_lessons(tmp_path / "lessons.jsonl", *lessons))

    proposed = only(memory, "generalization").lessons

    assert {one.record.source_id for one in proposed} == {"repeats", "mails"}


def test_lessons_that_state_no_cause_are_asked_about_last(memory, tmp_path):
    imported_page(memory, tmp_path, "faq.md", ROOTLESS)
    add_all(memory, "http", "grpc", "stacking", "yaml")

    first, last = memory.review.items("generalization")

    assert all(one.record.cause for one in first.lessons)
    assert "not all of them state a cause" in last.why


def test_proposals_need_no_model(no_model, memory):
    http, grpc, *_ = add_all(memory, "http", "grpc", "stacking", "packet", "idle")

    assert ids_of(only(memory, "generalization")) == {http, grpc}
    assert memory.review.propose_clusters().semantic is False


def test_nothing_collapses_before_approval(memory, pair):
    item = only(memory, "generalization")
    before = memory.status().state_digest

    preview = memory.review.preview(item.id, fields=RULE)

    asked = next(query for query in preview.queries if query.text == LESSONS["http"].error)
    assert asked.before[0] == LESSONS["http"].title
    assert asked.after[0].startswith(RULE["title"]) and LESSONS["http"].title in asked.after[0]
    assert memory.status().state_digest == before
    assert recalled(memory, LESSONS["http"].error)[0] == pair[0]


def test_the_preview_names_the_failures_that_only_the_parent_would_match(memory, pair):
    text = "The LDAP bind blocks the login page while the directory is unreachable"
    memory._store.commit([Create(new_id(Failure), Failure(title=text))], action="import")
    item = only(memory, "generalization")
    wider = {"rule": "Bound each LDAP bind, or an unreachable directory blocks the login page."}

    plain, widened = (memory.review.preview(item.id, fields=one) for one in (RULE, wider))

    assert not any(query.is_new for query in plain.queries) and widened.tried == 1
    assert [query.text for query in widened.queries if query.is_new] == [text]
    assert recalled(memory, text) == []
    parent = memory.review.decide(item.id, "approve", fields=wider).lesson
    assert recalled(memory, text) == [parent]


def test_the_draft_is_the_most_general_member_without_what_names_its_tool(no_model, memory):
    http = add(memory, "http", rule="Pass `timeout:` to Faraday.new().")
    grpc = add(memory, "grpc", prevention="Add a gRPC interceptor.")

    item = memory.review.propose([http, grpc])

    assert (item.draft.rule, item.draft.cause) == (LESSONS["grpc"].rule, LESSONS["grpc"].cause)
    assert (item.draft.prevention, item.draft.component) == ("", "")
    assert "lesson 2" in item.draft_source(item.lessons)


@pytest.mark.parametrize(
    ("rule", "title"),
    [
        ("Write `a ? B : c` in full. It reads better.", "Write `a ? B : c` in full"),
        ("Use a large load, e.g. A heater. Lamps mislead.", "Use a large load, e.g. A heater"),
        ("- Use a large load.\n- Try again.", "Its own title"),
        ("Run this:\n\n```sh\nmake clean\n```", "Its own title"),
    ],
)
def test_a_drafts_title_is_never_a_fragment(rule, title):
    assert draft_parent([Lesson(title="Its own title", rule=rule)] * 2).title == title


def test_an_agents_merged_rule_waits_for_a_reviewer(no_model, memory, pair):
    before = only(memory, "generalization")
    with mcp_session(memory.home) as session:
        first = session.answer("draft_merged_rule", {})
        assert session.call("draft_merged_rule", {"id": first["id"], "rule": "TODO"}).is_error
        last = session.answer("draft_merged_rule", {"id": first["id"], "rule": RULE["rule"]})

    item = only(memory, "generalization")
    assert len(first["lessons"]) == 2 and "No more" in last["message"]
    assert item.draft.rule == RULE["rule"] and lesson(memory, pair[0]).parent == ""
    assert item.draft_for(item.lessons[:1]).rule != RULE["rule"]
    with pytest.raises(Refused, match="changed"):
        memory.review.decide(before.id, "approve")
    parent = lesson(memory, memory.review.decide(item.id, "approve").lesson)
    assert parent.rule == RULE["rule"] and "drafted by test-agent" in parent.source


def test_a_merged_rule_goes_when_a_member_is_edited_or_purged(no_model, memory, gemini, cli, pair):
    gemini.reply_json(RULE)
    told = cli("review", "draft", only(memory, "generalization").id).stdout
    assert only(memory, "generalization").draft.rule == RULE["rule"]
    assert only(memory, "generalization").id in told

    memory.review.edit(pair[0], {"prevention": "Build connections with a default timeout."})

    assert only(memory, "generalization").rule_draft is None
    assert "draft" in {stored.kind for stored in memory.review.plan_purge(pair[0]).records}


def test_a_query_for_a_child_returns_the_parent_once_with_its_specifics(memory, pair):
    parent = memory.review.decide(only(memory, "generalization").id, "approve", fields=RULE).lesson

    (found,) = memory.recall({"text": LESSONS["grpc"].error}).lessons

    assert (found.lesson_id, found.rule, found.state) == (parent, RULE["rule"], "approved")
    assert found.matched_child.rule == LESSONS["grpc"].rule
    assert [lesson(memory, child).parent for child in pair] == [parent, parent]
    assert memory.review.items("generalization") == []


def test_members_can_be_dropped_and_added(memory):
    http, grpc, smtp, idle = add_all(memory, "http", "grpc", "smtp", "idle")

    item = only(memory, "generalization")
    parent = memory.review.decide(item.id, "approve", members=[http, grpc, idle]).lesson

    assert [lesson(memory, key).parent for key in (http, grpc, smtp, idle)] == [
        parent,
        parent,
        "",
        parent,
    ]
    assert LESSONS["smtp"].rule not in lesson(memory, parent).rule
    assert memory.review.items("generalization") == []


def test_one_member_is_no_generalization(memory, pair):
    with pytest.raises(BadInput, match="two lessons"):
        memory.review.decide(only(memory, "generalization").id, "approve", members=pair[:1])


def test_rejected_group_is_not_proposed_again_until_it_gains_a_member(memory, pair):
    memory.review.decide(only(memory, "generalization").id, "reject")
    memory.review.edit(pair[0], {"prevention": "Build connections with a default timeout."})
    add(memory, "yaml")
    assert memory.review.propose_clusters().clusters == ()

    third = add(memory, "smtp")

    assert ids_of(only(memory, "generalization")) == {*pair, third}


def test_a_later_lesson_is_proposed_for_the_existing_parent(memory, pair):
    parent = memory.review.decide(only(memory, "generalization").id, "approve", fields=RULE).lesson
    third = add(memory, "smtp")

    item = only(memory, "generalization")
    memory.review.decide(item.id, "approve")

    assert ids_of(item) == {parent, third}
    assert lesson(memory, third).parent == parent
    assert lesson(memory, parent).rule == RULE["rule"]


def test_undoing_an_approval_frees_the_children_and_reopens_the_proposal(memory, pair):
    item = only(memory, "generalization")
    memory.review.decide(item.id, "approve", fields=RULE)

    memory.review.undo(item.id)
    memory.build_index(rebuild=True)

    assert recalled(memory, LESSONS["http"].error)[0] == pair[0]
    assert only(memory, "generalization").id == item.id
    again = memory.review.decide(item.id, "approve", fields={"rule": "Time out."}).lesson
    assert lesson(memory, again).rule == "Time out."


def test_a_deferred_proposal_is_not_counted_for_a_week(memory, pair):
    memory.review.decide(only(memory, "generalization").id, "defer")
    assert only(memory, "generalization").is_deferred
    assert memory.review.counts()["generalization"] == 0

    travel(memory, 8)

    assert memory.review.counts()["generalization"] == 1


def test_picked_lessons_can_be_proposed(memory):
    picked = add_all(memory, "stacking", "yaml")

    item = memory.review.propose(picked, note="Defaults surprise")

    assert only(memory, "generalization").id == item.id
    parent = memory.review.decide(item.id, "approve", drafted_by="gemini-x").lesson
    assert "drafted by gemini-x" in lesson(memory, parent).source
    with pytest.raises(Refused, match="has a parent"):
        memory.review.propose(picked)


@pytest.mark.parametrize("content", [b"", b"\xff{", b'{"format": 99}'])
def test_damaged_or_newer_caches_are_made_again(memory, pair, content):
    item = only(memory, "generalization")
    for name in ("links.json", "words.msgpack", "names.msgpack"):
        (memory.home / "cache" / "proposals" / name).write_bytes(content)

    with Memory(memory.home) as other:
        assert only(other, "generalization").id == item.id


def test_a_large_store_compares_only_what_is_new(memory, monkeypatch):
    monkeypatch.setattr(catalogue, "_COMPARE_ALL_UP_TO", 2)
    monkeypatch.setattr(catalogue, "_BACKGROUND", 0)
    http, *_ = add_all(memory, "http", "stacking", "yaml")
    assert memory.review.items("generalization") == []

    grpc = add(memory, "grpc")

    assert ids_of(only(memory, "generalization")) == {http, grpc}


def test_reading_a_queue_does_not_wait_for_a_flood_to_be_embedded(memory, monkeypatch):
    monkeypatch.setattr(catalogue, "_MOST_TO_EMBED", 1)
    add_all(memory, "http", "grpc")
    assert memory.review.counts()["generalization"] == 0
    assert memory.review.is_catching_up

    memory.build_index()

    assert memory.review.counts()["generalization"] == 1


def test_the_parents_title_follows_a_rewritten_rule(no_model, memory, pair):
    item = only(memory, "generalization")
    assert item.title == item.draft.title

    receipt = memory.review.decide(item.id, "approve", fields={"rule": "Bound each wait. Always."})

    assert lesson(memory, receipt.lesson).title == "Bound each wait"
    assert receipt.message == "Generalized: “Bound each wait”."


def test_the_loosest_member_does_not_lead_the_draft(no_model, memory):
    core = [add(memory, name, rule=f"Pass timeout={name}() on each call.") for name in LESSONS][:2]
    item = memory.review.propose([*core, add(memory, "stacking")])

    assert item.draft.title.startswith("Pass timeout=")


def test_scores_do_not_depend_on_the_order_of_the_lessons():
    def embed(words):
        return {k: np.random.default_rng(list(w.encode())).normal(size=8) for k, w in words.items()}

    lessons, pair = list(LESSONS.values()), np.array([[0], [1]])
    forward = Alignment(lessons, embed).scores(*pair)

    assert Alignment(lessons[::-1], embed).scores(*(len(lessons) - 1 - pair)) == pytest.approx(
        forward
    )
