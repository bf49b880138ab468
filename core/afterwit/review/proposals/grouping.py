"""Turns links between pairs into groups that do not overlap."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import product

from afterwit.review.proposals.links import Link

MAX_MEMBERS = 6
"""More do not fit side by side. A reviewer can add others, or add them to the parent later."""

STRONG = 0.36
"""On the benchmark's sets, over half of the groups from this score up share a labelled rule."""

# The share of pairs between two groups that must be linked, so that groups do not form by chain.
_COHESION = 0.6
_COHESION_IF_STRONG = 0.5
# A close group takes in no weak link that is much weaker than its own.
_OF_THE_BEST = 0.8


@dataclass(frozen=True, slots=True)
class Group:
    members: tuple[str, ...]
    links: tuple[Link, ...]

    @property
    def score(self) -> float:
        return max(link.score for link in self.links)


def group(links: Iterable[Link], apart: Collection[frozenset[str]] = ()) -> list[Group]:
    """Joins along the strongest links first, and never puts a pair in `apart` together."""
    ordered = sorted(links, key=lambda link: (-link.score, link.first, link.second))
    by_pair = {frozenset((link.first, link.second)): link for link in ordered}
    groups: dict[str, Group] = {}
    for link in ordered:
        one, other = (groups.get(end) or Group((end,), ()) for end in (link.first, link.second))
        if one is other or len(one.members) + len(other.members) > MAX_MEMBERS:
            continue
        across = [frozenset(pair) for pair in product(one.members, other.members)]
        joining = [by_pair[pair] for pair in across if pair in by_pair]
        best = max((own.score for own in (*one.links, *other.links)), default=0)
        if link.score < min(_OF_THE_BEST * best, STRONG):
            continue
        needed = _COHESION_IF_STRONG if link.score >= STRONG else _COHESION
        if len(joining) < needed * len(across) or any(pair in apart for pair in across):
            continue
        members = tuple(sorted(one.members + other.members))
        groups.update(dict.fromkeys(members, Group(members, (*one.links, *other.links, *joining))))
    distinct = {found.members: found for found in groups.values()}
    return sorted(distinct.values(), key=lambda found: (-found.score, found.members))
