"""A first merged lesson, put together offline from its members' own sentences."""

import re
from collections.abc import Iterable, Sequence

from afterwit.model.nodes import Lesson
from afterwit.review.proposals.wording import squeezed, tool_mentions

MERGED = ("rule", "cause", "prevention", "verification")
_TITLE_CHARACTERS = 140


def draft_parent(members: Sequence[Lesson]) -> Lesson:
    """Leads each field with a member that says it generally, and invents nothing."""
    technologies = _distinct(member.component for member in members)
    ranked = {name: most_general_first(members, name) for name in MERGED}
    return Lesson(
        title=headline(ranked["rule"][0]),
        rule=_merged(ranked["rule"], "rule"),
        cause=_merged(ranked["cause"], "cause"),
        prevention=_merged(ranked["prevention"], "prevention"),
        verification=_merged(ranked["verification"], "verification"),
        component=technologies[0] if len(technologies) == 1 else "",
        tags=tuple(tag for tag in members[0].tags if all(tag in m.tags for m in members)),
    )


def most_general_first(members: Sequence[Lesson], name: str) -> list[Lesson]:
    """Members come closest first. Only the closer half may lead, since the last may not belong."""
    core = max(2, (len(members) + 1) // 2)
    leaders = sorted(members[:core], key=lambda each: tool_mentions(getattr(each, name), each))
    return [*leaders, *members[core:]]


def headline(lesson: Lesson) -> str:
    """Its rule's first sentence, which says more of what lessons share than their titles do."""
    sentence = re.split(r"(?<=[.!?])\s", lesson.rule.strip(), maxsplit=1)[0].rstrip(".")
    fits = 0 < len(sentence) <= _TITLE_CHARACTERS
    return " ".join(sentence.split()) if fits else lesson.title


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _merged(members: Sequence[Lesson], name: str) -> str:
    several = len(_distinct(member.component for member in members)) > 1
    lines: dict[str, str] = {}
    for member in members:
        text = getattr(member, name).strip()
        is_specific = bool(lines) or tool_mentions(text, member) > 0
        label = f"{member.component}: " if several and member.component and is_specific else ""
        if text:
            lines.setdefault(squeezed(text), label + text)
    return "\n".join(lines.values())


def _distinct(texts: Iterable[str]) -> list[str]:
    return list({text.casefold(): text for text in texts if text}.values())
