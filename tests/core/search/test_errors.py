import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit.search import errors
from afterwit.search.words import terms
from tests.support.lessons_to_find import in_build_log

TRACEBACKS = [
    (
        "python",
        "KeyError",
        'Traceback (most recent call last):\n  File "/a/b.py", line 3, in f\n'
        "    raise ValueError(x)\nKeyError: 'sku'",
    ),
    (
        "java",
        "ConnectException",
        "java.lang.RuntimeException: failed\n\tat a.B.c(B.java:1)\n"
        "Caused by: java.net.ConnectException: refused\n\tat a.D.e(D.java:9)\n\t... 4 more",
    ),
    ("javascript", "TypeError", "TypeError: f is not a function\n    at g (/srv/a.js:3:9)"),
    ("csharp", "FormatException", "System.FormatException: bad\n   at A.B() in C:\\a.cs:line 2"),
    ("go", "", "panic: send on closed channel\n\ngoroutine 7 [running]:\n\t/src/a.go:9 +0x1d"),
    ("rust", "E0382", "error[E0382]: borrow of moved value\n --> src/main.rs:4:9"),
    (
        "ruby",
        "NoMethodError",
        "a.rb:1:in `f': undefined method (NoMethodError)\n\tfrom a.rb:4:in `g'",
    ),
    (
        "php",
        "TypeError",
        "PHP Fatal error: Uncaught TypeError: no\n#0 /srv/a.php(3): f()\n#1 {main}",
    ),
]


@pytest.mark.parametrize(("language", "name", "text"), TRACEBACKS)
def test_traceback_gives_its_language_and_root_cause(language, name, text):
    assert (errors.language(text), errors.error_class(text)) == (language, name)
    assert errors.looks_like_error(text)
    assert not any(line.startswith(("at ", "File ")) for line in errors.error_lines(text))


@pytest.mark.parametrize(
    "error",
    [
        "fatal: not a git repository",
        "sh: 1: vite: not found",
        "ValueError: no rows",
        "cp: cannot stat 'a': No such file or directory",
    ],
)
def test_error_is_pulled_from_a_long_log(error):
    assert errors.error_lines(in_build_log(error)) == [error]


def test_error_outranks_a_warning_before_it():
    log = "a.py:1: DeprecationWarning: old\nERROR: the disk is full"
    assert errors.error_lines(log) == ["ERROR: the disk is full"]


def test_fingerprint_ignores_paths_numbers_ids_times_and_colours():
    first = (
        "2031-01-02 03:04:05 \x1b[31mOSError: cannot map /tmp/a/b.bin at 0x7f3a after 30s\x1b[0m"
    )
    second = "api-1  | OSError: cannot map C:\\data\\c.bin at 0x11ff after 5s"
    assert errors.fingerprint(first) == errors.fingerprint(second) != ""


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("ERROR 1045: request denied", "ERROR 1044: request denied"),
        ("Error: connect ECONNRESET", "Error: connect ECONNREFUSED"),
        ("error TS2322: bad type", "error TS2339: bad type"),
    ],
)
def test_fingerprint_keeps_the_error_code(first, second):
    assert errors.fingerprint(first) != errors.fingerprint(second)


def test_prose_is_not_taken_for_an_error_message():
    assert not errors.looks_like_error("the upload fails with an error when the file is big")


def test_identifiers_count_whole_and_by_their_parts():
    assert set(terms("file status")) < set(terms("getFileStatus")) == set(terms("get_file_status"))


@given(st.text())
def test_any_text_can_be_read(text):
    assert all(line.strip() for line in errors.error_lines(text))
    assert errors.fingerprint(text) == errors.fingerprint(f"\x1b[1m{text}")
    assert all(term and '"' not in term and " " not in term for term in terms(text))
