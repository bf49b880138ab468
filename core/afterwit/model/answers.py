"""Where a lesson and its failures keep the answers to the four questions."""

from collections.abc import Sequence

from afterwit.model.nodes import Failure, Lesson
from afterwit.model.qualification import QUESTIONS, is_placeholder

FAILURE_ANSWERS = ("expectation", "impact")
_FIELDS = (("expectation",), ("impact",), ("cause",), ("prevention", "verification"))


def unanswered(lesson: Lesson, failures: Sequence[Failure]) -> dict[str, tuple[str, ...]]:
    """The open questions, each with its blank fields. None is asked of an import or a draft."""
    if lesson.origin != "reported" or lesson.source or not failures:
        return {}

    def is_blank(name: str) -> bool:
        holders = failures if name in FAILURE_ANSWERS else [lesson]
        return all(is_placeholder(getattr(holder, name)) for holder in holders)

    asked = zip(QUESTIONS.values(), _FIELDS, strict=True)
    return {question: blank for question, names in asked if (blank := (*filter(is_blank, names),))}
