import pytest

from afterwit.harvest.commands import as_words, narrowed, runnable_tests, with_tests
from afterwit.harvest.features import Novelty
from afterwit.sandbox import reports
from afterwit.sandbox.suites import with_inline_tests

PYTEST = """\
______________ TestCart.test_sum[two] ______________
>       assert total(1, 1) == 2
E       assert 3 == 2

tests/test_cart.py:9: AssertionError
=========== short test summary info ===========
FAILED tests/test_cart.py::TestCart::test_sum[two] - assert 3...
"""
NODE = """\
TAP version 13
    not ok 1 - adds \\# two
      ---
      duration_ms: 9.3
      error: '3 !== 2'
      name: 'AssertionError'
      stack: |-
        TestContext.<anonymous> (/work/cart.test.js:2:49)
      ...
not ok 1 - cart
  ---
  failureType: 'subtestsFailed'
  ...
"""
TAPE = "TAP version 13\n# sums\nnot ok 1 is equal\n  ---\n    actual: 3\n  ...\n"
MOCHA = """\
  cart
    sums
      1) adds two

  0 passing (5ms)
  1 failing

  1) cart
       sums
         adds two:

      AssertionError: 3 == 2
      + expected - actual

      at Context.<anonymous> (test/cart.js:14:9)
"""
VITEST = """\
   × cart > adds two 4ms
     → expected 3 to…
⎯⎯⎯ Failed Tests 1 ⎯⎯⎯

 FAIL  src/cart.spec.ts > cart > adds two
AssertionError: expected 3 to be 2
 ❯ src/cart.spec.ts:14:7
"""
GO = """\
=== RUN   TestSum
=== RUN   TestSum/two
    cart_test.go:14: got 3
--- FAIL: TestSum (0.00s)
    --- FAIL: TestSum/two (0.00s)
FAIL
"""
CARGO = """\
---- tests::sum stdout ----
thread 'tests::sum' (172) panicked at src/lib.rs:9:5:
assertion failed: total(1, 1) == 2
note: run with `RUST_BACKTRACE=1`

failures:
"""


@pytest.mark.parametrize(
    ("output", "name", "function", "error"),
    [
        (PYTEST, "tests/test_cart.py::TestCart::test_sum[two]", "test_sum", "assert 3 == 2"),
        (NODE, "adds # two", "adds # two", "3 !== 2"),
        (MOCHA, "cart › sums › adds two", "adds two", "AssertionError: 3 == 2"),
        (VITEST, "cart > adds two", "adds two", "AssertionError: expected 3 to be 2"),
        (GO, "TestSum/two", "TestSum", "got 3"),
        (CARGO, "tests::sum", "sum", "assertion failed: total(1, 1) == 2"),
        (TAPE, "sums » is equal", "sums", "actual: 3"),
        ("checking\nError: the sum is 3\n", "", "", "Error: the sum is 3"),
    ],
)
def test_failed_test_is_read_with_its_error(output, name, function, error):
    [failing] = reports.failures_in(output)
    assert (failing.name, reports.function_of(failing.name)) == (name, function)
    assert [reports.lasting(line) for line in failing.message] == [error]
    assert reports.shows(reports.failures_in(output.replace(":14:", ":80:"))[0], error)
    other = output.replace("3", "35").replace("== 2", "== 25")
    assert not reports.shows(reports.failures_in(other)[0], error)


def test_values_on_lines_of_their_own_stay_with_their_labels():
    values = "expected: |-\n      [ 2 ]\n    actual: |-\n      [ 3 ]"
    [failing] = reports.failures_in(TAPE.replace("actual: 3", values))
    assert failing.gist == "expected: [ 2 ] actual: [ 3 ]"
    assert reports.shows(failing, "\n".join(failing.message))


