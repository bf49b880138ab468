"""Turns links between pairs into groups that do not overlap."""

from bisect import bisect_left, insort
from collections import defaultdict
from heapq import heappop, heappush
from itertools import product
from typing import NamedTuple

from afterwit.review.proposals.links import Link

MAX_MEMBERS = 6
"""More do not fit side by side. A reviewer can add others, or add them to the parent later."""

# The share of pairs between two groups that must be linked, so that groups do not form by chain.
_COHESION = 0.6
# A group takes in no link that is much weaker than its own, unless it is strong in itself.
_OF_THE_BEST = 0.75
_STRONG = 0.45
# Two lessons that are each much closer to others are leftovers, and no pair.
_OF_THEIR_OWN = 0.85


type Turn = tuple[float, str, str]
"""A link's place in the order of joining: its negated score, and its ends."""

_START: Turn = (float("-inf"), "", "")


class Group(NamedTuple):
    members: tuple[str, ...]
    links: tuple[Link, ...] = ()
    score: float = 0
    """That of its strongest link."""
    formed: Turn = _START

    @property
    def rank(self) -> tuple[float, str]:
        return -self.score, self.members[0]


class Grouping:
    """Joins along the strongest links first, and never puts a pair that is apart together.

    Each lesson remembers the groups that it went through. A change takes back the joins that
    depended on it and plays their turns again, which ends as starting afresh would.
    """

    def __init__(self) -> None:
        self._links: dict[str, dict[str, Link]] = defaultdict(dict)
        self._apart: set[tuple[str, str]] = set()
        self._joins: dict[str, list[Group]] = defaultdict(list)
        self._changed: set[str] = set()
        self.led_by: dict[str, Group] = {}
        """The groups, by their first members."""
        self._ranks: list[tuple[float, str]] = []

    def relate(self, first: str, second: str, link: Link | None, *, is_apart: bool) -> None:
        was = self._links.get(first, {}).get(second), (first, second) in self._apart
        if was == (link, is_apart):
            return
        self._changed |= {first, second}
        (self._apart.add if is_apart else self._apart.discard)((first, second))
        for one, other in ((first, second), (second, first)):
            self._links[one].pop(other, None)
            if link:
                self._links[one][other] = link

    def settle(self) -> set[str]:
        """Acts on the calls of `relate`, and returns the keys of `led_by` that changed."""
        replayed: dict[str, Turn] = {}
        turns: list[Turn] = []
        self._take_back([(key, _START) for key in self._changed], replayed, turns)
        self._changed, played = set(), _START
        while turns:
            if (turn := heappop(turns)) > played and (joined := self._joined(played := turn)):
                self._take_back([(key, turn) for key in joined.members], replayed, turns)
                for key in joined.members:
                    self._joins[key].append(joined)
        return {key for key in replayed if self._take_lead(key)}

    def strongest(self, count: int) -> set[str]:
        return {key for _, key in self._ranks[:count]}

    def _take_lead(self, key: str) -> bool:
        if old := self.led_by.pop(key, None):
            del self._ranks[bisect_left(self._ranks, old.rank)]
        if self._joins[key] and (new := self._joins[key][-1]).members[0] == key:
            self.led_by[key] = new
            insort(self._ranks, new.rank)
        return old != self.led_by.get(key)

    def _take_back(
        self, waiting: list[tuple[str, Turn]], replayed: dict[str, Turn], turns: list[Turn]
    ) -> None:
        while waiting:
            key, start = waiting.pop()
            if key in replayed and replayed[key] <= start:
                continue
            replayed[key] = start
            joins = self._joins[key]
            while joins and joins[-1].formed >= start:
                undone = joins.pop()
                waiting += [(member, undone.formed) for member in undone.members]
            for link in self._links[key].values():
                if (turn := (-link.score, link.first, link.second)) >= start:
                    heappush(turns, turn)

    def _before(self, key: str, turn: Turn) -> Group:
        earlier = (group for group in reversed(self._joins[key]) if group.formed < turn)
        return next(earlier, None) or Group((key,))

    def _joined(self, turn: Turn) -> Group | None:
        score, one, other = -turn[0], self._before(turn[1], turn), self._before(turn[2], turn)
        if one is other or len(one.members) + len(other.members) > MAX_MEMBERS:
            return None
        if score < min(_OF_THE_BEST * max(one.score, other.score), _STRONG):
            return None
        if not (one.links or other.links):
            best = max(link.score for end in turn[1:] for link in self._links[end].values())
            if score < min(_OF_THEIR_OWN * best, _STRONG):
                return None
        across = list(product(one.members, other.members))
        joining = [self._links[a][b] for a, b in across if b in self._links[a]]
        if len(joining) < _COHESION * len(across):
            return None
        if any((min(pair), max(pair)) in self._apart for pair in across):
            return None
        links = (*one.links, *other.links, *joining)
        members = tuple(sorted(one.members + other.members))
        return Group(members, links, max(link.score for link in links), turn)
