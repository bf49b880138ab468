import re
from pathlib import Path

import pytest

from afterwit.exchange.starter import starter_guards, starter_stories
from afterwit.patterns.matching import Matcher, match_file
from afterwit.patterns.proof import prove_as_stored
from afterwit.patterns.sieve import words_in

GUARDS = starter_guards()
_TEXT = Path(__file__).with_name("starter_cases.txt").read_text("utf-8")
CASES = re.findall(r"(?ms)^=== (\S+) (\S+)\n(.*?)(?=^=== |\Z)", _TEXT)


def lessons_that_fire(path, text):
    owners = {Matcher(guard): key for key, guards in GUARDS.items() for guard in guards}
    found = match_file(list(owners), path, text)
    assert not any(matcher.fault for matcher in owners)
    return {owners[matcher] for matcher in found}


def test_each_starter_guard_is_proved_as_it_is_stored():
    assert GUARDS.keys() <= {story.id for story in starter_stories()}
    faults = {(key, prove_as_stored(guard).fault) for key in GUARDS for guard in GUARDS[key]}
    assert faults == {(key, "") for key in GUARDS}


def test_the_sieve_lets_each_bad_example_through():
    for guard in (guard for guards in GUARDS.values() for guard in guards):
        assert all(Matcher(guard).may_match(words_in(example)) for example in guard.bad)


@pytest.mark.parametrize(("lesson", "path", "text"), CASES, ids=lambda value: value[:28])
def test_starter_guards_tell_the_mistake_from_its_correction(lesson, path, text):
    expected = {lesson} - {"-"}
    assert lessons_that_fire(path, text) == expected
    assert (
        lessons_that_fire(path, text.replace("\n", "\r\n")) - {"crlf-in-shell-script"} == expected
    )
