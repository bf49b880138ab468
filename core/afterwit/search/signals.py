"""The evidence from words and errors that a record fits a query. Pure."""

import math
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from afterwit.search.reading import Document, Query
from afterwit.search.word_search import Rarity

type Signals = dict[str, float]

_TYPICAL_LENGTH = 80
_SENTENCE_WEIGHT = 10
_MOST_FRAME_TERMS = 40


class Comparison:
    """One query, made ready to be held against many records."""

    def __init__(self, query: Query, rarity: Rarity) -> None:
        self.query = query
        self._rarity_of = cache(rarity.of)
        self.weights = {term: self._rarity_of(term) for term in query.terms}
        # Those of stack frames and paths; in a long log they are mostly noise.
        beside = query.counts.keys() - self.weights.keys()
        self._beside = beside if len(beside) <= _MOST_FRAME_TERMS else set()
        self._counted = {
            term: self._rarity_of(term) * (1 + math.log(count))
            for term, count in query.counts.items()
        }

    def with_lesson(self, lesson: Document) -> Signals:
        query, weights = self.query, self.weights
        total = sum(weights.values()) + 1e-9
        shared = weights.keys() & lesson.counts.keys()
        naming = lesson.terms_naming_component(query.counts.keys() | weights.keys())
        telling = self._weight(shared - naming)
        shared |= naming & weights.keys()
        unexplained = max(total - self._weight(shared), 0)
        error = set(lesson.error_terms)
        error_pairs = query.pairs.intersection(pairwise(lesson.error_terms))
        found = {
            "shared_words": math.log1p(telling),
            "coverage": self._weight(shared) / total,
            "title_coverage": self._weight(shared & lesson.title_terms) / total,
            "error_coverage": self._weight(shared & error) / total,
            "error_repeated": len(error & query.counts.keys()) / (len(error) + 1),
            "unexplained": math.log1p(unexplained),
            # Any lesson shares a few words with a long text.
            "unexplained_at_length": math.log(max(unexplained / _SENTENCE_WEIGHT, 1)),
            "shared_phrases": math.log1p(len(query.pairs & lesson.pairs)),
            "error_phrases": len(error_pairs) / (min(len(query.pairs), len(error)) + 2),
            "component": float(bool(naming)),
            "shared_name": float(bool(query.names & (shared - naming))),
            "other_name": float(bool(query.names - shared)),
            "frame_words": math.log1p(self._weight(self._beside & lesson.counts.keys() - naming)),
            "error_words": math.log1p(self._weight(shared & error - naming)),
            "has_message": float(lesson.has_error_message),
        }
        pasted = {f"pasted_{name}": value * query.is_error for name, value in found.items()}
        return found | pasted | self._errors(lesson) | {"pasted": float(query.is_error)}

    def with_failure(self, failure: Document) -> Signals:
        counted, counts = self._counted, failure.counts
        shared = counted.keys() & counts.keys()
        damping = 1.2 * (0.25 + 0.75 * len(failure.terms) / _TYPICAL_LENGTH)
        bm25 = sum(counted[term] * counts[term] / (counts[term] + damping) for term in shared)
        product = sum(
            counted[term] * self._rarity_of(term) * (1 + math.log(counts[term])) for term in shared
        )
        lengths = math.hypot(*counted.values()) * failure.length
        title = self.query.title_terms
        return {
            "bm25": bm25 / (sum(counted.values()) + 1e-9),
            "word_cosine": product / (lengths + 1e-9),
            "coverage": sum(counted[term] for term in shared) / (sum(counted.values()) + 1e-9),
            "title_coverage": self._weight(title & failure.title_terms) / (self._weight(title) + 1),
            "same_error": self._same_error(failure),
        }

    def _errors(self, document: Document) -> Signals:
        """Reads from the record only what the query has something to compare with."""
        query = self.query
        classes = document.classes if query.classes else set()
        codes = document.codes if query.codes else set()
        language = document.language if query.language else ""
        return {
            "same_error": self._same_error(document),
            "same_class": float(bool(query.classes & classes)),
            "other_class": _differ(query.classes, classes),
            "same_code": float(bool(query.codes & codes)),
            "other_code": _differ(query.codes, codes),
            "other_language": float(language not in ("", query.language)),
        }

    def _same_error(self, document: Document) -> float:
        query, present = self.query, document.counts.keys()
        is_known = query.is_error or document.record.error
        lines = query.fingerprinted_terms if is_known else ()
        if not any(len(line & present) > 0.6 * len(line) for line in lines):
            return 0
        return float(any(mark in query.fingerprints for mark in document.fingerprints))

    def _weight(self, terms: Iterable[str]) -> float:
        return sum(map(self._rarity_of, terms))


def _differ(ours: set[str], theirs: set[str]) -> float:
    return float(bool(ours and theirs) and ours.isdisjoint(theirs))
