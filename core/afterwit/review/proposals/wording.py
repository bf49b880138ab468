"""The words of a lesson, with the names of its tools taken out."""

import re

from afterwit.model.nodes import Lesson
from afterwit.text.line_kinds import Kind, kind_of
from afterwit.text.words import terms_of_word

MAX_FIELD_CHARACTERS = 600
MAX_TERMS = 96

# An error tells how a failure looks more than why it happened, so it counts half.
_FIELD_WEIGHTS = (
    ("rule", 1.0),
    ("cause", 1.0),
    ("title", 1.0),
    ("prevention", 1.0),
    ("verification", 1.0),
    ("error", 0.5),
)
_WORD = re.compile(r"[A-Z]{3,}(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")


def compared_text(lesson: Lesson) -> str:
    """Everything that a comparison reads; while it stays the same, so does the result."""
    fields = (getattr(lesson, name) for name, _ in _FIELD_WEIGHTS)
    return "\x1f".join([lesson.component, page_of(lesson), *fields])


def terms_of(lesson: Lesson) -> dict[str, tuple[str, float]]:
    """Maps each stem to a word that has it, and to its weight. The order is stable."""
    tools = dict(_stems(lesson.component))
    terms: dict[str, tuple[str, float]] = {}
    for name, weight in _FIELD_WEIGHTS:
        for stem, word in _stems(getattr(lesson, name)[:MAX_FIELD_CHARACTERS]):
            if stem not in terms and stem not in tools and len(terms) < MAX_TERMS:
                terms[stem] = (word, weight)
    return terms


def states_a_cause(lesson: Lesson) -> bool:
    """In a named technology, and briefly. Of a long story only the start is compared."""
    return bool(lesson.component and lesson.cause) and (
        max(len(lesson.cause), len(lesson.rule)) <= MAX_FIELD_CHARACTERS
    )


def is_about_trouble(lesson: Lesson) -> bool:
    """An FAQ also answers "Is it free?", which has no cause to share."""
    if lesson.error or lesson.cause or "?" not in lesson.title:
        return True
    title = lesson.title[:MAX_FIELD_CHARACTERS]
    return "why" in squeezed(title).split() or kind_of(title) >= Kind.VERDICT


def page_of(lesson: Lesson) -> str:
    """The document of which it is one entry. Its author meant those to differ."""
    return lesson.source if "#" in lesson.source_id else ""


def squeezed(text: str) -> str:
    """Equal for texts that differ only in case, spacing and punctuation."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def _stems(text: str) -> list[tuple[str, str]]:
    """Each with its word. An identifier counts by its parts alone."""
    words = (word.lower() for word in _WORD.findall(text) if len(word) > 2)
    return [(stem, word) for word in words for stem in terms_of_word(word)]
