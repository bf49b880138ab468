"""Words without which a guard cannot match, so that most guards never meet most files.

Leaving a word out is always safe: it only costs time.
"""

import re
from typing import Any

from afterwit.model.guards import Guard

type Needs = list[tuple[str, ...]]
"""A file must hold one word of each tuple."""

_PATTERN_WORD = re.compile(r"(?<![\w$\\])[A-Za-z_]\w+", re.ASCII)
_REGEX_PART = re.compile(
    r"\\(?:N\{[^}]*\}|[xuU][0-9a-fA-F]{0,8}|\d+|.)|\[\^?\]?(?:\\.|[^\]\\])*+\]"
    r"|\(\?(?::|P<\w+>|[aiLmsux]*(?:-[imsx]+)?:)|\{\d*,?\d*\}|\w+|.",
    re.DOTALL | re.ASCII,
)
_ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))
# Reading a regex of open brackets takes quadratic time, and this runs under no limit.
_LONGEST_READ = 2000


def needs_of(guard: Guard) -> Needs:
    own = (
        _of_regex(guard.regex)
        if guard.regex
        else _of_rule(guard.rule or {"pattern": guard.pattern})
    )
    return own + _of_regex(guard.only_if) if guard.only_if else own


def words_in(text: str) -> str:
    """Each once, which leaves about a tenth of a file to search."""
    words = text.casefold().encode("ascii", "replace").translate(_ONLY_WORDS).split()
    return b" ".join(set(words)).decode()


def may_match(needs: Needs, words: str) -> bool:
    return all(any(map(words.__contains__, choice)) for choice in needs)


def _of_rule(rule: Any) -> Needs:
    if not isinstance(rule, dict):
        return []
    needs: Needs = []
    for key, value in rule.items():
        if key == "pattern" and isinstance(value, str) and not re.search(r"#|//|/\*|--\s", value):
            needs += [(word.lower(),) for word in _PATTERN_WORD.findall(value)]
        elif key == "regex" and isinstance(value, str) and not re.search(r"\\[pP]|\[:", value):
            needs += _of_regex(value)
        elif key in ("inside", "has", "precedes", "follows"):
            needs += _of_rule(value)
        elif key in ("all", "any") and isinstance(value, list):
            each = [_of_rule(inner) for inner in value]
            needs += _either(each) if key == "any" else [one for many in each for one in many]
    return sorted(needs, key=_rarity, reverse=True)


def _of_regex(regex: str) -> Needs:
    if len(regex) > _LONGEST_READ:
        return []
    if re.search(r"\(\?[a-z]*x", regex):
        regex = re.sub(r"(\\.|\[(?:\\.|[^\]\\])*+\])|#.*|\s", lambda m: m[1] or "", regex)
    parts = _REGEX_PART.findall(regex)
    # For each open group, whether it must be matched, and what each of its branches needs.
    groups: list[tuple[bool, list[Needs]]] = [(True, [[]])]
    for part, after in zip(parts, [*parts[1:], ""], strict=False):
        is_optional = after in ("?", "*") or after.startswith("{")
        branches = groups[-1][1]
        if part.startswith("("):
            groups.append((part != "(" or after != "?", [[]]))
        elif part == ")" and len(groups) > 1:
            if groups.pop()[0] and not is_optional:
                groups[-1][1][-1] += _either(branches)
        elif part == "|":
            branches.append([])
        elif part.isascii() and part.isidentifier() and len(part) > 1 + is_optional:
            branches[-1].append((part[: len(part) - is_optional].lower(),))
    return sorted(_either(groups[0][1]), key=_rarity, reverse=True)


def _either(branches: list[Needs]) -> Needs:
    if len(branches) == 1:
        return branches[0]
    if not (branches and all(branches)):
        return []
    return [tuple(word for needs in branches for word in max(needs, key=_rarity))]


def _rarity(choice: tuple[str, ...]) -> int:
    return min(map(len, choice))
