import os

import pytest

from afterwit import BadInput
from afterwit.guard.waivers import is_waived
from afterwit.model.guards import Guard

BAD, GOOD = "requests.get(url)\n", "requests.get(url, timeout=5)\n"
FILLER = "".join(f"value_{n} = {n}\n" for n in range(20))


@pytest.fixture(autouse=True)
def lesson(guarded):
    return guarded(cause="No timeout is set by default.", source_id="http-timeouts")


def places(answer):
    return [(finding.path, finding.line) for finding in answer.findings]


def test_a_finding_tells_the_place_the_rule_and_the_failure(memory, repo, lesson):
    repo.write("app/pay.py", f"import requests\n{BAD}")
    [finding] = memory.guards.check(repo.path / "app").findings
    assert (finding.lesson_id, finding.source_id) == (lesson, "http-timeouts")
    assert (finding.path, finding.line, finding.level) == ("app/pay.py", 2, "error")
    assert (finding.rule, finding.why) == ("Give a timeout.", "No timeout is set by default.")
    assert finding.failure == "Checkout hung"


def test_only_lessons_in_use_of_this_project_apply(memory, repo, guarded, lesson):
    proposed, own = guarded(state="proposed"), guarded(project="local/shop")
    guarded(project="host.example/other/shop")
    guarded(state="retired")
    repo.write("a.py", BAD)
    levels = {each.lesson_id: each.level for each in memory.guards.check(repo.path).findings}
    assert levels == {lesson: "error", own: "error", proposed: "note"}


def test_each_mode_reads_its_own_version_of_a_file(memory, repo):
    repo.write("a.py", BAD)
    repo.commit()
    repo.git("checkout", "-qb", "topic")
    repo.write("a.py", f"{BAD}requests.get(committed)\n")
    repo.commit()
    repo.write("a.py", f"{BAD}requests.get(committed)\nrequests.get(staged)\n")
    repo.git("add", ".")
    repo.write("a.py", f"{BAD}requests.get(committed)\n\nrequests.get(edited)\n")
    guards = memory.guards
    assert places(guards.check(repo.path, base="main")) == [("a.py", 2)]
    assert places(guards.check(repo.path, staged=True)) == [("a.py", 3)]
    assert places(guards.check(repo.path)) == [("a.py", 4)]
    assert places(guards.check_all(repo.path)) == [("a.py", 1), ("a.py", 2), ("a.py", 4)]


def test_a_first_commit_with_odd_names_and_encodings(memory, repo):
    names = [
        "a b.py",
        'q"uo\\te.py',
        "ünï.py",
        "-rf.py",
        "tab\there.py",
        "new\nline.py",
        "a b/c.py",
    ]
    for name in names:
        repo.write(name, BAD)
    repo.write(os.fsdecode(b"latin\xe9.py"), b"# caf\xe9\n" + BAD.encode())
    repo.write("wide.py", f"\r\n{BAD}".encode("utf-16"))
    repo.write("marked.py", "\ufeffx = 1\r\n\x0c\r\nrequests.get(url)")
    repo.write("image.py", b"\0\1" + BAD.encode())
    (repo.path / "link.py").symlink_to("a b.py")
    repo.git("add", "-A")
    expected = {(name, 1) for name in names}
    expected |= {("latin\ufffd.py", 2), ("wide.py", 2), ("marked.py", 3)}
    assert set(places(memory.guards.check(repo.path, staged=True))) == expected
    assert set(places(memory.guards.check(repo.path))) == expected


def test_renames_deletions_and_line_endings_raise_nothing(memory, repo):
    for name in ("moved.py", "renamed.py", "deleted.py", "converted.py"):
        repo.write(name, FILLER.replace("value", name[:-3]) + BAD)
    repo.commit()
    repo.git("mv", "moved.py", "there.py")
    (repo.path / "renamed.py").rename(repo.path / "unstaged.py")
    (repo.path / "deleted.py").unlink()
    repo.write("converted.py", (repo.path / "converted.py").read_text().replace("\n", "\r\n"))
    assert places(memory.guards.check(repo.path)) == []
    repo.write("there.py", (repo.path / "there.py").read_text() + "requests.get(new)\n")
    repo.git("add", "-A")
    assert places(memory.guards.check(repo.path, staged=True)) == [("there.py", 22)]


def test_a_huge_file_is_skipped_with_its_reason(memory, repo):
    repo.write("huge.py", BAD + "#" * 4_100_000)
    repo.git("add", ".")
    for answer in (memory.guards.check(repo.path, staged=True), memory.guards.check_all(repo.path)):
        assert [(each.source, each.reason) for each in answer.skipped] == [
            ("huge.py", "it is larger than 4 MB")
        ]


