import json

import pytest

from afterwit.api.search import LibraryView
from afterwit.cli.commands import run
from afterwit.model.changes import Update
from afterwit.store.evidence import this_machine
from tests.support.checks import add_lesson, add_run, check

pytestmark = pytest.mark.usefixtures("no_model")

LESSONS = {
    "Alpha": {"component": "Billing", "tags": ["db", "deploy"], "owner": "Dana"},
    "beta": {"component": "billing", "tags": ["db"], "project": "example.com/a/b"},
    "Gamma": {"component": "search", "owner": "Eli"},
}


@pytest.fixture
def ids(memory):
    found = {}
    for title, fields in LESSONS.items():
        request = {"title": title, "error": "Timed out", "rule": f"Check the {title} migrations."}
        found[title] = memory.add(request).lesson_id
        memory.review.edit(found[title], fields)
    found["Open"] = memory.add({"title": "Open"}).failure_id
    return found


def listing(memory, text="", order="title", reverse=False, **chosen):
    chosen = {"kind": ("lesson",)} | chosen
    return memory.library.listing(
        LibraryView(text=text, chosen=chosen, order=order, reverse=reverse)
    )


def titles(*arguments, **options):
    return [row.title for row in listing(*arguments, **options).rows]


def test_a_lesson_is_listed_as_verified_exactly_when_its_page_says_so(memory, store):
    names = ("proved", "contradicted", "rewritten", "narrowed")
    ids = {name: add_lesson(store, check(), title=name) for name in names}
    for name, key in ids.items():
        verdict = "contradicted" if name == "contradicted" else "verified"
        add_run(store, key, verdict, this_machine(), python="3.12")
    assert titles(memory, tier=("verified",)) == ["narrowed", "proved", "rewritten"]

    store.commit([Update(store.get(ids["rewritten"]), {"check": check(fix="true")})], action="edit")
    memory.review.edit(ids["narrowed"], {"versions": {"python": "<3.12"}})
    assert titles(memory, tier=("verified",)) == ["proved"]
    assert all(row.tier == memory.show(row.id).assessment.tier for row in listing(memory).rows)


def test_values_of_one_facet_widen_but_tags_and_other_facets_narrow(memory, ids):
    assert titles(memory, owner=("dana", "Eli")) == ["Alpha", "Gamma"]
    assert titles(memory, owner=("",)) == ["beta"]
    assert titles(memory, tag=("db", "DEPLOY")) == ["Alpha"]
    assert titles(memory, component=("BILLING",), owner=("Dana", "Eli")) == ["Alpha"]
    assert titles(memory, project=("git@example.com:a/b.git",)) == ["beta"]
    assert titles(memory, kind=(), state=("unsolved",)) == ["Open"]


def test_a_facet_counts_what_the_other_facets_admit(memory, ids):
    counts = listing(memory, owner=("Dana",)).counts

    assert counts["owner"] == {"": 1, "Dana": 1, "Eli": 1}
    assert counts["tag"] == {"db": 1, "deploy": 1}
    assert sorted(listing(memory).counts["component"].values()) == [1, 2]


def test_blanks_sort_last_in_either_direction(memory, ids):
    assert titles(memory, order="owner") == ["Alpha", "Gamma", "beta"]
    assert titles(memory, order="owner", reverse=True) == ["Gamma", "Alpha", "beta"]
    assert titles(memory, order="when") == ["Gamma", "beta", "Alpha"]


@pytest.mark.parametrize(
    ("text", "found"),
    [("amm", ["Gamma"]), ("migration beta", ["beta"]), ('" OR *', []), ("beta gamma", [])],
)
def test_words_are_found_in_the_text_or_as_part_of_a_title(memory, ids, text, found):
    assert titles(memory, text) == found


def test_rows_follow_changes_to_their_neighbours(memory, ids):
    assert titles(memory, helped=("never",)) == ["Alpha", "beta", "Gamma"]
    helped = {"target_type": "lesson", "outcome": "confirmed", "evidence_code": "read"}

    memory.review.report_outcome(helped | {"target_id": ids["beta"]})
    memory.review.set_state([ids["Gamma"]], "retired")
    memory.review.link(ids["Alpha"], ids["Open"])

    assert titles(memory, helped=("week",)) == ["beta"]
    assert titles(memory) == ["Alpha", "beta"]
    assert titles(memory, kind=(), state=("unsolved",)) == ["Gamma"]


def test_lessons_and_failures_are_filed_in_one_step_that_can_be_undone(memory, ids):
    receipt = memory.review.edit_all([ids["Alpha"], ids["Open"]], add_tags=["DB"])
    assert titles(memory, kind=(), tag=("db",)) == ["Alpha", "beta", "Open"]
    assert memory.show(ids["Alpha"]).stored.record.tags == ("db", "deploy")

    memory.undo(receipt.event)

    assert titles(memory, kind=(), tag=("db",)) == ["Alpha", "beta"]


@pytest.mark.parametrize(
    "filters",
    [
        ["--state", "retired"],
        ["--kind", "failure", "--state", "retired"],
        ["--tier", "reported", "--component", "billing"],
        ["--tag", "db", "--tag", "deploy"],
        ["--project", "example.com/a/b"],
    ],
)
def test_list_takes_the_filters_of_search(memory, ids, capfd, filters):
    memory.review.set_state([ids["Gamma"]], "retired")

    def found(key, *arguments):
        assert run([*arguments, *filters, "--json"]) == 0
        return {each["id"] for each in json.loads(capfd.readouterr().out)[key]}

    assert found("records", "list", "timed") == found("results", "search", "timed out") != set()
