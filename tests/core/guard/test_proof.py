import json

import msgspec
import pytest
from msgspec.structs import replace

from afterwit import BadInput, Memory
from afterwit.exchange.starter import starter_guards
from afterwit.model.changes import Update
from afterwit.model.guards import Guard
from afterwit.model.nodes import Lesson
from afterwit.patterns.languages import is_among
from afterwit.patterns.matching import Matcher, match_file
from afterwit.patterns.proof import parse_guard, prove
from afterwit.patterns.sieve import words_in
from tests.support.cases import case

RUNAWAY = Guard(regex="(a+)+$", paths=("*",), bad=("a",), good=("b",))


def guards_of(memory, lesson):
    return memory.show(lesson).stored.record.guards


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"bad": ("requests.post(url)",)}, "does not match its bad example"),
        ({"good": ("requests.get(other)",)}, "matches its good example"),
        ({"good": ()}, "needs a bad example"),
        ({"language": "sql"}, "cannot parse 'sql'"),
        ({"language": "cobol"}, "cannot parse 'cobol'"),
        ({"pattern": "a\nb"}, "Multiple AST nodes"),
        ({"regex": "get"}, "exactly one"),
        ({"pattern": "", "regex": "get("}, "unterminated"),
        ({"pattern": "", "language": "", "regex": "get"}, "needs paths"),
        ({"pattern": "", "rule": {"kind": 5}}, "not valid"),
        ({"pattern": "get('postgres://app:Zx81kqpl2@db')"}, "would be masked"),
    ],
)
def test_an_edit_is_refused_unless_its_guard_is_proved(memory, guarded, no_timeout, changes, said):
    lesson = guarded()
    with pytest.raises(BadInput, match=said):
        memory.review.edit(lesson, {"guards": [replace(no_timeout, **changes)]})
    assert guards_of(memory, lesson) == (no_timeout,)


def test_guards_from_elsewhere_neither_hang_nor_crash_nor_count_unproved(
    memory, repo, guarded, no_timeout
):
    broken = {
        guarded(RUNAWAY): "too long",
        guarded(replace(no_timeout, language="klingon")): "cannot parse",
        guarded(replace(no_timeout, good=("requests.get(fine)",))): "matches its good example",
        guarded(Guard(regex="[", paths=("*",))): "not valid",
        guarded(Guard()): "exactly one",
    }
    sound = guarded()
    for name in ("a.py", "b.py", "c.py"):
        repo.write(name, f"requests.get({'a' * 60}_)\n")
    answer = memory.guards.check(repo.path)
    assert [each.lesson_id for each in answer.findings] == [sound] * 3
    assert {each.source for each in answer.skipped} == broken.keys()
    assert all(broken[each.source] in each.reason for each in answer.skipped)


def test_a_rule_that_is_nested_without_end_is_no_guard():
    rule = {"kind": "call"}
    rule["has"] = rule  # as a YAML alias can make it
    with pytest.raises(BadInput, match="over 40 deep"):
        parse_guard({"language": "python", "rule": rule})


def test_a_lesson_file_keeps_proved_guards_and_names_the_rest(memory, tmp_path, no_timeout):
    spaced = {"regex": "a  b\t$", "paths": "*.txt", "bad": "a  b\t\n", "good": ["a b"]}
    given = [msgspec.to_builtins(no_timeout), spaced, spaced | {"bad": "c"}, {"patern": "x"}, 7]
    row = {"id": "L1", "title": "Calls hang", "rule": "Give a timeout.", "guards": given}
    (path := tmp_path / "lessons.jsonl").write_text(json.dumps(row))
    report = memory.exchange.import_paths([path])
    kept = guards_of(memory, "L1")
    assert [kept[0], kept[1].regex, len(kept)] == [no_timeout, "a  b\t$", 2]
    assert [each.reason.split(" of ")[0][-7:] for each in report.skipped] == [
        "guard 3",
        "guard 4",
        "guard 5",
    ]
    assert memory.exchange.import_paths([path]).unchanged == 1
    path.write_text(json.dumps(row | {"guards": given[:1]}))
    memory.exchange.import_paths([path])
    assert guards_of(memory, "L1") == (no_timeout,)


@pytest.mark.parametrize("name", ["all.jsonl", "all.csv"])
def test_guards_survive_an_export(memory, guarded, tmp_path, no_timeout, name):
    guarded()
    memory.exchange.export(tmp_path / name)
    with Memory(tmp_path / "other") as other:
        other.exchange.import_paths([tmp_path / name])
        assert [each.record.guards for each in other.guards.lessons()] == [(no_timeout,)]


def test_remember_proves_its_guards(no_model, memory, no_timeout):
    request = case()
    request["lesson"]["guards"] = [msgspec.to_builtins(replace(no_timeout, bad=("x",)))]
    with pytest.raises(BadInput) as refusal:
        memory.remember(request)
    assert refusal.value.field == "lesson.guards"
    request["lesson"]["guards"] = [msgspec.to_builtins(no_timeout)]
    assert guards_of(memory, memory.remember(request).lesson_id) == (no_timeout,)


