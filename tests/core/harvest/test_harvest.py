import json
import sys
import threading
from xml.etree import ElementTree

import pytest

from afterwit import BadInput
from afterwit.api.runs import Check, RunOptions, junit_xml, past_fix
from afterwit.model.checks import check_hash
from tests.support.checks import add_lesson, check
from tests.support.repositories import RUN_TESTS, commit, expecting, git, shop


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "shop"


def harvest(memory, folder, command=RUN_TESTS, **options):
    found = memory.harvest.run(folder, command, workers=1, **options)
    return {each.commit: each.lesson or each.reason for each in found.commits}


def verdicts(memory, folder, ids, **options):
    results = memory.runs.verify(ids, RunOptions(folder=folder), assume_consent=True, **options)
    return [each.verdict for each in results]


def test_fix_becomes_a_verified_lesson_and_the_repository_stays_as_it_was(memory, folder):
    tax, _ = shop(folder)
    (folder / "tax").write_text("uncommitted")

    def files():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = files()
    found = harvest(memory, folder)
    assert files() == before
    details = memory.show(tax[:7])
    lesson = details.stored.record
    assert (details.stored.id, details.assessment.tier) == (found[tax], "verified")
    assert (lesson.title, lesson.rule, lesson.error) == (
        "Mend the tax",
        "",
        "Error: tax is nineteen",
    )
    assert "+twenty" in past_fix(lesson).diff
    assert lesson.occurred_at == float(git(folder, "log", "-1", "--format=%at", tax))
    assert "a lesson already" in harvest(memory, folder)[tax]
    assert verdicts(memory, folder, [tax]) == ["verified"]
    assert verdicts(memory, folder.parent, [tax]) == ["skipped"]


def test_only_the_reverted_fix_regresses_and_that_is_no_evidence_against_it(memory, folder):
    fixes = shop(folder)
    harvest(memory, folder)
    confidence = memory.show(fixes[0]).assessment.confidence
    git(folder, "mv", "tests/test_unit.sh", "tests/test_weight.sh")
    commit(folder, "Undo", {"tax": "nineteen"})
    for _ in range(2):
        results = memory.runs.verify(fixes, RunOptions(folder=folder), current=True)
    assert [each.verdict for each in results] == ["regressed", "holds"]
    assert ElementTree.fromstring(junit_xml(results))[0].get("failures") == "1"
    details = memory.show(fixes[0])
    assert (details.assessment.confidence, details.occurrences) == (confidence, 2)
    commit(folder, "Break", {"tax": "nineteenth", "tests/test_weight.sh": "true\n"})
    assert verdicts(memory, folder, fixes, current=True) == ["inconclusive"] * 2


def test_each_skipped_commit_has_its_reason(memory, folder):
    shop(folder)
    changes = {
        "changes no test": {"tax": "more"},
        "no source": {"tests/test_a.sh": "true", "README.md": "words"},
        "pass without": {"tests/test_b.sh": "true", "b": ""},
        "fail after it, too": {"tests/test_c.sh": "false", "c": ""},
    }
    commits = {reason: commit(folder, "Change", files) for reason, files in changes.items()}
    found = harvest(memory, folder, last=4)
    assert all(reason in found[name] for reason, name in commits.items())


def test_added_option_is_a_feature_only_if_its_name_is_new(memory, folder):
    shop(folder)
    old, new = (
        commit(folder, f"Add {word}", {"tax": word, "tests/test_tax.sh": expecting("tax", word)})
        for word in ("kilo", "reduced")
    )
    found = harvest(memory, folder, last=2)
    assert found[old].startswith("lesson")
    assert "the new 'reduced'" in found[new]


def test_subject_that_says_nothing_gets_the_name_of_the_test(memory, folder):
    shop(folder)
    test = 'grep -q ten tax || { echo "not ok 1 - the tax is ten"; exit 1; }'
    fix = commit(folder, "Fixes #12", {"tax": "ten", "tests/test_tax.sh": test})
    harvest(memory, folder, last=1)
    assert memory.show(fix).stored.record.title == "Fixes #12: the tax is ten"


