"""The user's test command, fitted to one commit."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from afterwit.sandbox.jobs import split_command
from afterwit.sandbox.reports import function_of
from afterwit.sandbox.suites import is_named_as_test, is_test

TESTS = "{tests}"
_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|rs|rb|php|sh|bats|t|lua|pl|exs|feature)$")
_SUPPORT = re.compile(
    r"(?i)(^|/)_*(fixtures?|(test)?data|helpers?|support|utils?|mocks?|common|setup|conftest|init)"
    r"_*[/.]|\.(d|test-d|tst)\.ts$"
)
_DECLARES_TESTS = re.compile(
    r"""(?m)^((RSpec\.)?(describe|it|test|suite)\b[\w.]*[ (]['"`A-Z\n]|def test|class .*TestCase)"""
)

type Command = tuple[str, ...]


def as_words(command: Sequence[str]) -> Command:
    """A command that came as one quoted line is the shell's to read."""
    if len(command) != 1 or " " not in command[0].strip():
        return tuple(command)
    with suppress(ValueError):
        if not re.search(r"[|&;<>$`*?(~\n]", command[0]):
            return tuple(shlex.split(command[0]))
    return ("sh", "-c", command[0])


def runnable_tests(
    changed: Sequence[str], tree: Sequence[str], inside: str, read: Callable[[str], str]
) -> list[str]:
    """What `{tests}` stands for. Where only data or helpers changed, the tests nearest to them."""
    here = [path for path in tree if not inside or path.startswith(f"{inside}/")]
    kinds = {posixpath.splitext(path)[1] for path in here if is_named_as_test(path)}

    def is_runnable(path: str) -> bool:
        if is_named_as_test(path) or not (is_test(path) and _CODE.search(path)):
            return is_named_as_test(path) and not _is_support(path)
        # Some projects name their tests freely, all of them or some, and only keep them together.
        if posixpath.splitext(path)[1] not in kinds and not _is_support(path):
            return True
        return not _is_support(posixpath.dirname(path) + "/") and bool(
            _DECLARES_TESTS.search(read(path))
        )

    found = [path for path in changed if path in here and (not is_test(path) or is_runnable(path))]
    folders = set(changed)
    while not found and folders != {""}:
        folders = set(map(posixpath.dirname, folders))
        found = [path for path in here if posixpath.dirname(path) in folders and is_runnable(path)]
    return [posixpath.relpath(path, inside or ".") for path in found]


def with_tests(command: Command, files: Sequence[str]) -> Command:
    names = _arguments_for(" ".join(command), files)
    fitted: list[str] = []
    for word in command:
        fitted += names if word == TESTS else [word.replace(TESTS, shlex.join(names))]
    return tuple(fitted)


def narrowed(command: Command, tests: Sequence[str]) -> Command | None:
    """The command for these tests alone, where the runner is known. It is tried before use."""
    words = [posixpath.basename(word) for word in split_command(command)[1]]
    narrow = next((_NARROWING[word] for word in words if word in _NARROWING), None)
    return narrow(command, tests) if narrow and tests else None


def _is_support(path: str) -> bool:
    folder, name = posixpath.split(path)
    return bool(_SUPPORT.search(f"{folder}/" if is_named_as_test(name) else path))


def _arguments_for(command: str, files: Sequence[str]) -> list[str]:
    """Go and Cargo take no test files, but the packages and targets that hold them."""
    if re.search(r"\bgo test\b", command):
        return sorted({f"./{posixpath.dirname(name)}" for name in files})
    if re.search(r"\bcargo test\b", command):
        targets = [re.fullmatch(r"tests/([\w-]+)\.rs", name) for name in files]
        return [f"--test={target[1]}" for target in targets if target] if all(targets) else []
    return [f"./{name}" if name.startswith("-") else name for name in files]


def _functions(tests: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(map(function_of, tests)))
    return names if all(name.isidentifier() for name in names) else []


def _pytest(command: Command, tests: Sequence[str]) -> Command | None:
    names = _functions(tests)
    return (*command, "-k", " or ".join(names), "-rfEp", "--maxfail=0") if names else None


def _unittest(command: Command, tests: Sequence[str]) -> Command | None:
    patterns = [word for name in _functions(tests) for word in ("-k", f"*.{name}")]
    return (*command, "-v", *patterns) if patterns else None


def _go(command: Command, tests: Sequence[str]) -> Command | None:
    names = _functions(tests)
    return (*command, "-v", "-run", f"^({'|'.join(names)})$") if names else None


def _cargo(command: Command, tests: Sequence[str]) -> Command | None:
    if not all(re.fullmatch(r"[\w:]+", test) for test in tests):
        return None
    return (*command, *(() if "--" in command else ("--",)), "--exact", *tests)


def _node(command: Command, tests: Sequence[str]) -> Command | None:
    at = command.index("--test") + 1
    return (*command[:at], f"--test-name-pattern=^{_any_of(tests)}", *command[at:])


def _by_title(option: str, command: Command, tests: Sequence[str]) -> Command:
    """By their own titles only, so that they still run once their suite has another."""
    return (*command, f"{option}={_any_of(map(function_of, tests))}")


def _any_of(titles: Iterable[str]) -> str:
    escaped = (re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title) for title in titles)
    return f"({'|'.join(dict.fromkeys(escaped))})$"


_NARROWING: dict[str, Callable[[Command, Sequence[str]], Command | None]] = {
    "pytest": _pytest,
    "py.test": _pytest,
    "unittest": _unittest,
    "go": _go,
    "cargo": _cargo,
    "--test": _node,
    "mocha": partial(_by_title, "--grep"),
    "jest": partial(_by_title, "--testNamePattern"),
    "vitest": partial(_by_title, "--testNamePattern"),
}
