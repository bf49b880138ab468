"""A first merged lesson, put together offline from its members' own sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from afterwit.model.nodes import Lesson
from afterwit.review.proposals.wording import squeezed, terms_of, tool_mentions

_MERGED = ("rule", "cause", "prevention", "verification")
_TITLE_CHARACTERS = 140


def draft_parent(members: Sequence[Lesson]) -> Lesson:
    """Leads each field with the member that says it most generally, and invents nothing."""
    technologies = _distinct(member.component for member in members)
    use = Counter(stem for member in members for stem in terms_of(member))
    ranked = {name: _most_general_first(members, name, use) for name in _MERGED}
    return Lesson(
        title=headline(ranked["rule"][0]),
        rule=_merged(ranked["rule"], "rule"),
        cause=_merged(ranked["cause"], "cause"),
        prevention=_merged(ranked["prevention"], "prevention"),
        verification=_merged(ranked["verification"], "verification"),
        component=technologies[0] if len(technologies) == 1 else "",
        tags=tuple(tag for tag in members[0].tags if all(tag in m.tags for m in members)),
    )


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


def _most_general_first(members: Sequence[Lesson], name: str, use: Counter[str]) -> list[Lesson]:
    """Fewest mentions of tools first, and then most words that the other members have too."""

    def specificity(member: Lesson) -> tuple[int, float]:
        text = getattr(member, name)
        stems = terms_of(Lesson(rule=text, component=member.component))
        return tool_mentions(text, member), -sum(use[stem] for stem in stems) / (len(stems) + 1)

    return sorted(members, key=specificity)


def _distinct(texts: Iterable[str]) -> list[str]:
    return list({text.casefold(): text for text in texts if text}.values())
