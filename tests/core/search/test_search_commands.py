import json

import pytest

from tests.support.lessons_to_find import LESSONS, PORT_ERROR, in_build_log

pytestmark = pytest.mark.usefixtures("no_model", "ids")


def test_piped_log_shows_its_error_and_the_rule(cli):
    done = cli("search", "-", input=in_build_log(PORT_ERROR))
    assert f"Looking for: {PORT_ERROR}" in done.stderr
    assert LESSONS["port"].rule in done.stdout.splitlines()[1]


def test_search_answers_in_json(cli):
    (hit,) = cli.json("search", "utf8mb4", "--limit", 1, "--json")["results"]
    assert hit.keys() >= {"id", "source_id", "kind", "title", "relevance_score"}
    assert (hit["source_id"], hit["kind"]) == ("emoji", "lesson")


@pytest.mark.parametrize(("command", "key"), [("search", "results"), ("recall", "lessons")])
def test_answers_stay_in_step_with_lines_around_a_bad_one(cli, command, key):
    good = json.dumps({"text": PORT_ERROR})
    done = cli(command, "--jsonl", input=f'{good}\n{{"text": ""}}\n{good}\n', status=2)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [[hit["source_id"] for hit in a[key][:1]] for a in answers] == [["port"], [], ["port"]]
    assert "empty" in answers[1]["error"]


def test_empty_query_is_bad_input(cli):
    assert "empty" in cli("search", "", status=2).stderr


def test_index_build_works_without_a_model(cli):
    status = cli.json("index", "build", "--json")
    assert (status["model"], status["records"]) == ("", 6)
