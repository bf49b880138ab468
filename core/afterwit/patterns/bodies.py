"""Patterns that a parser reads as something else outside a function.

Alone, Go's `http.Get($URL)` is a type conversion. So is its example, and the guard would pass its
proof and then find no call.
"""

from functools import lru_cache
from typing import Any

from ast_grep_py import SgRoot

_AROUND = {
    "go": ("func f() {\n_ = ", "\n}"),
    **dict.fromkeys(("c", "cpp", "dart"), ("void f() {\nx = ", ";\n}")),
    "solidity": ("contract C { function f() {\nx = ", ";\n} }"),
}


def also_in_bodies(rule: Any, language: str) -> Any:
    """Each pattern of the rule also matches as the expression that it is inside a function."""
    if language not in _AROUND or not isinstance(rule, dict | list):
        return rule
    if isinstance(rule, list):
        return [also_in_bodies(each, language) for each in rule]
    rule = {key: also_in_bodies(value, language) for key, value in rule.items()}
    if isinstance(code := rule.get("pattern"), str) and (inner := _as_expression(code, language)):
        either = {"any": [{"pattern": rule.pop("pattern")}, {"pattern": inner}]}
        rule["all"] = [either, *rule.get("all", ())]
    return rule


@lru_cache(maxsize=1024)
def _as_expression(pattern: str, language: str) -> dict[str, str] | None:
    before, after = _AROUND[language]
    plain = pattern.strip().replace("$", "x")
    for node in SgRoot(before + plain + after, language).root().find_all(pattern="$NODE"):
        if node.text() == plain and node.kind().endswith("_expression"):
            return {"context": before + pattern.strip() + after, "selector": node.kind()}
    return None
