import itertools
import random

import pytest

from afterwit.model.events import Header, payload_hash, signed_event
from afterwit.model.membership import (
    Admitted,
    Founded,
    PolicySet,
    Removed,
    RoleChanged,
    part_for,
    team_id,
)
from afterwit.model.roster import NEEDS_LEAD, WAS_REMOVED, fold_roster

TEAM = team_id("founder", "nonce")


class History:
    """Membership events whose clocks a test chooses, as a dishonest author could."""

    def __init__(self, **roles):
        self.events = []
        self.add("founder", 1, Founded(team_name="Platform", name="founder", nonce="nonce"))
        for clock, (key, role) in enumerate(roles.items(), start=2):
            self.admit("founder", clock, key, role)

    def add(self, author, clock, act):
        parts = [part_for(act)]
        header = Header(
            type=act.type,
            author=author,
            clock=clock,
            previous="",
            time=0,
            scope="team",
            team=TEAM,
            payload_hash=payload_hash(parts),
        )
        self.events.append(signed_event(header, parts, lambda _: b""))
        return self.events[-1].id

    def admit(self, author, clock, key, role):
        return self.add(author, clock, Admitted(device=key, person=key, name=key, role=role))

    def remove(self, author, clock, key, *accepted):
        return self.add(author, clock, Removed(person=key, accepted={key: accepted}))

    def fold(self):
        return fold_roster(TEAM, self.events, lambda author, heads: heads)

    def roles(self):
        return {key: device.role for key, device in self.fold().devices.items() if device.role}


def test_nobody_else_can_found_the_team():
    history = History()
    history.events.clear()
    history.add("stranger", 1, Founded(team_name="Mine", name="stranger", nonce="nonce"))
    assert history.roles() == {}


@pytest.mark.parametrize("author", ["reviewer", "member", "stranger"])
def test_only_a_lead_changes_the_roster(author):
    history = History(reviewer="reviewer", member="member")
    before = history.roles()
    event = history.add(author, 10, RoleChanged(person=author, role="lead", accepted={}))
    assert history.roles() == before
    assert history.fold().rejections == {event: NEEDS_LEAD}


def test_removal_rejects_what_the_lead_had_not_seen_whatever_its_clock():
    history = History(leaver="reviewer")
    history.remove("founder", 20, "leaver", "seen")
    roster = history.fold()
    assert roster.standing("leaver", (10, "seen")).role == "reviewer"
    assert roster.standing("leaver", (5, "back-dated")).rejection == WAS_REMOVED
    assert roster.standing("leaver", (30, "later")).rejection == WAS_REMOVED


def test_promotion_does_not_reach_back():
    history = History(rising="member")
    history.add("founder", 20, RoleChanged(person="rising", role="reviewer", accepted={}))
    roster = history.fold()
    assert roster.standing("rising", (10, "before")).role == "member"
    assert roster.standing("rising", (30, "after")).role == "reviewer"


def test_removed_lead_cannot_back_date_a_coup():
    history = History(deputy="lead")
    honest = history.admit("deputy", 5, "hire", "member")
    history.remove("founder", 20, "deputy", honest)
    history.admit("deputy", 6, "puppet", "lead")
    history.remove("puppet", 7, "founder")
    history.remove("deputy", 8, "founder", *(event.id for event in history.events[:2]))
    assert history.roles() == {"founder": "lead", "hire": "member"}


def test_a_later_lead_can_remove_the_founder():
    history = History(deputy="lead", hire="member")
    seen = [event.id for event in history.events]
    history.remove("deputy", 20, "founder", *seen)
    history.admit("founder", 6, "puppet", "lead")
    history.remove("founder", 7, "hire")
    assert history.roles() == {"deputy": "lead", "hire": "member"}


def test_the_last_lead_stays():
    history = History(hire="member")
    history.remove("founder", 20, "founder", *(event.id for event in history.events))
    assert history.roles() == {"founder": "lead", "hire": "member"}


def test_second_approval_cannot_be_dodged_by_a_low_clock():
    history = History(reviewer="reviewer")
    history.add("founder", 20, PolicySet(second_approval=True, accepted={"reviewer": ("seen",)}))
    roster = history.fold()
    assert not roster.standing("reviewer", (10, "seen")).needs_second_person
    assert roster.standing("reviewer", (10, "back-dated")).needs_second_person


@pytest.mark.parametrize("seed", range(20))
def test_any_quarrel_ends_the_same_in_any_order_and_leaves_a_lead(seed):
    chance = random.Random(seed)
    history = History(second="lead", third="lead")
    people = ["founder", "second", "third", "fourth"]
    for author, target in chance.sample(list(itertools.product(people, people)), 8):
        seen = [event.id for event in history.events if chance.random() < 0.7]
        if chance.random() < 0.6:
            history.remove(author, chance.randint(2, 12), target, *seen)
        else:
            history.admit(author, chance.randint(2, 12), target, "lead")
    roles = history.roles()
    chance.shuffle(history.events)
    assert history.roles() == roles
    assert "lead" in roles.values()
