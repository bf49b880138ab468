"""A guard as the texts of a form, and back."""

import re
import zlib
from typing import Any, NamedTuple

import msgspec

from afterwit import BadInput
from afterwit.api.guards import Guard, parse_guard
from afterwit.window import expression_of

_TREES = ("rule", "constraints", "utils")
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")


class GuardTexts(NamedTuple):
    kind: str
    """Pattern, rule or regex, in lower case."""
    language: str
    expression: str
    paths: str
    only_if: str
    unless: str
    bad: tuple[str, ...]
    good: tuple[str, ...]

    @classmethod
    def of(cls, guard: Guard) -> "GuardTexts":
        kind, expression = "pattern", guard.pattern
        if guard.regex:
            kind, expression = "regex", guard.regex
        elif guard.rule or guard.constraints or guard.utils:
            trees = (guard.rule or {"pattern": guard.pattern}, guard.constraints, guard.utils)
            named = {name: tree for name, tree in zip(_TREES, trees, strict=True) if tree}
            kind, expression = "rule", _as_yaml(named)
        reach = (", ".join(guard.paths), guard.only_if, guard.unless)
        return cls(kind, guard.language, expression, *reach, guard.bad, guard.good)

    def guard(self) -> Guard:
        """Blank examples are left out. Raises `BadInput` for a rule that cannot be read."""
        expression = self.expression.strip("\n")
        trees = _parse_rule(expression) if self.kind == "rule" else {self.kind: expression}
        return parse_guard(
            {
                "language": self.language,
                "paths": [glob.strip() for glob in _GLOB.findall(self.paths) if glob.strip()],
                "only_if": self.only_if,
                "unless": self.unless,
                "bad": list(filter(str.strip, self.bad)),
                "good": list(filter(str.strip, self.good)),
                **trees,
            }
        )


def key_of(guard: Guard) -> str:
    """Tells it from the lesson's others, whatever their order."""
    return f"{zlib.crc32(msgspec.json.encode(expression_of(guard), order='sorted')):08x}"


def _as_yaml(trees: dict[str, Any]) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> Any:
            return super().represent_scalar(tag, value, "|" if "\n" in value else style)

        def ignore_aliases(self, data: Any) -> bool:
            return True

    try:
        return yaml.dump(trees, None, Dumper, sort_keys=False, allow_unicode=True, width=500)
    except RecursionError:  # a teammate can sign anything; JSON is YAML too
        return msgspec.json.encode(trees).decode()


def _parse_rule(text: str) -> dict[str, Any]:
    """A whole ast-grep file, as its playground gives it, or only what stands under `rule`."""
    import yaml

    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
            raise BadInput("A rule cannot have YAML aliases. Put the shared part under utils.")
        tree = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" in line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", "") or "it cannot be read"
        raise BadInput(f"The rule is not valid YAML{where}: {problem}.") from error
    if not isinstance(tree, dict):
        raise BadInput("A rule has named parts, as in `kind: call`. For code, choose Pattern.")
    return {name: tree.get(name) for name in _TREES} if "rule" in tree else {"rule": tree}
