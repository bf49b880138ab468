import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from afterwit import BadInput
from afterwit.model.nodes import Failure, Lesson
from tests.support.lessons_to_find import LESSONS, PORT_ERROR, TRACE, add, change, in_build_log

TEST_MODELS = Path(sys.prefix, "test-models")
UNIQUENESS = "Enforce uniqueness on customer_email without interrupting a busy production table"


def test_starter_set_answers_a_task_and_not_an_unrelated_one(memory):
    memory.exchange.load_starter()
    assert "UNIQUE INDEX" in memory.recall({"text": UNIQUENESS}).lessons[0].title
    assert memory.recall({"text": "center a div"}).lessons == ()


def test_new_lesson_is_found_by_meaning_without_a_build(ids, memory):
    answer = memory.recall({"text": "what I typed vanishes if I hold my mobile sideways"})
    assert [lesson.source_id for lesson in answer.lessons] == ["rotation"]
    assert (answer.semantic_status, answer.mode) == ("ready", "hybrid")
    assert "close in meaning" in answer.lessons[0].retrieval_reasons[-1]


@pytest.mark.parametrize(
    "text",
    [
        "PostgreSQL",
        "postgres",
        "ERROR 1045 (28000): Access denied for user 'app'",
        "Error: connect ECONNREFUSED 127.0.0.1:3000",
        "Write release notes",
        "the and of",
        TRACE,
    ],
)
def test_recall_is_silent_when_no_lesson_fits(ids, memory, text):
    answer = memory.recall({"text": text})
    assert (answer.lessons, bool(answer.abstention_reason)) == ((), True)


def test_error_deep_in_a_log_is_recalled(ids, recalled):
    assert recalled(in_build_log(PORT_ERROR)) == ["port"]


def test_without_a_model_errors_are_recalled_and_the_answer_says_so(no_model, ids, memory):
    answer = memory.recall({"text": PORT_ERROR})
    assert [lesson.source_id for lesson in answer.lessons] == ["port"]
    assert (answer.semantic_status, answer.mode) == ("vector_fallback_nonsemantic", "lexical")


def test_one_message_with_several_causes_gives_them_all_up_to_top_k(store, memory):
    causes = ("Two workers bind it.", "A debugger holds it.", "A proxy owns it.", "Tests overlap.")
    add(store, **{f"p{n}": replace(LESSONS["port"], cause=c) for n, c in enumerate(causes)})
    assert len(memory.recall({"text": PORT_ERROR}).lessons) == 3
    answer = memory.recall({"text": PORT_ERROR, "top_k": 1})
    assert (len(answer.lessons), answer.trimmed_by_adaptive_limit) == (1, 3)


def test_min_relevance_replaces_the_threshold(ids, recalled):
    assert recalled("connections to the database") == []
    assert recalled("connections to the database", min_relevance=0.001) != []
    assert recalled("emoji in comments", min_relevance=1) == []


def test_component_alone_is_no_exact_match(ids, recalled):
    assert recalled("tune the buffer pool", component="MySQL", mode="exact") == []
    assert recalled(PORT_ERROR, mode="exact") == ["port"]


@pytest.mark.parametrize("state", ["stale", "superseded", "retired"])
def test_lesson_out_of_use_is_not_recalled(ids, store, recalled, state):
    change(store, ids["port"], state=state)
    assert recalled(PORT_ERROR) == []


def test_lesson_holds_only_in_its_project_and_versions(ids, store, recalled):
    change(store, ids["port"], project="example.org/shop/web", versions={"node": "<20"})
    assert recalled(PORT_ERROR, project="git@example.org:shop/web.git") == ["port"]
    assert recalled(PORT_ERROR, project="example.org/shop/api") == []
    assert recalled(PORT_ERROR, environment={"node": "18.2"}) == ["port"]
    assert recalled(PORT_ERROR, environment={"node": "22.1"}) == []


def test_exclusion_stops_queries_like_it_and_no_others(ids, store, recalled):
    change(store, ids["port"], exclusions=[PORT_ERROR])
    assert recalled(PORT_ERROR.replace("8080", "9090")) == []
    assert recalled("a leftover dev server still holds its port") == ["port"]