@pytest.mark.parametrize(
    ("message", "is_feature"),
    [
        ("AttributeError: module 'cart' has no attribute 'discount'", True),
        ("ImportError: cannot import name 'discount' from 'cart'", True),
        ("error: 'cart.discount is not a function'", True),
        ("./cart_test.go:9:2: undefined: discount", True),
        ("AttributeError: 'NoneType' object has no attribute 'discount'", False),
        ("NameError: name 'math' is not defined", False),
        ("AssertionError: discount is 3", False),
    ],
)
def test_missing_new_name_is_no_bug(message, is_feature):
    names = Novelty("", "+import math\n+def discount(): ...\n", "+    cart.discount()\n", bool)
    assert bool(names.explain(reports.Failing("test", message, (message,)))) == is_feature


@pytest.mark.parametrize(
    ("subject", "added", "errors", "is_feature"),
    [
        ("feat(cart): round", "round(net)", ["3 != 2"], True),
        ("Add a gross option", "options.gross", ["3 != 2"], True),
        ("Add rounding of the net sum", "round(net)  ", ["3 != 2"], False),
        ("Add a limit", "# gross", ["3 != 2"], False),
        ("Add a limit", "raise Error('gross is too high')", ["3 != 2"], False),
        ("fix: add a gross option", "options.gross", ["3 != 2"], False),
        ("Refuse a gross sum", "options.gross", ["3 != 2"], False),
        ("Gross sums", "def gross():", ["3 != 2", *["gross is not defined"] * 2], True),
        ("Gross sums", "def gross():", ["3 != 2", "gross is not defined"], False),
        ("Fix #12: Retire net", "warn(DeprecationWarning)", ["DID NOT WARN"], True),
        ("Round down", "warn(DeprecationWarning)", ["DID NOT WARN", "3 != 2"], False),
    ],
)
def test_feature_whose_tests_fail_as_a_bugs_would(subject, added, errors, is_feature):
    novelty = Novelty(subject, f"+{added}", "+total(net, gross=1)", lambda word: word == "net")
    failures = [reports.Failing(f"test_{at}", text, (text,)) for at, text in enumerate(errors)]
    assert bool(novelty.why_no_fix(failures)) == is_feature


@pytest.mark.parametrize("subtest", ["[two]", "(count=2)"])
def test_subtest_passes_with_its_test(subtest):
    test = "tests/test_cart.py::T::test_sum"
    assert not reports.was_left_out(f"{test} {subtest}", f"PASSED {test}\n")


def test_mocha_runs_a_lessons_own_tests_and_may_find_none():
    assert narrowed(("npx", "mocha"), ["cart › adds (two)"])[-1] == r"--grep=(adds \(two\))$"
    assert reports.was_left_out("cart › adds (two)", "\n  0 passing (1ms)\n")


def test_freely_named_test_runs_beside_conventional_ones_and_a_helper_does_not():
    tree = {"test/a.spec.js": "", "test/sums.js": "describe('sums', f)", "test/build.js": "x = 1"}
    assert runnable_tests(list(tree)[1:], list(tree), "", tree.get) == ["test/sums.js"]


def test_tests_stands_for_files_that_a_runner_takes():
    tree = ["tests/conftest.py", "tests/data/a.toml", "tests/test_a.py", "tests/test_b c.py"]
    assert runnable_tests([tree[0], tree[2], "tests/test_gone.py"], tree, "", str) == [tree[2]]
    assert runnable_tests([tree[1]], tree, "", str) == tree[2:]
    assert (
        with_tests(as_words(["cd . && t {tests}"]), tree[3:])[2] == "cd . && t 'tests/test_b c.py'"
    )
    assert with_tests(("go", "test", "{tests}"), ["a/a_test.go"]) == ("go", "test", "./a")
    assert narrowed(("make", "test"), ["sum"]) is None


def test_rust_tests_are_laid_over_the_old_source_of_their_file():
    text = "fn f() -> u8 {{ {} }}\n\n#[cfg(test)]\nmod tests {{\n    fn {}() {{}}\n}}\n"
    assert with_inline_tests(text.format(1, "a"), text.format(2, "b")) == text.format(1, "b")
