"""Where a parent's text starts without a model: in its most general member, as that stands."""

import re
from collections import Counter
from collections.abc import Sequence

from afterwit.model.nodes import Lesson
from afterwit.text.sentences import first_sentence
from afterwit.text.topics import names_a_topic
from afterwit.text.words import matching_words, terms, words

MERGED = ("rule", "cause", "prevention", "verification")
OPENING = 600
"""The characters of a field that are compared, and shown side by side."""

_TITLE_CHARACTERS = 140
_CODE = re.compile(r"\w[_.(]\w|[a-z][A-Z]|\(\)|--?\w*=|\s--?\w|[=$`@]|\b[A-Z]{2,}\b")


def draft_parent(members: Sequence[Lesson]) -> Lesson:
    """One member's rule, with those of its other fields that name no tool."""
    lead = most_general(members)
    cause, prevention, verification = (
        "" if _particulars(text, lead) else text
        for text in (lead.cause, lead.prevention, lead.verification)
    )
    has_one_technology = len({member.component.casefold() for member in members}) == 1
    return Lesson(
        # A long rule is a document's section, whose first sentence only leads in.
        title=headline(lead) if len(lead.rule) <= 2 * _TITLE_CHARACTERS else lead.title,
        rule=lead.rule,
        cause=cause,
        prevention=prevention,
        verification=verification,
        component=lead.component if has_one_technology else "",
        tags=tuple(tag for tag in lead.tags if all(tag in member.tags for member in members)),
    )


def most_general(members: Sequence[Lesson]) -> Lesson:
    """Members come closest first. Only the closer half may lead, since the last may not belong."""
    closer = members[: max(2, (len(members) + 1) // 2)]
    return min(closer, key=lambda member: (not member.rule, _particulars(member.rule, member)))


def shared_words(members: Sequence[Lesson]) -> list[str]:
    """The words that most of them have, in every spelling. The most used come first."""
    texts = [f"{one.title}\n{one.rule[:OPENING]}\n{one.cause[:OPENING]}" for one in members]
    own = [[term for term in terms(text) if names_a_topic(term)] for text in texts]
    holders = Counter(term for each in own for term in set(each))
    uses = Counter(term for each in own for term in each if holders[term] > max(1, len(own) / 2))
    ranked = sorted(uses, key=lambda term: (-holders[term], -uses[term]))
    found = (word for term in ranked for word in matching_words("\n".join(texts), [term]))
    return [word for word in dict.fromkeys(found) if len(word) > 1]


def headline(lesson: Lesson) -> str:
    """Its rule's first sentence, which says more of what lessons share than their titles do."""
    sentence = first_sentence(lesson.rule).rstrip(".")
    # A list, a heading or a block of code opens with no sentence.
    is_whole = sentence[:1] not in "-*#>|" and "```" not in sentence and not sentence.endswith(":")
    return sentence if is_whole and len(sentence) <= _TITLE_CHARACTERS else lesson.title


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _particulars(text: str, lesson: Lesson) -> int:
    """How often a text names code or the lesson's technology."""
    tools = set(words(lesson.component.lower()))
    return len(_CODE.findall(text)) + sum(word in tools for word in words(text.lower()))
