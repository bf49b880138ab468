"""Which files decide success, and so are out of the model's reach."""

import re
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from afterwit.assist.solve.command import DecidingCommand
from afterwit.model.errors import BadInput
from afterwit.sandbox.scratch import is_tool_folder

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
    "py.test": _PYTEST,
    "tox": f"{_PYTEST} tox.toml toxfile.py",
    "nox": f"{_PYTEST} noxfile.py",
    "coverage": ".coveragerc setup.cfg tox.ini pyproject.toml",
    "flake8": ".flake8 setup.cfg tox.ini",
    "pylint": "pylintrc .pylintrc setup.cfg pyproject.toml",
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
# Python loads these by itself, before the runner or as its plug-ins.
_START_UP = GitIgnoreSpec.from_lines(
    "*.pth *.pyc sitecustomize* usercustomize* *.dist-info/ *.egg-info/".split()  # noqa: SIM905
)
_PYTEST_IMPORTS = {"pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"}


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
        self._command = DecidingCommand(folder, command, read)
        self._named = {path.casefold() for path in self._command.files}
        settings = " ".join(_RUNNER_SETTINGS.get(name, "") for name in self._command.programs)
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
        if any(is_tool_folder(self._folder / each) for each in PurePosixPath(path).parents[:-1]):
            return "it belongs to the installed tools"
        if _START_UP.match_file(folded) or self._shadows_runner(path):
            return "it would be loaded before the test runner, or in its place"
        return ""

    def _shadows_runner(self, path: str) -> bool:
        """Python looks beside the script first, so a new `unittest.py` would become the runner."""
        if (self._folder / path).exists() or not path.endswith(".py"):
            return False
        if path.casefold().replace("/__init__.py", ".py") in self._named:
            return True
        runners = self._command.programs & _RUNNER_SETTINGS.keys()
        taken = sys.stdlib_module_names | runners | self._command.modules
        if runners & {"pytest", "py.test", "tox", "nox"}:
            taken |= _PYTEST_IMPORTS
        parts = PurePosixPath(path).parts
        roots = {PurePosixPath(name).parent.parts for name in self._named if name.endswith(".py")}
        return any(
            parts[len(root)].partition(".")[0] in taken
            and not self._is_own_package(parts[: len(root) + 1])
            for root in {(), *roots}
            if parts[:-1][: len(root)] == root
        )

    def _is_own_package(self, parts: Sequence[str]) -> bool:
        return any(self._folder.joinpath(*parts).glob("*.py"))


def _user_patterns(patterns: Collection[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise BadInput(f"{error}. Write patterns as in a .gitignore file.") from error