def test_error_of_a_later_recurrence_finds_the_lesson(ids, store, memory):
    error = "OSError: the listening socket could not be bound by the worker"
    failure = Failure(error=error, occurrences=4, prevented_by=(ids["port"],))
    add(store, again=failure)
    (lesson,) = memory.recall({"text": error}).lessons
    assert (lesson.source_id, lesson.failure.occurrences) == ("port", 4)
    assert {"same error", "happened 4 times"} <= set(lesson.retrieval_reasons)


def test_the_failure_behind_a_lesson_keeps_the_last_line_of_a_long_trace(ids, store, memory):
    frames = '  File "app/server.py", line 12, in start\n    listen(port)\n' * 20
    error = f"Traceback (most recent call last):\n{frames}OSError: the socket is bound already"
    add(store, first=Failure(error=error, prevented_by=(ids["port"],)))

    (lesson,) = memory.recall({"text": PORT_ERROR}).lessons

    assert lesson.failure.error == "OSError: the socket is bound already"


def test_children_collapse_only_into_an_approved_parent(store, memory, recalled):
    parent = add(store, parent=Lesson(title="Release what you hold", rule="Free it on exit."))
    other = replace(LESSONS["port"], cause="Two workers bind it.", rule="Share one listener.")
    children = add(store, one=LESSONS["port"], two=other)
    for child in children.values():
        change(store, child, parent=parent["parent"])
    assert sorted(recalled(PORT_ERROR)) == ["one", "two"]
    change(store, parent["parent"], state="approved")
    answer = memory.recall({"text": PORT_ERROR})
    assert [lesson.source_id for lesson in answer.lessons] == ["parent"]
    assert answer.lessons[0].matched_child.rule in (LESSONS["port"].rule, other.rule)
    assert answer.collapsed_by_cluster == 1


def test_cycle_of_parents_gives_one_lesson(store, recalled):
    pair = add(store, one=LESSONS["port"], two=replace(LESSONS["port"], component="Deno"))
    change(store, pair["one"], parent=pair["two"], state="approved")
    change(store, pair["two"], parent=pair["one"], state="approved")
    assert len(recalled(PORT_ERROR)) == 1


def test_attempt_is_journalled_with_or_without_its_text(ids, store, memory):
    kept = store.journal.get(memory.recall({"text": PORT_ERROR}, agent="bot").attempt_id)
    assert (kept.text, kept.agent, kept.found) == (PORT_ERROR, "bot", (ids["port"],))
    assert store.journal.get(memory.recall({"text": "x"}, keep_text=False).attempt_id).text == ""


@pytest.mark.parametrize(
    ("field", "value"),
    [("text", " \0"), ("text", 3), ("top_k", 4), ("min_relevance", 1.5), ("mode", "fuzzy")],
)
def test_bad_request_names_its_field(memory, field, value):
    with pytest.raises(BadInput) as raised:
        memory.recall({"text": "x", field: value})
    assert raised.value.field == field


def test_chinese_lesson_is_found_by_bigrams_without_a_model(no_model, ids, store, recalled):
    add(store, pool=Lesson(title="数据库连接池耗尽", rule="用完连接之后必须归还连接池"))
    assert recalled("线上数据库连接池耗尽了") == ["pool"]
    assert recalled("今天中午吃什么") == []


@pytest.mark.skipif(not TEST_MODELS.exists(), reason="`bootstrap.py test` fetches the model")
@pytest.mark.parametrize(
    "text",
    [
        "beim Drehen des Telefons geht der Inhalt des Formulars verloren",
        "el formulario se borra cuando giro el teléfono",
        "旋转手机后表单内容丢失",
    ],
)
def test_query_in_another_language_finds_an_english_lesson(ids, recalled, monkeypatch, text):
    monkeypatch.setenv("AFTERWIT_MODELS", str(TEST_MODELS))
    assert recalled(text) == ["rotation"]


def test_one_sentence_of_a_longer_request_is_enough(ids, recalled):
    around = "Rename the billing page. {} Then write release notes and update the pricing table."
    assert recalled(around.format("The form loses its state when the phone rotates.")) == [
        "rotation"
    ]
    assert recalled(around.format("Make the logo larger on the phone.")) == []


def test_error_with_no_telling_word_is_recalled_from_the_end_of_a_log(store, recalled):
    error = "MISCONF snapshots are configured, and writes are off until one is saved"
    add(store, snapshot=Lesson(title="A failed snapshot stops writes", error=error))
    assert recalled(in_build_log(error)) == ["snapshot"]