def test_accepting_a_wrong_finding_switches_the_guard_off_until_it_is_narrowed(
    no_model, memory, repo, guarded, no_timeout
):
    lesson = guarded()
    path = repo.write("a.py", "def ping():\n    return requests.get(\n        LOCAL\n    )\n")
    memory.guards.report(path, 2, note="It is a local socket")
    memory.guards.report(path, 3)
    assert memory.guards.check(repo.path).has_errors
    [item] = memory.review.items("false_positive")
    memory.review.decide(item.id, "approve")
    [guard] = guards_of(memory, lesson)
    assert (guard.off, guard.good[-1]) == (True, "return requests.get(\n    LOCAL\n)")
    assert not memory.guards.check(repo.path).findings
    assert memory.guards.counts()[lesson].reported == 1
    with pytest.raises(BadInput, match="matches its good example"):
        memory.review.edit(lesson, {"guards": [replace(guard, off=False)]})
    narrowed = replace(guard, off=False, constraints={"URL": {"not": {"regex": "LOCAL"}}})
    memory.review.edit(lesson, {"guards": [narrowed]})
    repo.write("b.py", "requests.get(url)\n")
    assert [each.path for each in memory.guards.check(repo.path).findings] == ["b.py"]


def test_trying_a_guard_shows_its_proof_and_its_hits(memory, repo, no_timeout):
    repo.write("src/a.py", "requests.get(a)\nrequests.get(b)\n")
    repo.write("other/b.py", "requests.get(c)\n")
    tryout = memory.guards.try_out(replace(no_timeout, bad=("x",)), repo.path / "src")
    assert (tryout.proof.missed, tryout.files) == ((0,), 1)
    assert [(hit.path, hit.line) for hit in tryout.hits] == [("src/a.py", 1), ("src/a.py", 2)]
    assert memory.guards.try_out(no_timeout, repo.path, limit=2).is_cut


def test_the_starter_set_gives_an_older_store_its_guards_once(memory, store, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("afterwit.exchange.starter.starter_guards", dict)
        memory.exchange.load_starter()
    assert memory.exchange.load_starter() == len(memory.guards.lessons()) > 6
    lesson = store.resolve("starter-not-in-with-null", Lesson)
    store.commit([Update(lesson, {"guards": ()})], action="edit")
    assert memory.exchange.load_starter() == 0


def test_the_starter_set_renews_the_guards_that_nobody_changed(
    memory, store, monkeypatch, no_timeout
):
    newest = starter_guards()
    plain, added, changed = list(newest)[:3]

    def guards(key):
        return store.resolve(f"starter-{key}", Lesson).record.guards

    def load(language):
        with monkeypatch.context() as older:
            each = (Guard(language=language, regex="a", bad=("a",), good=("b",)),)
            older.setattr(
                "afterwit.exchange.starter.starter_guards", lambda: dict.fromkeys(newest, each)
            )
            memory.exchange.load_starter()

    load("python")
    memory.review.set_state([f"starter-{plain}"], "approved")
    memory.review.edit(f"starter-{added}", {"guards": [*guards(added), no_timeout]})
    off = msgspec.structs.replace(guards(changed)[0], off=True)
    memory.review.edit(f"starter-{changed}", {"guards": [off]})
    load("ruby")
    assert memory.exchange.load_starter() == len(newest) - 1
    assert guards(plain) == newest[plain]
    assert store.resolve(f"starter-{plain}", Lesson).record.state == "approved"
    assert guards(added) == (*newest[added], no_timeout)
    assert guards(changed) == (off,)
    assert memory.exchange.load_starter() == 0


@pytest.mark.parametrize(
    ("regex", "text"),
    [
        (r"colou?r", "color"),
        (r"(?:foo|bar)baz", "barbaz"),
        (r"foo|bar", "bar"),
        (r"(foo)?bar", "bar"),
        (r"(?!foo)bar", "bar"),
        (r"(?<!no)bar", "bar"),
        (r"\x41bc\d{0,2}ab{0}", "Abca"),
        (r"[)|(]foo[^]ab]", "(fooc"),
        ("(?x) foo # comment\n bar ?", "fooba"),
        (r"(?i)DROP\s+table", "drop TABLE"),
        (r"(?P<name>ab)(?P=name)(?#note)", "abab"),
    ],
)
def test_the_sieve_keeps_whatever_a_regex_matches(regex, text):
    matcher = Matcher(Guard(regex=regex, paths=("*",)))
    assert matcher.may_match(words_in(text))


@pytest.mark.parametrize(
    ("globs", "inside", "outside"),
    [
        (("*.sql",), "db/a.sql", "a.sql.txt"),
        (("**/*.{sql,ddl}",), "a.ddl", "a.py"),
        (("db/*.sql",), "db/a.sql", "x/db/a.sql"),
        (("migrations/",), "app/migrations/1/a.py", "app/a.py"),
        (("*.py", "!tests/**"), "src/a.py", "tests/a.py"),
        (("!*sqlite*",), "a.sql", "db/sqlite/a.sql"),
    ],
)
def test_paths_are_read_as_in_gitignore(globs, inside, outside):
    assert is_among(inside, globs)
    assert not is_among(outside, globs)


@pytest.mark.parametrize(
    ("suffix", "call", "code"),
    [
        ("go", "http.Get", "func f() {\n CALL\n r, err := CALL\n}"),
        ("c", "gets", "void f() {\n CALL;\n if (CALL) g();\n}"),
        ("cpp", "std::move", "void f() {\n CALL;\n return CALL;\n}"),
        ("dart", "http.get", "void f() async {\n CALL;\n var r = await CALL;\n}"),
        ("sol", "send", "contract C { function f() public {\n CALL;\n ok = CALL;\n} }"),
    ],
)
def test_a_call_that_parses_otherwise_when_alone_is_found_in_a_function(suffix, call, code):
    text = code.replace("CALL", f"{call}(a)")
    guard = Guard(language=suffix, pattern=f"{call}($A)", bad=(text,), good=(f"{call}(a, b);",))
    assert not prove(guard).fault
    [places] = match_file([Matcher(guard)], f"a.{suffix}", text).values()
    assert [place.line for place in places] == [2, 3]