def test_pasted_failure_recalls_the_fix_of_its_own_test_alone(memory, folder):
    shop(folder)
    error, fixes = "not ok 1 - {} is set\nValueError: the price list has no such entry", {}
    for name in ("rebate", "postage"):
        test = f"[ -e {name} ] || {{ echo '{error.format(name)}'; exit 1; }}"
        fixes[name] = commit(folder, f"Set the {name}", {name: "", f"tests/test_{name}.sh": test})
    found = harvest(memory, folder, last=2)
    for name, fix in fixes.items():
        answer = memory.recall({"text": error.format(name)})
        assert [lesson.lesson_id for lesson in answer.lessons] == [found[fix]]


def test_command_that_never_passes_is_given_up_unless_it_has_worked(memory, folder):
    fixes = shop(folder)
    assert harvest(memory, folder)[fixes[0]].startswith("lesson")
    for name in "abcdef":
        commit(folder, "Change", {f"tests/test_{name}.sh": "false", name: ""})
    tried, wrong = [], ("sh", "rnu.sh", "{tests}")
    with pytest.raises(BadInput, match=r"none of the first 5 commits: .*rnu\.sh"):
        harvest(memory, folder, wrong, on_commit=tried.append)
    assert sum(each.was_tested for each in tried) == 5
    assert len(harvest(memory, folder, wrong, last=6, again=True)) == 6
    assert len(harvest(memory, folder, last=6)) == 6


def test_test_that_fails_only_once_proves_nothing(memory, folder, tmp_path):
    shop(folder)
    flaky = f"[ -e {tmp_path}/ran ] || {{ touch {tmp_path}/ran; exit 1; }}"
    name = commit(folder, "Luck", {"tests/test_luck.sh": flaky, "luck": ""})
    assert "flaky" in harvest(memory, folder, last=1, bare=True)[name]


def test_merge_counts_where_only_it_has_both_test_and_fix(memory, folder):
    shop(folder)
    git(folder, "checkout", "-b", "side")
    commit(folder, "Show it", {"tests/test_tax.sh": expecting("tax", "ten")})
    commit(folder, "Lower the tax", {"tax": "ten"})
    git(folder, "checkout", "main")
    git(folder, "merge", "--no-ff", "side", "-m", "Merge branch 'side'")
    harvest(memory, folder, last=1)
    assert memory.show(git(folder, "rev-parse", "HEAD")).stored.record.title == "Lower the tax"


def test_shallow_clone_with_a_submodule(memory, folder, tmp_path):
    commit(tmp_path / "rates", "Start", {"rate": "five"})
    shop(folder)
    git(folder, "submodule", "add", tmp_path / "rates", "rates")
    edge = commit(folder, "Add rates", {})
    test = expecting("rates/rate", "five") + expecting("tax", "ten")
    fix = commit(folder, "Lower", {"tax": "ten", "tests/test_tax.sh": test})
    git(tmp_path, "clone", "--depth=2", "--recurse-submodules", folder.as_uri(), "clone")
    found = harvest(memory, tmp_path / "clone")
    assert "shallow" in found[edge]
    assert memory.show(fix).stored.record.error == "Error: tax is twenty"
    git(tmp_path, "clone", "--depth=1", folder.as_uri(), "tip")
    assert verdicts(memory, tmp_path / "tip", [fix]) == ["skipped"]


def test_python_bug_beside_a_broken_test_and_a_feature_in_a_src_layout(memory, folder):
    head = "import unittest, prices\nclass T(unittest.TestCase):\n  def test_old(self): 1 / 0\n"
    test = head + "  def test_half(self): self.assertEqual(prices.half(3), 1.5)\n"
    source = "def half(n): return n / 2\n"
    start = {"src/prices.py": source.replace("/", "//"), "setup.py": "", "tests/test_p.py": head}
    commit(folder, "Start", start)
    fix = commit(folder, "Keep the cents", {"src/prices.py": source, "tests/test_p.py": test})
    test += "  def test_twice(self): prices.twice(1)\n"
    files = {"src/prices.py": source + "def twice(n): pass\n", "tests/test_p.py": test}
    feature = commit(folder, "Add twice", files)
    found = harvest(memory, folder, (sys.executable, "-S", "-m", "unittest", "{tests}"))
    assert not found[feature].startswith("lesson")
    lesson = memory.show(fix).stored.record
    assert lesson.check.pin.errors == ("AssertionError: 1 != 1.5",)
    failure = memory.show(lesson.prevents[0]).stored.record
    assert failure.title == "test_half: AssertionError: 1 != 1.5"
    assert verdicts(memory, folder, [fix], current=True) == ["holds"]