def test_a_change_inside_a_match_counts_only_if_it_makes_the_match(memory, repo, guarded):
    guarded(
        Guard(language="python", pattern="def $F($A=[]): $$$", bad=("def f(a=[]): 1",), good=("f",))
    )
    repo.write("a.py", "def f(a=[]):\n    one()\nrequests.get(\n    url\n    , timeout=5\n)\n")
    repo.commit()
    repo.write("a.py", "def f(a=[]):\n    two()\nrequests.get(\n    url\n)\n")
    assert places(memory.guards.check(repo.path)) == [("a.py", 3)]


def test_a_merge_is_not_blamed_for_the_other_branch(memory, repo):
    repo.write("a.py", FILLER)
    repo.commit()
    repo.git("checkout", "-qb", "theirs")
    repo.write("a.py", BAD + FILLER)
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "--no-commit", "theirs")
    repo.write("a.py", f"{BAD}{FILLER}requests.get(mine)\n")
    repo.git("add", ".")
    assert places(memory.guards.check(repo.path, staged=True)) == [("a.py", 22)]


def test_a_diff_is_read_with_its_whole_file_wherever_that_is(memory, repo, tmp_path):
    before = f'"""\n{FILLER}{FILLER}"""\n{FILLER}'
    repo.write("a.py", before)
    repo.commit()
    repo.write("a.py", f'"""\n{FILLER}{BAD}{FILLER}"""\n{FILLER}{BAD}')
    diff = repo.git("diff", "--color=always").stdout.decode()
    for text in (None, before, "something else\n"):
        if text:
            repo.write("a.py", text)
        assert places(memory.guards.check_diff(diff, repo.path)) == [("a.py", 64)]
    plain = "--- b.py\t2024-01-01\r\n+++ b.py\t2024-01-02\r\n@@ -7,1 +7,1 @@\r\n x\r\n+" + BAD
    assert places(memory.guards.check_diff(plain, tmp_path)) == [("b.py", 8)]
    assert places(memory.guards.check_diff("", tmp_path)) == []


def test_what_is_no_change_gets_a_clear_message(memory, repo, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    (folder / "a.py").write_text(BAD)
    assert places(memory.guards.check_all(folder)) == [("a.py", 1)]
    with pytest.raises(BadInput, match="in no git repository"):
        memory.guards.check(folder)
    with pytest.raises(BadInput, match="names no commit"):
        memory.guards.check(repo.path, base="--output=x")
    with pytest.raises(BadInput, match="no unified diff"):
        memory.guards.check_diff(BAD, folder)


def test_an_ignored_folder_is_scanned_only_from_inside(memory, repo):
    repo.write(".gitignore", "vendor\n")
    repo.write("vendor/lib/a.py", BAD)
    assert places(memory.guards.check_all(repo.path)) == []
    assert places(memory.guards.check_all(repo.path / "vendor/lib")) == [("vendor/lib/a.py", 1)]


def test_a_waiver_needs_a_comment_the_id_and_a_reason(memory, repo, lesson):
    lines = [
        f"requests.get(a)  # afterwit: {lesson} the proxy sets one",
        "requests.get(b)  # http-timeouts: a local socket",
        f"# afterwit: ignore {lesson[:15]} it must wait",
        "requests.get(c)",
        f"requests.get(d)  # afterwit: ignore {lesson}",
        "requests.get(e)  # afterwit: lesson_0123456789 of another lesson",
        f"requests.get('{lesson} is no comment')",
    ]
    repo.write("a.py", "\r\n".join(lines))
    answer = memory.guards.check(repo.path)
    assert [each.line for each in answer.waived] == [1, 2, 4]
    assert [each.line for each in answer.findings] == [5, 6, 7]


def test_a_place_counts_once_and_its_code_is_not_kept(memory, repo, lesson, home):
    repo.write("a.py", f"requests.get(telltale)\nrequests.get(b)  # {lesson} on purpose\n")
    memory.guards.check(repo.path)
    memory.guards.check_all(repo.path)
    counts = memory.guards.counts()[lesson]
    assert (counts.caught, counts.waived, counts.reported) == (1, 1, 0)
    assert not any(b"telltale" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    memory._store.purge([lesson])
    assert not memory._store.journal.catches()


def test_a_sql_comment_waives_without_a_space_but_an_option_does_not():
    assert is_waived(
        ["DROP TABLE a; --afterwit: no-drops it is empty"], 1, 1, "lesson_1", "no-drops"
    )
    assert not is_waived(["psql --no-drops now"], 1, 1, "lesson_1", "no-drops")
