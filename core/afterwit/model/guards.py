"""A lesson's guard: a description of the code that repeats its mistake. It runs no command."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

MOST_GUARDS = 20
MOST_EXAMPLES = 200
LONGEST_EXAMPLE = 20_000
LONGEST_EXPRESSION = 20_000
_DEEPEST_RULE = 40
DRAFT_GUARD = "draft_guard"
"""The action of a held edit that holds one guard, which a model drafted."""


class Guard(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """It has one of `pattern`, `rule` and `regex`."""

    language: str = ""
    """Needed by a pattern or rule. With a regex, it picks the files and leaves out comments."""
    pattern: str = ""
    rule: dict[str, Any] = {}
    constraints: dict[str, Any] = {}
    utils: dict[str, Any] = {}
    """These four are ast-grep's."""
    regex: str = ""
    paths: tuple[str, ...] = ()
    """Globs, as in .gitignore."""
    only_if: str = ""
    unless: str = ""
    """Regular expressions that the whole file must, and must not, match."""
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()
    off: bool = False

    def __post_init__(self) -> None:
        """Checked as it is decoded, so that nothing that walks a stored rule can overflow."""
        level: list[Any] = [self.rule, self.constraints, self.utils]
        for _ in range(_DEEPEST_RULE):
            nested = (each.values() if isinstance(each, dict) else each for each in level)
            if not (level := [v for each in nested for v in each if isinstance(v, dict | list)]):
                return
            if len(level) > LONGEST_EXPRESSION:  # YAML's aliases can multiply it at each level
                break
        raise ValueError(f"a guard's rule is too large, or over {_DEEPEST_RULE} deep")


def expression_of(guard: Guard) -> dict[str, Any]:
    """All that decides what it matches."""
    fields: dict[str, Any] = msgspec.to_builtins(guard)
    return {name: value for name, value in fields.items() if name not in ("bad", "good", "off")}


def joined_guards(guards: Iterable[Guard]) -> tuple[Guard, ...]:
    """The first of those with one expression."""
    kept: dict[bytes, Guard] = {}
    for guard in guards:
        kept.setdefault(msgspec.json.encode(expression_of(guard), order="sorted"), guard)
    return tuple(kept.values())[:MOST_GUARDS]


def guard_sections(guard: Guard) -> list[tuple[str, str]]:
    """Every part as (heading, text), with characters that could hide text spelled out."""
    trees = {"Rule": guard.rule, "Constraints": guard.constraints, "Utilities": guard.utils}
    sections = [
        ("State", "switched off" if guard.off else ""),
        ("Language", guard.language),
        ("Paths", ", ".join(guard.paths)),
        ("Pattern", guard.pattern),
        *((name, msgspec.json.encode(tree).decode()) for name, tree in trees.items() if tree),
        ("Regex", guard.regex),
        ("Only if the file has", guard.only_if),
        ("Unless the file has", guard.unless),
        *(("Bad", example) for example in guard.bad),
        *(("Good", example) for example in guard.good),
    ]
    return [
        (name, "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text))
        for name, whole in sections
        if (text := whole.strip("\n"))
    ]


def guards_as_text(guards: Iterable[Guard]) -> str:
    return "\n\n".join(
        "\n".join(
            f"{name}:\n    {text.replace('\n', '\n    ')}" if "\n" in text else f"{name}: {text}"
            for name, text in guard_sections(guard)
        )
        for guard in guards
    )
