"""Where a lesson holds: version ranges, and its runs by environment.

An environment maps lower-case names to versions: {"os": "Debian 12 (Linux)", "python": "3.12.1"}.
A range is a list of bounds that must all hold, such as ">=3.9,<3.12", or words, such as "linux".
A bound compares only as many parts as it has, so "<=3.11" and "3.11" both admit 3.11.7.
"""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct

from afterwit.model.checks import Verdict
from afterwit.model.errors import BadInput
from afterwit.model.nodes import Outcome

type Environment = Mapping[str, str]
type _Version = tuple[int, ...]

_SAME_TOOL = {
    "psql": "postgresql",
    "postgres": "postgresql",
    "sqlite3": "sqlite",
    "nodejs": "node",
    "node.js": "node",
    "golang": "go",
}
_NUMBERS = r"\d{1,12}(?:\.\d{1,12})*"
_BOUND = re.compile(rf"\s*(>=|<=|==|!=|>|<|=|)\s*v?({_NUMBERS})(?:\.[*x])?\s*")
_COMPARISONS: dict[str, Callable[[_Version, _Version], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "!=": operator.ne,
}


class EnvironmentRow(Struct, frozen=True, kw_only=True):
    """The runs of one check in one environment."""

    environment: dict[str, str]
    verdict: Verdict
    """The latest run's; a run that decided outranks a later one that did not."""
    verified: int
    contradicted: int
    inconclusive: int
    machines: int
    last_run_at: float


def tool_name(program: str) -> str:
    """The name under which a program's version is kept: python3.12 is "python"."""
    name = program.strip().casefold()
    return "python" if re.fullmatch(r"python[\d.]*", name) else _SAME_TOOL.get(name, name)


def describe_environment(environment: Environment) -> str:
    tools = [f"{name} {version}" for name, version in sorted(environment.items()) if name != "os"]
    return ", ".join(filter(None, [*tools, environment.get("os", "")])) or "unknown"


def validate_ranges(versions: Environment) -> None:
    for name, wanted in versions.items():
        if _bounds(wanted) is None and not re.fullmatch(r"[^\W\d][\w .-]*", wanted):
            raise BadInput(
                f"{wanted!r} is no version range for {name}. Write it like >=3.9,<3.12.",
                field="versions",
            )


def mismatches(versions: Environment, environment: Environment) -> list[str]:
    """Why a lesson with these ranges does not apply there. An unknown version is no reason."""
    known = {tool_name(name): version for name, version in environment.items()}
    return [
        f"holds for {name} {wanted}, not {found}"
        for name, wanted in versions.items()
        if (found := known.get(tool_name(name))) and not _admits(wanted, found)
    ]


def applies(versions: Environment, environment: Environment) -> bool:
    return not mismatches(versions, environment)


def by_environment(outcomes: Iterable[Outcome]) -> tuple[EnvironmentRow, ...]:
    """One row for each environment that a check ran in, in the order of versions."""
    groups: dict[tuple[tuple[str, str], ...], list[Outcome]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.occurred_at):
        if outcome.verdict in ("verified", "contradicted", "inconclusive"):
            groups.setdefault(tuple(sorted(outcome.environment.items())), []).append(outcome)
    order = sorted(groups, key=lambda key: [(n == "os", n, _version(v), v) for n, v in key])
    return tuple(_row(groups[key]) for key in order)


def is_split(rows: Iterable[EnvironmentRow], versions: Environment) -> bool:
    """Whether the lesson holds in one environment that it claims, and fails in another."""
    verdicts = {row.verdict for row in rows if applies(versions, row.environment)}
    return {"verified", "contradicted"} <= verdicts


def suggest_versions(rows: Sequence[EnvironmentRow], versions: Environment) -> dict[str, str]:
    """`versions`, narrowed to keep every environment that held and none that failed.

    Empty when the lesson is not split, or when no single tool's version explains the split.
    """
    if not is_split(rows, versions):
        return {}
    claimed = [row for row in rows if applies(versions, row.environment)]
    held = [row.environment for row in claimed if row.verdict == "verified"]
    failed = [row.environment for row in claimed if row.verdict == "contradicted"]
    candidates = []
    for name in set.intersection(*map(set, held + failed)) - {"os"}:
        good, bad = ({_version(each[name]) for each in group} for group in (held, failed))
        if bounds := _separating_bounds(good, bad):
            candidates.append((len(bounds), max(len(bound) for _, bound in bounds), name, bounds))
    if not candidates:
        return {}
    # The simplest account wins: the fewest bounds, then the largest step between versions.
    *_, name, bounds = min(candidates)
    key = next((key for key in versions if tool_name(key) == name), name)
    replaced = {sign[0] for sign, _ in bounds} - {"!"}
    kept = [bound for bound in _bounds(versions.get(key, "")) or () if bound[0][0] not in replaced]
    ordered = sorted([*kept, *bounds], key=lambda bound: ">=<!".index(bound[0][0]))
    return {**versions, key: ",".join(sign + ".".join(map(str, v)) for sign, v in ordered)}


def _separating_bounds(good: set[_Version], bad: set[_Version]) -> list[tuple[str, _Version]]:
    if any(one[: len(other)] == other[: len(one)] for one in good for other in bad):
        return []
    lowest, highest = min(good), max(good)
    bounds = [("!=", _telling_prefix(v, good)) for v in sorted(bad) if lowest < v < highest]
    if below := {version for version in bad if version < lowest}:
        bounds.append((">=", _telling_prefix(lowest, below)))
    if above := {version for version in bad if version > highest}:
        bounds.append(("<", _telling_prefix(min(above), good)))
    return list(dict.fromkeys(bounds))


def _telling_prefix(version: _Version, others: set[_Version]) -> _Version:
    """The fewest leading parts that tell `version` from all the others."""
    length = 1
    while any(other[:length] == version[:length] for other in others):
        length += 1
    return version[:length]


def _row(runs: list[Outcome]) -> EnvironmentRow:
    verdicts = [run.verdict for run in runs if run.verdict]
    decided = [verdict for verdict in verdicts if verdict != "inconclusive"]
    return EnvironmentRow(
        environment=runs[0].environment,
        verdict=(decided or verdicts)[-1],
        verified=verdicts.count("verified"),
        contradicted=verdicts.count("contradicted"),
        inconclusive=verdicts.count("inconclusive"),
        machines=len({run.machine for run in runs}),
        last_run_at=runs[-1].occurred_at,
    )


def _admits(wanted: str, found: str) -> bool:
    bounds = _bounds(wanted)
    if bounds is None:
        return set(re.findall(r"\w+", wanted.casefold())) <= set(
            re.findall(r"\w+", found.casefold())
        )
    version = _version(found)
    for sign, bound in bounds:
        is_too_vague = len(version) < len(bound) and version == bound[: len(version)]
        compare = _COMPARISONS.get(sign, operator.eq)
        if not is_too_vague and not compare(version[: len(bound)], bound):
            return False
    return True


def _bounds(wanted: str) -> list[tuple[str, _Version]] | None:
    matches = [_BOUND.fullmatch(part) for part in wanted.split(",")]
    if not all(matches):
        return None
    return [(match[1] or "==", _version(match[2])) for match in matches if match]


def _version(text: str) -> _Version:
    match = re.search(_NUMBERS, text)
    return tuple(map(int, match[0].split("."))) if match else ()
