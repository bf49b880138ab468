"""Which files decide success, and so are out of the model's reach."""

import re
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from afterwit.model.errors import BadInput

_TESTS = GitIgnoreSpec.from_lines(
    """
    test/ tests/ spec/ specs/ __tests__/ __mocks__/ __snapshots__/ testdata/ e2e/
    test.* tests.* test_* test-* *_test.* *-test.* *_tests.* *.test.* *.spec.* *_spec.*
    *.bats *.feature *.snap conftest.py check.* checks.* verify.* run_tests.* run-tests.*
    """.split()  # noqa: SIM905
)
_TEST_CLASS = re.compile(
    r"(?:[a-z0-9](?:Tests?|Spec|IT)|^Test[A-Z]\w*)\.(?:java|kt|scala|cs|php|swift)$"
)
_PYTEST = "pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini setup.cfg pyproject.toml"
_NODE = "package.json .npmrc jest.config.* vitest.config.* vite.config.* .mocharc.*"
_MAKE = "makefile gnumakefile *.mk"
_GRADLE = "*.gradle *.gradle.kts gradle.properties"
# A runner reads these to learn what to run, so editing one could turn the tests off.
_RUNNER_SETTINGS = {
    "pytest": _PYTEST,
    "tox": f"{_PYTEST} tox.toml",
    "nox": f"{_PYTEST} noxfile.py",
    "mypy": "mypy.ini .mypy.ini setup.cfg pyproject.toml",
    "ruff": "ruff.toml .ruff.toml pyproject.toml",
    **dict.fromkeys(("npm", "npx", "yarn", "pnpm", "bun", "jest", "vitest", "mocha"), _NODE),
    "tsc": "tsconfig*.json",
    "eslint": "eslint.config.* .eslintrc* .eslintignore",
    "make": _MAKE,
    "just": "justfile .justfile",
    "ctest": "cmakelists.txt ctesttestfile.cmake",
    "cargo": "cargo.toml .cargo/ build.rs",
    "mvn": "pom.xml .mvn/",
    "gradle": _GRADLE,
    "gradlew": _GRADLE,
    "rake": "rakefile",
    "rspec": ".rspec",
    "phpunit": "phpunit.xml*",
}
_JUDGE = re.compile(r"(?i)(?<![a-z])(?:check(?:s|er)?|verify|assert\w*|expected|golden)(?![a-z])")
_SHELL_SUFFIXES = {"", ".sh", ".bash", ".zsh"}
_SEPARATORS = re.compile(r"""[\s;&|<>()=`"',]+|::""")


class Protection:
    """Built from the deciding command. The user, never the model, may exempt files."""

    def __init__(
        self,
        folder: Path,
        command: Sequence[str],
        read: Callable[[str], str | None],
        protect: Collection[str] = (),
        allow: Collection[str] = (),
    ) -> None:
        words = {*command, *_SEPARATORS.split(" ".join(command))} - {""}
        self._named = {path.casefold() for word in words for path in _files_named(word, folder)}
        for path in [path for word in words for path in _files_named(word, folder)]:
            inside = set(_SEPARATORS.split(read(path) or ""))
            # A script also names the code under test, so only its fellow judges are protected.
            judges = (word for word in inside if _JUDGE.search(word))
            self._named |= {
                found.casefold() for word in judges for found in _files_named(word, folder)
            }
            if PurePosixPath(path).suffix in _SHELL_SUFFIXES:
                words |= inside
        self._programs = {PurePosixPath(word).name for word in words}
        settings = " ".join(_RUNNER_SETTINGS.get(name, "") for name in self._programs)
        self._settings = GitIgnoreSpec.from_lines(settings.split())
        self._protect = _user_patterns(protect)
        self._allow = _user_patterns(allow)
        self._folder = folder

    def reason(self, path: str) -> str:
        """Why the file is read-only; empty when it is not."""
        folded = path.casefold()
        if self._protect.match_file(path):
            return "the user protected it"
        if self._allow.match_file(path):
            return ""
        if folded in self._named:
            return "it is part of the deciding command"
        if _TESTS.match_file(folded) or _TEST_CLASS.search(PurePosixPath(path).name):
            return "it belongs to the tests"
        if self._settings.match_file(folded):
            return "it configures the deciding command"
        if self._shadows_runner(path):
            return "it would be loaded in place of the test runner or the standard library"
        return ""

    def _shadows_runner(self, path: str) -> bool:
        """Python looks beside the script first, so a new `unittest.py` would become the runner."""
        if (self._folder / path).exists() or not path.endswith((".py", ".pyc", ".pth")):
            return False
        parts = PurePosixPath(path).parts
        if path.endswith(".pth") or parts[-1] in ("sitecustomize.py", "usercustomize.py"):
            return True
        runners = self._programs & _RUNNER_SETTINGS.keys()
        internals = {"_pytest", "pluggy", "iniconfig"} if "pytest" in runners else set()
        taken = sys.stdlib_module_names | runners | internals
        roots = {PurePosixPath(name).parent.parts for name in self._named if name.endswith(".py")}
        return any(
            parts[len(root)].partition(".")[0] in taken
            and not self._folder.joinpath(*parts[: len(root) + 1]).is_dir()
            for root in {(), *roots}
            if parts[:-1][: len(root)] == root
        )


def _user_patterns(patterns: Collection[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise BadInput(f"{error}. Write patterns as in a .gitignore file.") from error


def _files_named(word: str, folder: Path) -> list[str]:
    """The project's files that a word of the command stands for, as a path or as a module."""
    module = word.replace(".", "/")
    found = []
    for candidate in (word, f"{module}.py", f"{module}/__main__.py"):
        try:
            path = (folder / candidate).resolve()
            if path.is_file() and path.is_relative_to(folder):
                found.append(path.relative_to(folder).as_posix())
        except (OSError, ValueError):
            continue  # Inline code, which is too long or too odd to be a path.
    return found
