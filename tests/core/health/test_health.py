import pytest

from afterwit.api.health import diagnose, measure
from tests.support.cases import case


def finding(memory, name):
    [found] = diagnose(memory, only=[name])
    return found


def test_doctor_covers_every_part_of_a_healthy_store(cli, memory):
    memory.remember(case())
    memory.build_index()
    report = cli.json("doctor", "--json")
    status = {check["name"]: check["status"] for check in report["checks"]}
    assert report["ok"]
    assert {"opengl", "agents"} < status.keys()
    for name in ("store", "signatures", "indexes", "model", "sandbox", "server"):
        assert status[name] == "ok"
    assert all(check["fix"] for check in report["checks"] if check["status"] != "ok")


def test_doctor_finds_an_event_that_was_changed_on_disk(memory, store):
    memory.remember(case())
    store.database.query("UPDATE parts SET body = replace(body, 'Rotate', 'Ignore')")
    found = finding(memory, "signatures")
    assert (found.status, "backup restore" in found.fix) == ("fault", True)


def test_fix_that_doctor_names_mends_the_word_index(memory, store, cli):
    memory.remember(case())
    store.database.query("DELETE FROM search_rows")
    assert "afterwit index build" in finding(memory, "indexes").fix
    cli("index", "build")
    assert finding(memory, "indexes").status == "ok"


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM vectors",
        "DELETE FROM lesson_bits",
        "UPDATE vectors SET views = zeroblob(length(views))",
        "UPDATE vectors SET digest = x'00'",
    ],
)
def test_doctor_finds_damage_to_the_vectors(memory, sql):
    memory.remember(case())
    memory.build_index()
    assert finding(memory, "indexes").status == "ok"
    memory._search._main.using(lambda index: index.database.query(sql))
    assert finding(memory, "indexes").status == "fault"


def test_damaged_journal_costs_no_answer_and_doctor_names_it(memory):
    memory.remember(case())
    memory.close()
    (memory.home / "journal.sqlite3").write_bytes(b"junk" * 2000)
    assert memory.recall({"text": case()["observed"]["error"]}).lessons
    assert finding(memory, "journal").status == "fault"


def test_metrics_of_an_unused_store_have_no_rates(cli):
    metrics = cli.json("metrics", "--json")
    assert (metrics["recall"]["attempts"], metrics["recall"]["abstention_rate"]) == (0, None)
    assert "Recalls" in cli("metrics").stdout


def test_metrics_count_cases_lessons_and_agents(memory):
    memory.remember(case(), agent="codex")
    memory.remember(case(classification="preference_update"), agent="codex")
    memory.recall({"text": case()["observed"]["error"]}, agent="claude")
    metrics = measure(memory)
    assert metrics.recording.not_qualified_rate == 0.5
    assert metrics.recording.by_reason == {"not_preexisting_requirement": 1}
    assert (metrics.lessons["proposed"], metrics.review_backlog["new"]) == (1, 1)
    assert (metrics.agents["codex"].cases, metrics.agents["claude"].recalls_with_lessons) == (2, 1)
    assert metrics.recall.output_characters.p50 > metrics.recall.input_characters.p50 > 0
