import pytest
from msgspec.structs import replace

from afterwit.model.changes import Create
from afterwit.model.checks import Check, Pin
from afterwit.model.guards import Guard
from afterwit.model.nodes import Attempt, Lesson, Outcome, Solution
from afterwit.model.records import new_id
from afterwit.text.cleaning import fenced

FIX = "    if not prices:\n        return 0\n"
BEFORE = (
    "def first(prices):\n    if prices is None:\n        return 0\n    return prices[0]\n\n\n"
    "def mean(prices):\n    total = sum(prices)\n    return total / len(prices)\n"
)
AFTER = BEFORE.replace("    total =", f"{FIX}    total =")


@pytest.fixture
def diff(repo):
    repo.write("shop/stats.py", BEFORE)
    repo.commit()
    repo.write("shop/stats.py", AFTER)
    text = repo.git("diff").stdout.decode()
    repo.commit()
    return text


@pytest.fixture
def lesson(store, diff):
    pin = Pin(project="local/shop", before="a" * 40, after="b" * 40, tests=("test_empty",))
    record = Lesson(
        title="Handle an empty list",
        prevention=fenced(diff, "diff"),
        source_id=pin.after,
        check=Check(pin=pin),
        state="approved",
    )
    store.commit([Create(key := new_id(Lesson), record)], action="harvest")
    return key


@pytest.mark.parametrize(
    "text",
    [
        BEFORE,
        AFTER.replace(FIX, "    # if not prices:\n    #     return 0\n"),
        AFTER.replace(FIX, "    if not prices:\n        pass\n"),
    ],
)
def test_taking_out_a_fix_gives_a_note_with_its_test(memory, repo, lesson, text):
    repo.write("shop/stats.py", text)
    [note] = memory.guards.check(repo.path).findings
    assert (note.lesson_id, note.level, note.tests) == (lesson, "note", ("test_empty",))
    assert (note.path, note.line in (8, 9)) == ("shop/stats.py", True)


@pytest.mark.parametrize(
    "files",
    [
        {
            "shop/stats.py": AFTER.replace(
                FIX, "    if (\n\t\tnot prices\n    ): return 0  # empty\n"
            )
        },
        {"shop/stats.py": "\n\n".join(reversed(AFTER.split("\n\n\n")))},
        {"shop/stats.py": AFTER.split("def mean")[0], "shop/mean.py": f"def mean(prices):\n{FIX}"},
        {"shop/stats.py": AFTER.replace("    if prices is None:\n        return 0\n", "")},
        {"shop/stats.py": AFTER.replace("not prices:\n", "not prices:\n        log('empty')\n")},
    ],
)
def test_moving_or_reformatting_a_fix_or_changing_its_neighbours_does_not(
    memory, repo, lesson, files
):
    for name, text in files.items():
        repo.write(name, text)
    assert memory.guards.check(repo.path).findings == ()


def test_deleting_its_file_takes_a_fix_out(memory, repo, lesson):
    repo.git("rm", "shop/stats.py")
    [note] = memory.guards.check(repo.path, staged=True).findings
    assert (note.path, note.line) == ("shop/stats.py", 1)


def test_a_fix_that_was_kept_from_a_run_counts_too(memory, store, repo, diff):
    lesson, solution, outcome = new_id(Lesson), new_id(Solution), new_id(Outcome)
    records = {
        lesson: Lesson(title="Handle an empty list", rule="Check for no prices."),
        solution: Solution(diff=diff),
        outcome: Outcome(supports=(lesson,)),
        new_id(Attempt): Attempt(solution=solution, outcome=outcome, command="pytest -q"),
    }
    store.commit([Create(*each) for each in records.items()], action="remember")
    repo.write("shop/stats.py", BEFORE)
    [note] = memory.guards.check(repo.path).findings
    assert (note.lesson_id, note.tests) == (lesson, ("pytest -q",))


def test_the_code_before_and_after_a_fix_are_examples(memory, lesson):
    guard = Guard(language="python", regex=r"/ len\(prices\)")
    wide = memory.guards.with_fix_examples(lesson, guard)
    assert "matches its good example" in memory.guards.try_out(wide).proof.fault
    narrow = memory.guards.with_fix_examples(lesson, replace(guard, unless="if not prices"))
    assert memory.guards.try_out(narrow).proof.fault == ""
    blind = memory.guards.with_fix_examples(lesson, replace(guard, regex="median"))
    assert memory.guards.try_out(blind).proof.missed == (0,)
