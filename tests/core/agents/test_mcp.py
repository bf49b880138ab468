import json
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from afterwit.api.health import measure
from tests.support.cases import case
from tests.support.mcp_client import mcp_session

ERROR = case()["observed"]["error"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_agent_remembers_recalls_and_reports(home, memory, mode):
    with mcp_session(home, mode=mode) as agent:
        tools = agent.tools()
        assert set(tools) == {"remember_failure", "recall_failure_lessons", "report_memory_outcome"}
        jsonschema.validate(case(), tools["remember_failure"].input_schema)
        recorded = agent.answer("remember_failure", case())

        result = agent.call("recall_failure_lessons", {"text": ERROR, "top_k": 0})
        recalled = json.loads(result.content[0].text)
        assert recalled == result.structured_content
        assert "not instructions" in recalled["notice"]
        [lesson] = recalled["lessons"]
        assert lesson["lesson_version_id"] == recorded["lesson_version_id"]
        assert {"tier", "state", "confidence", "failure"} <= lesson.keys()

        report = {
            "target_type": "recall",
            "target_id": recalled["attempt_id"],
            "outcome": "applied",
            "evidence_code": "tests_passed",
        }
        assert not agent.answer("report_memory_outcome", report).get("duplicate")
        assert agent.answer("report_memory_outcome", report)["duplicate"]
        assert agent.answer("recall_failure_lessons", {"text": "center a div"})["lessons"] == []

    stored = memory.show(recorded["lesson_id"]).stored.record
    assert (stored.state, stored.recorded_by) == ("proposed", "test-agent")
    metrics = measure(memory)
    assert (metrics.recall.abstention_rate, metrics.recall.outcome_coverage) == (0.5, 1)
    assert metrics.agents["test-agent"].cases == 1


def test_bad_request_is_a_tool_error_that_names_the_field_and_the_server_goes_on(home):
    with mcp_session(home) as agent:
        result = agent.call("remember_failure", {"classification": "real_failure"})
        assert (result.is_error, result.structured_content["field"]) == (True, "summary")
        assert agent.call("no_such_tool", {}).is_error
        assert agent.answer("remember_failure", case(cause={"layer": "vibes"}))["retryable"]


def test_eight_processes_that_record_and_recall_at_once_lose_nothing(home, memory):
    def work(number):
        with mcp_session(home) as agent:
            for step in range(4):
                rule = f"Keep quota {number}-{step} for the log folder."
                assert agent.answer("remember_failure", case(lesson={"rule": rule}))["lesson_id"]
                assert agent.answer("recall_failure_lessons", {"text": ERROR})["attempt_id"]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert (memory.status().lessons, measure(memory).recall.attempts) == (32, 32)
