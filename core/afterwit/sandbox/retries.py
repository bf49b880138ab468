"""Whether a changed command is another try at the work of one that failed."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from afterwit.model.environments import tool_name
from afterwit.sandbox.jobs import split_command

# Words in front of the program that does the work.
_WRAPPERS = re.compile(r"env|npx|(uv|poetry|pdm|pipenv|hatch) run|(bundle|pnpm) exec|python -m")
_DOES_NO_WORK = re.compile(
    r"-[hV]|--?(help|version|dry-run|no-run|list(-?[tT]ests)?|co|collect-only)"
    r"|.*(skip-?[tT]ests|test\.skip|[fF]ailure\.[iI]gnore|exit-zero).*|\|\||;|true"
)
_PICKS_TESTS = re.compile(
    r"(-[kmtg]|--?(run|skip|deselect|ignore[\w-]*|exclude|grep|filter|tests?|lib|doc|short|Dtest"
    r"|test-?([nN]ame|skip|Path(Ignore)?)-?[pP]atterns?))(=.*)?"
)


def is_retry(failed: Sequence[str], passed: Sequence[str], folder: Path, of_tests: bool) -> bool:
    """A command that passes by doing something else, or less, has fixed nothing."""
    old, new = _work(failed), _work(passed)
    if old[:1] != new[:1] or _action(old, folder) != _action(new, folder):
        return False
    paths = [{word for word in words[1:] if _is_path(word, folder)} for words in (old, new)]
    if not paths[0] <= paths[1]:
        return False
    added = [(before, word) for before, word in pairwise(new) if word not in old[1:]]
    if any(_DOES_NO_WORK.fullmatch(word) for _, word in added):
        return False
    return not of_tests or not any(
        _PICKS_TESTS.fullmatch(word)
        or _PICKS_TESTS.fullmatch(before)
        or (word[:1] != "-" and (before[:1] != "-" or _is_path(word.partition("::")[0], folder)))
        for before, word in added
    )


def _work(command: Sequence[str]) -> list[str]:
    """The program, without its place or version, and its arguments."""
    words = list(split_command(command)[1])
    if not words:
        return []
    words[0] = tool_name(Path(words[0]).name)
    if words[0] in ("sh", "bash") and words[2:] and re.fullmatch(r"-\w*c", words[1]):
        with suppress(ValueError):
            return _work(shlex.split(words[2].replace(";", " ; ")))
    for length in (1, 2):
        if words[length:] and _WRAPPERS.fullmatch(" ".join(words[:length])):
            return _work(words[length:])
    return words


def _action(words: Sequence[str], folder: Path) -> str:
    """A subcommand such as `test`, or a program that is given on the command line."""
    for before, word in pairwise(words):
        if (before in ("-c", "-e") and " " in word) or "(" in word:
            return word
    plain = [word for before, word in pairwise(words) if word[:1] not in "-+"]
    is_action = (
        plain and re.fullmatch(r"[a-z][a-z:-]*", plain[0]) and not _is_value(words, plain[0])
    )
    if not is_action or (folder / plain[0]).is_file():
        return ""
    return " ".join(plain[:2]) if plain[0] == "run" else plain[0]


def _is_value(words: Sequence[str], word: str) -> bool:
    """After an option it may be that option's value, unless nothing else could be the action."""
    before = words[words.index(word, 1) - 1]
    return before[:1] == "-" and before not in ("-q", "-B", "-s", "--quiet", "--offline")


def _is_path(word: str, folder: Path) -> bool:
    with suppress(OSError):
        return bool(word) and (folder / word).exists()
    return False
