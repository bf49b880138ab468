"""Proposed generalizations, duplicates, and rules that oppose each other."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from afterwit.model.nodes import Lesson
from afterwit.model.records import Stored
from afterwit.review.items import DEFER, Choice, Item, item_id, subject_of
from afterwit.review.lineage import is_parent, parent_among, top_of
from afterwit.review.proposals.drafting import listed, shared_words
from afterwit.review.proposals.grouping import Group
from afterwit.review.queues.state import Among, ReviewState, Source, Subjects, scope_of
from afterwit.text.words import terms_of_word

_THEMES = 4
_GENERALIZE = (Choice("generalize", "Approve"), Choice("dismiss", "Reject"), DEFER)
_OPPOSED = (Choice("merge", "Keep one"), Choice("dismiss", "Both hold"), DEFER)
_MERGE = (
    Choice("merge", "Keep one"),
    Choice("dismiss", "They differ"),
    Choice("generalize", "Generalize instead"),
    DEFER,
)


def _generalization(state: ReviewState, first: str) -> Iterator[Item]:
    found = state.groups.families.led_by[first]
    lessons = {lesson.id: lesson for lesson in state.lessons(found.members)}
    tops = {top.id: top for top in (top_of(state, lesson) for lesson in lessons.values())}
    weighed = (state.was_weighed("generalization", ids) for ids in (found.members, list(tops)))
    if len(tops) > 1 and len(lessons) == len(found.members) and not any(weighed):
        members = tuple(sorted(tops.values(), key=partial(_closest_first, found)))
        item = Item(
            id=item_id("group", subject_of(*tops), members),
            queue="generalization",
            title="",
            why=_why_together(members),
            lessons=members,
            choices=_GENERALIZE,
            since=max(member.created_at for member in members),
            scope=scope_of(members),
            similarity=found.score,
        )
        item = state.with_draft(item)
        yield replace(item, title=item.draft_for(members).title)


def _duplicates(state: ReviewState, first: str) -> Iterator[Item]:
    copies = sorted(state.groups.copies.get(first, {}).items())
    pairs = [Group((first, second), (link,), link.score) for second, link in copies]
    for found in filter(None, [state.groups.duplicates.led_by.get(first), *pairs]):
        members = tuple(sorted(state.lessons(found.members), key=_best_first))
        if len(members) < 2 or state.was_weighed("duplicate", found.members):
            continue
        yield Item(
            id=item_id("duplicate", subject_of(*found.members), members),
            queue="duplicate",
            title=members[0].record.title,
            why=f"These {len(members)} lessons seem to say the same. "
            "The one that is kept supersedes the rest.",
            lessons=members,
            choices=_MERGE,
            since=max(member.created_at for member in members),
            scope=scope_of(members),
            similarity=found.score,
        )


def _opposite_rules(state: ReviewState, first: str) -> Iterator[Item]:
    for second in sorted(state.groups.opposed[first]):
        members = tuple(sorted(state.lessons([first, second]), key=_best_first))
        ids = [member.id for member in members]
        if len(ids) == 2 and not state.was_weighed("conflict", ids):
            yield Item(
                id=item_id("opposed", subject_of(*ids), members),
                queue="conflict",
                title=members[0].record.title,
                why="These lessons use nearly the same words, and seem to say opposite things. "
                "The one that is kept supersedes the other.",
                lessons=members,
                choices=_OPPOSED,
                since=max(member.created_at for member in members),
                scope=scope_of(members),
            )


def _proposed(state: ReviewState, among: Among) -> Subjects:
    groups = state.groups
    firsts = groups.proposed if among is None else groups.proposed.intersection(among)
    return {first: groups.families.led_by[first].rank for first in firsts}


def _duplicated(state: ReviewState, among: Among) -> Subjects:
    led_by, copies = state.groups.duplicates.led_by, state.groups.copies
    firsts = [*led_by, *copies] if among is None else among
    return {
        k: led_by[k].rank if k in led_by else (0, k) for k in firsts if k in led_by or copies.get(k)
    }


def _opposed(state: ReviewState, among: Among) -> Subjects:
    opposed = state.groups.opposed
    return {first: first for first in (opposed if among is None else among) if opposed.get(first)}


def _closest_first(found: Group, lesson: Stored[Lesson]) -> tuple[bool, float, str]:
    own = (link.score for link in found.links if lesson.id in (link.first, link.second))
    return not is_parent(lesson), -sum(own), lesson.id


def _best_first(lesson: Stored[Lesson]) -> tuple[bool, bool, bool, bool, float, str]:
    record = lesson.record
    reach = (lesson.scope != "team", bool(record.project))
    return (*reach, record.state != "approved", record.check is None, lesson.created_at, lesson.id)


def _why_together(members: tuple[Stored[Lesson], ...]) -> str:
    technologies = list(dict.fromkeys(m.record.component for m in members if m.record.component))
    spellings = shared_words([member.record for member in members])
    by_term = {terms_of_word(word): word for word in reversed(spellings)}
    themes = [word for word in spellings if word in by_term.values()][:_THEMES]
    sentences = ["Their causes and rules read alike."]
    if not all(member.record.cause for member in members):
        sentences = ["Their rules read alike, but not all of them state a cause."]
    if themes:
        sentences.append(f"They speak of {listed([f'“{theme}”' for theme in themes])}.")
    if len(technologies) > 1:
        sentences.append(f"They span {listed(technologies)}.")
    if parent_among(members):
        sentences.append("The first is a parent already, which the others would join.")
    return " ".join(sentences)


GENERALIZATIONS = Source(_proposed, _generalization)
DUPLICATES = Source(_duplicated, _duplicates)
OPPOSITE_RULES = Source(_opposed, _opposite_rules)
