"""The evidence from words and errors that a record fits a query. Pure."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from afterwit.search.calibration import Signals, Situation
from afterwit.search.reading import Document, Query
from afterwit.search.word_search import SMALLEST_STORE, Rarity

type Telling = Callable[[str], float]
"""How much a term says."""

_TYPICAL_LENGTH = 80
_SENTENCE_WEIGHT = 10
_OTHERS = 5
# Keeps a share of one or two common words from counting as all of a text.
_SLACK = 0.5
_WHEN_PASTED = ("component", "has_message", "error_repeated", "shared_phrases", "cause_phrases")


class Comparison:
    """One query, made ready to be held against many records."""

    def __init__(self, query: Query, rarity: Rarity) -> None:
        self.query = query
        self._rarity_of = cache(rarity.of)
        # Among a few lessons every word is rare, and one of them is always far ahead.
        self._fewness = math.log(max(SMALLEST_STORE / max(rarity.records, 1), 1))
        self._counted = {
            term: self._rarity_of(term) * (1 + math.log(count))
            for term, count in query.counts.items()
        }

    def bm25(self, document: Document) -> float:
        counts = document.counts
        damping = 1.2 * (0.25 + 0.75 * len(document.terms) / _TYPICAL_LENGTH)
        return sum(
            self._counted[term] * counts[term] / (counts[term] + damping)
            for term in self._counted.keys() & counts.keys()
        )

    def with_failure(self, failure: Document, bm25: float) -> Signals:
        counted, counts = self._counted, failure.counts
        shared = counted.keys() & counts.keys()
        product = sum(
            counted[term] * self._rarity_of(term) * (1 + math.log(counts[term])) for term in shared
        )
        title, total = self.query.title_terms, sum(counted.values()) + 1e-9
        return {
            "bm25": bm25 / total,
            "word_cosine": product / (math.hypot(*counted.values()) * failure.length + 1e-9),
            "coverage": sum(counted[term] for term in shared) / total,
            "title_coverage": self._weight(title & failure.title_terms) / (self._weight(title) + 1),
            "same_error": self._same_error(failure),
        }

    def beside(self, near: Sequence[Document]) -> Telling:
        """A word that the `near` lessons all have tells none of them from the others."""
        having = Counter(term for lesson in near for term in lesson.counts)
        return cache(lambda term: self._rarity_of(term) * (1 - having[term] / (len(near) + 2)) ** 2)

    def with_lesson(self, lesson: Document, situation: Situation, telling: Telling) -> Signals:
        """Only what that situation weighs, since reading a lesson is most of a query's time."""
        query, asked = self.query, self.query.counts.keys()
        cues = (_share(telling, cue & asked, cue, slack=1) for cue in lesson.cue_terms)
        found = self._errors(lesson) | {"cue_words": max(cues, default=0)}
        if situation == "log" or query.is_output or query.signature.is_cause:
            found |= self._causes(lesson)
        if situation != "log":
            found |= self._telling(lesson, telling) if situation == "close" else self._words(lesson)
        if situation == "notes":
            found["symptom_coverage"] = self._symptom_coverage(lesson)
            found["length"] = math.log(max(len(lesson.terms) / _TYPICAL_LENGTH, 1))
            found["few_lessons"] = self._fewness
        pasted = {f"pasted_{name}": found.get(name, 0) * query.is_output for name in _WHEN_PASTED}
        return found | pasted | {"pasted": float(query.is_output)}

    def cause_likeness(self, lesson: Document) -> float:
        if not (self.query.signature.is_cause and lesson.signature.is_cause):
            return 0
        ours, theirs = self.query.signature.terms, lesson.signature.terms
        both = self._weight(ours) + self._weight(theirs)
        return 2 * self._weight(ours & theirs) / (both + _SLACK)

    def _words(self, lesson: Document) -> Signals:
        query, asked = self.query, set(self.query.terms)
        naming = lesson.terms_naming_component(query.counts.keys() | asked)
        shared = {term for term in asked if term in lesson.counts or term in naming}
        unexplained = self._weight(asked - shared)
        found = {
            "shared_words": math.log1p(self._weight(shared - naming)),
            "coverage": self._weight(shared) / (self._weight(asked) + 1e-9),
            # Any lesson shares a few words with a long text.
            "unexplained_at_length": math.log(max(unexplained / _SENTENCE_WEIGHT, 1)),
            "component": float(bool(naming)),
            "has_message": float(lesson.has_error_message),
        }
        if query.is_output:
            error = set(lesson.error_terms)
            found["error_repeated"] = len(error & query.counts.keys()) / (len(error) + 1)
            found["shared_phrases"] = math.log1p(len(query.pairs & lesson.pairs))
        return found

    def _symptom_coverage(self, lesson: Document) -> float:
        """How much of the query is in what the lesson is known by: its title, error and a cue."""
        asked, known = set(self.query.terms), lesson.title_terms.union(lesson.error_terms)
        ways = (known | cue for cue in lesson.cue_terms or [set()])
        return max(_share(self._rarity_of, asked & way, asked) for way in ways)

    def _telling(self, lesson: Document, telling: Telling) -> Signals:
        query, asked, titled = self.query, self.query.counts.keys(), lesson.titled_error_terms
        ours, theirs = (
            {term: telling(term) * (1 + math.log(count)) for term, count in counts.items()}
            for counts in (query.counts, lesson.counts)
        )
        lengths = math.hypot(*ours.values()) * math.hypot(*theirs.values()) + _SLACK
        headline = query.title_terms
        return {
            "word_cosine": sum(ours[term] * theirs[term] for term in asked & theirs) / lengths,
            "headline_coverage": _share(telling, headline & lesson.all_terms, headline),
            "title_repeated": _share(telling, lesson.title_terms & asked, lesson.title_terms),
            "title_error_missing": _share(self._rarity_of, titled - asked, titled),
        }

    def _errors(self, lesson: Document) -> Signals:
        """Reads from the lesson only what the query has something to compare with."""
        query = self.query
        codes = lesson.codes if query.codes else set()
        language = lesson.language if query.language else ""
        return {
            "same_error": self._same_error(lesson),
            "same_code": float(bool(query.codes & codes)),
            "other_code": float(bool(codes) and query.codes.isdisjoint(codes)),
            "other_language": float(language not in ("", query.language)),
        }

    def _causes(self, lesson: Document) -> Signals:
        ours, theirs = self.query.signature, lesson.signature
        both = ours.is_cause and theirs.is_cause
        is_same = both and ours.templates == theirs.templates
        phrases = ours.pairs & (lesson.pairs | theirs.pairs)
        shapes = len(ours.shapes & theirs.shapes) / (len(ours.shapes | theirs.shapes) or 1)
        added, lost = len(ours.terms - theirs.terms), len(theirs.terms - ours.terms)
        # A line that someone picked or retyped differs from the next occurrence for less reason.
        is_verbatim, asked = both and lesson.has_log, self.query.counts.keys()
        has_other_names = bool(ours.names) and ours.names.isdisjoint(lesson.all_terms)
        return {
            "same_cause": float(is_same and not ours.is_bare),
            "cause_phrases": len(phrases) / (len(ours.pairs) + 1),
            "cause_explained": _share(self._rarity_of, ours.terms & lesson.all_terms, ours.terms),
            "cause_repeated": _share(self._rarity_of, theirs.terms & asked, theirs.terms),
            "same_wording": float(is_same and ours.names == theirs.names),
            "cause_added": is_verbatim * math.log1p(self._weight(ours.terms - lesson.all_terms)),
            "cause_lost": is_verbatim * math.log1p(self._weight(theirs.terms - asked)),
            # One word may be a name that nothing marks as one. Two each way say something else.
            "cause_reworded": float(is_verbatim and min(added, lost) > 1),
            "essential_name_missing": float(
                is_verbatim and bool(lesson.essential_names - ours.names)
            ),
            "bare_cause": float(ours.is_bare),
            "bare_same_shapes": shapes * (is_same and ours.is_bare),
            "bare_other_names": float(ours.is_bare and has_other_names),
            "no_cause": float(not ours.is_cause),
        }

    def _same_error(self, document: Document) -> float:
        query, present = self.query, document.counts.keys()
        is_known = query.is_error or document.record.error
        lines = query.fingerprinted_terms if is_known and query.fingerprints else ()
        if not any(len(line & present) > 0.6 * len(line) for line in lines):
            return 0
        return float(any(mark in query.fingerprints for mark in document.fingerprints))

    def _weight(self, terms: Iterable[str]) -> float:
        return sum(map(self._rarity_of, terms))


def _share(of: Telling, part: Iterable[str], whole: Iterable[str], slack: float = _SLACK) -> float:
    return sum(map(of, part)) / (sum(map(of, whole)) + slack)


def mean_of_best(scores: Iterable[float]) -> float:
    """What a lesson scores here without being the answer."""
    best = sorted(scores)[-_OTHERS:]
    return sum(best) / len(best) if best else 0
