"""What the links between the lessons in recall amount to: families, duplicates and opposites."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from afterwit.model.nodes import Lesson
from afterwit.model.past_fixes import is_bare_fix
from afterwit.model.records import Scope
from afterwit.review.lineage import count_live, is_live
from afterwit.review.proposals.grouping import Grouping
from afterwit.review.proposals.links import Link
from afterwit.store.store import Store

_LESSONS_A_PROPOSAL = 3


class _Compared(NamedTuple):
    """All that a lesson's place in a group depends on, besides its links."""

    scope: Scope
    project: str


class Groups:
    """They form without regard to rulings, so none replaces a rejected one."""

    def __init__(self, store: Store, links: Sequence[Link]) -> None:
        self.families = Grouping()
        self.duplicates = Grouping()
        self.opposed: dict[str, set[str]] = defaultdict(set)
        """For the first lesson of a pair, the second ones."""
        self.copies: dict[str, dict[str, Link]] = defaultdict(dict)
        """Likewise, of duplicates of which one is private and one shared."""
        self.proposed: set[str] = set()
        """The first members of the families that there is room for."""
        self._store = store
        self._links: Sequence[Link] = ()
        self._at: dict[str, set[Link]] = defaultdict(set)
        self._live: dict[str, _Compared | None] = {}
        self._alike: set[tuple[str, str]] = set()
        self.apply((), links)

    def apply(self, lesson_ids: Collection[str], links: Sequence[Link]) -> set[str]:
        """Returns the lessons whose groups may have changed."""
        if not lesson_ids and links is self._links:
            return set()
        changed = set() if links is self._links else set(links).symmetric_difference(self._links)
        self._links = links
        for link in changed:
            self._at[link.first] ^= {link}
            self._at[link.second] ^= {link}
        ends = {end for link in changed for end in (link.first, link.second)}
        wanted = (ends - self._live.keys()) | (self._live.keys() & lesson_ids)
        found = self._store.get_many(wanted)
        for key in wanted:
            one, now = found.get(key), None
            if (
                one
                and isinstance(one.record, Lesson)
                and is_live(one)
                and not is_bare_fix(one.record)
            ):
                now = _Compared(one.scope, one.record.project)
            if self._live.get(key) != now:
                changed |= self._at[key]
            self._live[key] = now
        touched = ends
        for first, second in {(link.first, link.second) for link in changed}:
            was = second in self.opposed[first], self.copies[first].get(second)
            self._judge(first, second)
            if was != (second in self.opposed[first], self.copies[first].get(second)):
                touched.add(first)
        touched |= self.families.settle() | self.duplicates.settle()
        # Duplicates are proposals too, but they must not crowd out all others.
        room = max(1, count_live(self._store) // _LESSONS_A_PROPOSAL)
        room -= min(len(self._alike), room // 2)
        before, self.proposed = self.proposed, self.families.strongest(room)
        return touched | (before ^ self.proposed)

    def twins(self, lesson_id: str) -> list[str]:
        """Its duplicates, in recall or not."""
        links = (link for link in self._at.get(lesson_id, ()) if link.relation == "duplicate")
        return sorted({end for link in links for end in (link.first, link.second)} - {lesson_id})

    def _judge(self, first: str, second: str) -> None:
        one, other = self._live[first], self._live[second]
        links = {link.relation: link for link in self._at[first] & self._at[second]}
        self.opposed[first].discard(second)
        self.copies[first].pop(second, None)
        self._alike.discard((first, second))
        shared = alike = None
        is_opposed = is_kept_apart = False
        if one and other:
            shared, alike = links.get("shared_rule"), links.get("duplicate")
            # Keeping one of two projects' rules would take it away from the other.
            can_meet = len({one.project, other.project} - {""}) < 2
            if is_opposed := can_meet and "opposite" in links:
                self.opposed[first].add(second)
            if alike:
                self._alike.add((first, second))
            if is_kept_apart := is_opposed or (alike is not None and not can_meet):
                alike = None
            # A parent of both would publish the private one's text. A private copy is asked about
            # on its own, so that the team's items are the same for everyone.
            if one.scope != other.scope:
                self.copies[first] |= {second: alike} if alike else {}
                shared = alike = None
        self.families.relate(first, second, shared, is_apart=is_opposed or "look_alike" in links)
        self.duplicates.relate(first, second, alike, is_apart=is_kept_apart)
