"""Whether a fix step that passed has shown anything."""

import re

from afterwit.model.checks import Check

# They succeed whatever is wrong.
_IDLE = frozenset(
    "true : exit return echo printf cd pwd export unset set sleep if then else fi do done".split()  # noqa: SIM905
)
_WRAPPERS = frozenset({"env", "exec", "command", "time", "!"})
_PRINTING = frozenset({"echo", "printf"})
_SWALLOWED = re.compile(r"\|\|\s*(true|:|exit 0|echo\b.*)\s*$")


def runs_what_failed(check: Check) -> bool:
    """It must use a program that the failing step uses, on something that this step names.

    Another program on the same file counts too, since changing the command can be the fix.
    """
    failing, fixed = _commands(check.reproduce), _commands(check.fix)
    work, retry = ([c for c in each if c[0] not in _IDLE] for each in (failing, fixed))
    if all(command[0] == "false" for command in work):
        # The step only prints its error, and there is nothing to run again but the printing.
        return bool(retry) or any(command[0] in _PRINTING for command in fixed)
    words, again = ({word for command in each for word in command} for each in (work, retry))
    scripts = {word for command in work for word in command[1:] if _is_file(word, check)}
    if scripts:
        return bool(scripts & again) or any(_is_file(word, check) for word in again - words)
    same_program = {_program(c) for c in work} & {_program(c) for c in retry}
    only_asks = all(command[1:] in (["--version"], ["--help"]) for command in retry)
    return not only_asks and bool(same_program or {w for w in words & again if w[0] != "-"})


def hides_its_failure(check: Check) -> bool:
    return bool(_SWALLOWED.search(check.fix))


def _commands(script: str) -> list[list[str]]:
    """Roughly: each simple command's words, without its variables and wrappers."""
    commands = []
    for part in re.split(r"[\n;|&(){}`]", re.sub(r"(?m)(^|\s)#.*", "", script)):
        words = [word.removeprefix("./") for word in re.findall(r"[^\s'\"<>]+", part)]
        while words and (words[0] in _WRAPPERS or re.match(r"\w+=", words[0])):
            del words[0]
        if words := list(filter(None, words)):
            commands.append([words[0].removeprefix("/usr").removeprefix("/bin/"), *words[1:]])
    return commands


def _program(command: list[str]) -> str:
    return command[0].rpartition("/")[2].rstrip("0123456789.")


def _is_file(word: str, check: Check) -> bool:
    return word in check.files or word in check.fix_files
