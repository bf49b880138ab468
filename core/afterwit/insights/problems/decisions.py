"""Lays people's decisions over the groups. Pure.

A part is a group, or the failures that one split took out. A problem is the parts that merges join.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from afterwit.insights.problems.problem import Decided, Member
from afterwit.model.triage import Triage


class Place(NamedTuple):
    root: str
    member: Member


class Plan:
    """Replays the decisions in their order. Each is about where its failures were at its turn."""

    def __init__(self, decisions: Mapping[str, Triage], places: Mapping[str, Place]) -> None:
        self.roots: set[str] = set()
        """The groups that any decision reaches."""
        self._places = places
        self._split_failures: dict[str, str] = {}
        self._split_keys: dict[str, str] = {}
        self._merged_into: dict[str, str] = {}
        self._decided: dict[str, Decided] = {}
        for key, decision in sorted(decisions.items(), key=lambda item: (item[1].turn, item[0])):
            self._replay(key.partition("_")[2], decision)

    def problem_of(self, root: str, member: Member) -> str:
        """The part that stands for the failure's problem."""
        part = self._split_failures.get(member.id) or self._split_keys.get(member.key, root)
        return self.joined(part)

    def joined(self, part: str) -> str:
        while part in self._merged_into:
            part = self._merged_into[part]
        return part

    def decided(self, part: str) -> Decided:
        return self._decided.get(part, Decided())

    def _replay(self, key: str, decision: Triage) -> None:
        places = self._known(decision.failures)
        self.roots.update(place.root for place in places)
        parts = list(dict.fromkeys(self.problem_of(*place) for place in places))
        if decision.choice == "split":
            self._split_failures |= {place.member.id: key for place in places}
            whole = set(decision.with_repeats).intersection(decision.failures)
            self._split_keys |= {place.member.key: key for place in self._known(whole)}
        elif decision.choice == "merge" and parts:
            each = [self.decided(part) for part in parts]
            self._merged_into |= dict.fromkeys(parts[1:], parts[0])
            self._decided[parts[0]] = Decided(
                title=next((one.title for one in each if one.title), ""),
                is_ignored=all(one.is_ignored for one in each),
                resolved_at=max(one.resolved_at for one in each),
            )
        else:
            self._decided |= {part: _after(decision, self.decided(part)) for part in parts}

    def _known(self, failures: Iterable[str]) -> list[Place]:
        return [self._places[failure] for failure in failures if failure in self._places]


def _after(decision: Triage, before: Decided) -> Decided:
    if decision.choice == "rename":
        return before._replace(title=" ".join(decision.title.split()))
    if decision.choice == "resolve":
        return before._replace(is_ignored=False, resolved_at=decision.at)
    return before._replace(is_ignored=decision.choice == "ignore")
