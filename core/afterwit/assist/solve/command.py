"""Follows the deciding command through its scripts, to the programs and files that judge."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

_SEPARATORS = re.compile(r"""[\s;&|<>()=`"',]+|::""")
_JUDGE = re.compile(
    r"(?i)(?<![a-z])(?:check(?:s|er)?|verify|assert\w*|expected|golden|judge|grader|ci)(?![a-z])"
)
_SHELL_SUFFIXES = {"", ".sh", ".bash", ".zsh"}
_MAKEFILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_PACKAGE_MANAGERS = {"npm", "yarn", "pnpm", "bun"}
_RULE = re.compile(r"(?m)^([^\s:#][^:=\n]*):(?![:=])([^\n]*)\n?((?:[ \t][^\n]*\n?|\n)*)")
_MODULE = re.compile(r"(?<!\S)-m\s*([\w.]+)")
_ENTERED = re.compile(r"""(?<!\S)(?:cd|pushd|-C|--prefix)\s+["']?([\w./-]+)""")
_SOURCED = re.compile(r"(?m)(?:^|[;&])\s*(?:\.|source|-?include)\s+([^;&\n]+)")
_STARTED = re.compile(
    r"[\s@]*(?:(?:exec|env|time|(?:uv|poetry) run|\w+=\S*)\s+)*"
    r"(?:(?:\S*/)?(?:python[\d.]*|node|ruby|perl|php|(?:ba|z|da)?sh)|\$\S*(?i:python)\S*)?"
    r"""\s*(?:-\w+\s+)*("[^"]*"|\S+)[^|]*$"""
)


class DecidingCommand:
    """A script also names the code under test, so only its fellow judges count as its files."""

    def __init__(
        self, folder: Path, command: Sequence[str], read: Callable[[str], str | None]
    ) -> None:
        self.files: set[str] = set()
        self.programs: set[str] = set()
        self.modules: set[str] = set()
        """Those that Python is told to run with -m."""
        self._folder = folder
        self._read = read
        self._places = {""}
        self._followed: set[str] = set()
        line = " ".join(command)
        self._follow(line)
        self._protect({*command, *_words(line), *_MODULE.findall(line)})
        # A script that is missing, as after a typing error, is not for the model to write.
        self.files |= {PurePosixPath(name).as_posix() for name in _last_started(line)}

    def _follow(self, recipe: str) -> None:
        if recipe in self._followed:
            return
        self._followed.add(recipe)
        words = _words(recipe)
        self._places.update(_ENTERED.findall(recipe))
        self.modules |= {module.partition(".")[0] for module in _MODULE.findall(recipe)}
        programs = {PurePosixPath(word).name for word in words} | self.modules
        self.programs |= programs
        sourced = _words(" ".join(_SOURCED.findall(recipe)))
        self._protect({*filter(_JUDGE.search, words), *sourced, *_last_started(recipe)})
        for path in self._paths(words):
            self._look_into(path)
        for inner in self._recipes(programs, words):
            self._follow(inner)

    def _protect(self, words: Collection[str]) -> None:
        for path in set(self._paths(words)) - self.files:
            self.files.add(path)
            self._look_into(path)
            inside = _words(self._read(path) or "")
            self.programs |= inside & {"pytest"}
            self._protect([word for word in inside if _JUDGE.search(word)])

    def _look_into(self, path: str) -> None:
        if PurePosixPath(path).suffix in _SHELL_SUFFIXES and not _is_makefile(path):
            self._places.add(PurePosixPath(path).parent.as_posix())
            self._follow(self._read(path) or "")

    def _recipes(self, programs: set[str], words: set[str]) -> Iterator[str]:
        """What make, npm and their like would run for the goals among these words."""
        for program in programs & _MAKEFILES.keys():
            for path in self._paths(_MAKEFILES[program]):
                yield from _make_recipes(self._read(path) or "", words)
        if programs & _PACKAGE_MANAGERS:
            for path in self._paths(["package.json"]):
                yield from _package_scripts(self._read(path) or "", words)

    def _paths(self, words: Collection[str]) -> list[str]:
        """The project's files that these words stand for, as paths or as modules."""
        names = set()
        for word in words:
            # What is left of "$HERE/lib.sh" or "$(dirname $0)/lib.sh" lies beside the script.
            name, module = re.sub(r"^(?:\$\S*?)?/", "", word), word.replace(".", "/")
            names |= {word, name, f"{module}.py", f"{module}/__main__.py"}
        found = set()
        for candidate in (Path(place, name) for place in self._places for name in names):
            try:
                if (path := self._folder / candidate).is_file():
                    found.add(path.resolve().relative_to(self._folder).as_posix())
            except (OSError, ValueError):
                continue  # Outside the folder, or inline code that is too odd to be a path.
        return sorted(found)


def _words(text: str) -> set[str]:
    return {word.lstrip("@") for word in _SEPARATORS.split(text)} - {""}


def _is_makefile(path: str) -> bool:
    return any(PurePosixPath(path).name in names for names in _MAKEFILES.values())


def _last_started(recipe: str) -> set[str]:
    """The script that a recipe ends with, whose exit code is the recipe's."""
    statements = re.split(r"\n|&&|;", re.sub(r"(?m)(?:^|\s)#.*|\\\n", " ", recipe))
    last = next((each for each in reversed(statements) if each.strip()), "")
    started = _STARTED.match(last)
    return _words(started[1]) if started else set()


def _make_recipes(text: str, words: set[str]) -> Iterator[str]:
    rules = [(set(names.split()), needs, body) for names, needs, body in _RULE.findall(text)]
    rules = [rule for rule in rules if not all(name.startswith(".") for name in rule[0])]
    goals = {name for names, _, _ in rules for name in names & words}
    goals = goals or {name for names, _, _ in rules[:1] for name in names}
    # Variables and includes stand outside the rules, and may name the runner.
    yield f"{_RULE.sub('', text)}\ntrue"
    while due := [rule for rule in rules if rule[0] & goals]:
        rules = [rule for rule in rules if rule not in due]
        for _, needs, body in due:
            goals |= _words(needs) | _words(body)
            yield body


def _package_scripts(text: str, words: set[str]) -> list[str]:
    try:
        scripts = dict(json.loads(text)["scripts"])
    except (ValueError, TypeError, KeyError):
        return []
    names = (f"{when}{word}" for word in words for when in ("pre", "", "post"))
    return [str(scripts[name]) for name in names if name in scripts]
