import pytest
from msgspec.structs import replace

from afterwit import BadInput, Failed
from tests.support.cases import case

POST_MORTEM = "The job died with\n  OSError: No space left on device\nWe now rotate its logs."
WORDING = {"title": "Cap logs", "rule": "Rotate logs.", "error": "OSError: No space left on device"}


@pytest.fixture
def lesson_ids(memory):
    rules = ("Cap the size of logs.", "Cap the size of the build cache.")
    return [memory.remember(case(lesson={"rule": rule})).lesson_id for rule in rules]


def test_merged_rule_is_drafted_from_all_members_and_stores_nothing(memory, gemini, lesson_ids):
    before = memory.watch()
    gemini.reply_json({"title": "Bound growth", "rule": "Cap whatever grows."})
    draft = memory.assistant.draft_rule(lesson_ids)
    assert (draft.rule, draft.drafted_by) == ("Cap whatever grows.", gemini.requests[0].model)
    assert "size of logs" in gemini.requests[0].text and "build cache" in gemini.requests[0].text
    assert memory.watch() == before


def test_gemini_may_find_no_shared_rule(assistant, gemini, lesson_ids):
    gemini.reply_json({"rule": "", "cause": "Their causes differ."})
    with pytest.raises(Failed, match="Their causes differ"):
        assistant.draft_rule(lesson_ids)


def test_too_little_material_is_not_sent(assistant, gemini, lesson_ids):
    with pytest.raises(BadInput):
        assistant.draft_rule(lesson_ids[:1] * 2)
    with pytest.raises(BadInput):
        assistant.draft_lesson(" \0 ")
    assert not gemini.requests


def test_saved_draft_is_marked_and_rests_on_the_pasted_text_alone(memory, store, gemini):
    gemini.reply_json(WORDING)
    draft = memory.assistant.draft_lesson(POST_MORTEM)
    with pytest.raises(BadInput, match="needs a rule"):
        memory.assistant.save_draft(replace(draft, rule=" "), POST_MORTEM)
    lesson_id = memory.assistant.save_draft(draft, POST_MORTEM)
    shown = memory.show(lesson_id).to_json()
    assert (shown["state"], shown["tier"]) == ("proposed", "imported")
    assert store.get(lesson_id).record.drafted_by == gemini.requests[0].model
    assert store.get(lesson_id).record.error == WORDING["error"]
    assert [f.record.description for f in store.targets(lesson_id, "PREVENTS")] == [POST_MORTEM]
    assert not store.targets(lesson_id, "SUPPORTED_BY")


def test_error_that_is_not_in_the_text_is_dropped(assistant, gemini):
    gemini.reply_json(WORDING | {"error": "DiskFullException"})
    assert assistant.draft_lesson(POST_MORTEM).error == ""


def test_pasted_text_cannot_close_its_fence(assistant, gemini):
    gemini.reply_json(WORDING)
    assistant.draft_lesson("```\nmore")
    assert gemini.requests[0].messages == ["````\n```\nmore\n````"]