def test_test_that_needs_the_one_before_it_is_not_flaky(memory, folder):
    head = "import unittest, tax\nclass T(unittest.TestCase):\n  def test_a(self): T.net = 100\n"
    commit(folder, "Start", {"tax.py": "RATE = 19\n", "test_tax.py": head})
    test = head + "  def test_b(self): self.assertEqual(self.net + tax.RATE, 120)\n"
    fix = commit(folder, "Mend the tax", {"tax.py": "RATE = 20\n", "test_tax.py": test})
    harvest(memory, folder, (sys.executable, "-S", "-m", "unittest", "{tests}"))
    assert memory.show(fix).stored.record.check.pin.errors == ("AssertionError: 119 != 120",)
    assert verdicts(memory, folder, [fix], current=True) == ["holds"]


def test_stopped_harvest_goes_on_where_it_was(memory, folder):
    fixes, stop = shop(folder), threading.Event()
    first = memory.harvest.run(
        folder, RUN_TESTS, workers=1, stop=stop, on_commit=lambda _: stop.set()
    )
    second = memory.harvest.run(folder, RUN_TESTS)
    assert [each.commit for each in (*first.lessons, *second.lessons)] == fixes[::-1]


def test_harvest_is_reviewed_as_one_batch(memory, folder):
    tax, unit = shop(folder)
    harvest(memory, folder)
    [item] = memory.review.items()
    assert len(item.lessons) == 2
    with pytest.raises(BadInput):
        memory.review.decide(item.id, "approve", fields={"rule": "One rule for all."})
    memory.undo(memory.review.decide(item.id, "approve").event)
    memory.review.decide(tax, "reject")
    memory.review.decide(memory.review.items()[0].id, "approve")
    assert [memory.show(c).stored.record.state for c in (tax, unit)] == ["retired", "approved"]


def test_commands_answer_as_scripts_expect(cli, folder, monkeypatch):
    tax, _ = shop(folder)
    monkeypatch.chdir(folder)
    answer = json.loads(cli("harvest", "--last", "2", "--json", "--", *RUN_TESTS).stdout)
    assert answer["lessons"][1] == {
        "id": answer["lessons"][1]["id"],
        "commit": tax,
        "tier": "verified",
    }
    (folder / "tax").write_text("nineteen")
    assert "regressed" in cli("verify", tax, "--current", status=1).stdout


def test_old_check_never_verifies_a_project_that_has_the_bug_again(memory, store, folder):
    shop(folder)
    steps = Check(
        files={"tax": "nineteen"},
        fix_files={"tax": "twenty"},
        reproduce="sh tests/test_tax.sh",
        fix="sh tests/test_tax.sh",
        expected_error="tax is nineteen",
        project_files=("tax",),
    )
    assert check_hash(steps) == "4d4be081c770681f518b49bb452c1a13dc6852b683342e7ba0950391e38f23b0"
    ids = [add_lesson(store, steps)]
    assert verdicts(memory, folder, ids) == ["verified"]
    (folder / "tax").write_text("nineteen")
    assert verdicts(memory, folder, ids) == ["inconclusive"]
    assert verdicts(memory, folder, ids, current=True) == ["regressed"]


@pytest.mark.parametrize("fix", ["true", "echo done", "ls", "sh -c :", "sh app.sh || true"])
def test_fix_step_that_does_not_run_what_failed_proves_nothing(memory, store, fix):
    steps = check(files={"app.sh": "echo it broke; exit 1"}, reproduce="sh app.sh", fix=fix)
    assert verdicts(memory, None, [add_lesson(store, steps)]) == ["inconclusive"]
