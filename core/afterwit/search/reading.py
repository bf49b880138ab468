"""Queries and records, read once into the facts that ranking compares."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from msgspec.structs import replace

from afterwit.model.nodes import Failure, Lesson
from afterwit.search.passages import (
    gist,
    known_by,
    query_passage,
    report_passage,
    searched_text,
    without_boilerplate,
)
from afterwit.search.word_index import fingerprints_of
from afterwit.text import errors
from afterwit.text.line_kinds import Kind, kind_of
from afterwit.text.posts import is_post, is_prose
from afterwit.text.signatures import Signature, program_in, signature_of
from afterwit.text.words import terms

MOST_CHARACTERS = 200_000
"""Of a longer query, the start, the end and the errors between them count."""
_WORDED_CHARACTERS = 6000
_EXCERPT_CHARACTERS = 4000
_LONGEST_REPORT_LINES = 80
_ONE_THOUGHT_TERMS = 12
_MOST_SENTENCES = 6
_TITLE_CHARACTERS = 200
_TITLE_WEIGHT = 3
_POST_TOKENS = 256
_OTHER_TOKENS = 96
# Nine in ten real solution notes are longer.
_WRITE_UP_CHARACTERS = 1500


def bounded(text: str) -> str:
    return errors.plain_text(errors.condensed(text, MOST_CHARACTERS)).strip()


@dataclass(frozen=True)
class Query:
    text: str
    """Already `bounded`."""
    component: str = ""
    completion: tuple[str, str] = ("", "")
    """The term of a half-typed word, and the term that stands in for it."""

    @cached_property
    def excerpt(self) -> str:
        """What the journal keeps, and a reviewer's "does not fit" later refers to."""
        return self.text if len(self.text) <= _EXCERPT_CHARACTERS else self.passage

    @cached_property
    def is_error(self) -> bool:
        return errors.looks_like_error(self.text)

    @cached_property
    def is_post(self) -> bool:
        return is_post(self.text)

    @cached_property
    def is_output(self) -> bool:
        """A program wrote all of it, whether it failed or passed."""
        is_listing = "\n" in self.text and not is_prose(self.text)
        return (self.is_error or is_listing) and not self.is_post

    @cached_property
    def has_passed(self) -> bool:
        """Output that names no cause, and ends by saying that all went well."""
        last = self.text.rpartition("\n")[2].strip()
        return self.is_output and not self.signature.is_cause and kind_of(last) is Kind.SUCCESS

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.text)

    @cached_property
    def program(self) -> str:
        return program_in(self.text)

    @cached_property
    def folded(self) -> str:
        return _folded(self.text)

    @cached_property
    def for_lessons(self) -> tuple[str, int]:
        """What the model reads, and how many tokens of it."""
        return self.passage, _POST_TOKENS if self.is_post else _OTHER_TOKENS

    @cached_property
    def for_failures(self) -> list[tuple[str, int]]:
        return [(self.report, _OTHER_TOKENS), (self.headline, _OTHER_TOKENS)]

    @cached_property
    def error_lines(self) -> list[str]:
        return errors.error_lines(self.text)

    @cached_property
    def passage(self) -> str:
        """What it says, for a lesson to answer."""
        return query_passage(self.text)

    @cached_property
    def report(self) -> str:
        """What it says, to be held against reports, which tell their whole story too."""
        return self.passage if self._is_long else report_passage(self.text)

    @cached_property
    def headline(self) -> str:
        """What a report of it would have for a title."""
        first = self.text.partition("\n")[0]
        is_title = len(first) <= _TITLE_CHARACTERS and errors.message_lines(first) == (first,)
        if is_title and self.text.count("\n") > _LONGEST_REPORT_LINES:
            is_title = self.text.startswith(f"{first}\n\n")
        return first if is_title else self.passage.partition("\n")[0][:_TITLE_CHARACTERS]

    @cached_property
    def terms(self) -> list[str]:
        return self._terms_of(self.passage)

    @cached_property
    def sentences(self) -> list["Query"]:
        """Of a request that may be about several things. Output or a long text has none."""
        if self.is_output or self.is_post or len(self.terms) <= _ONE_THOUGHT_TERMS:
            return []
        parts = [Query(part, self.component) for part in re.split(r"(?<=[.?!])\s+|\n+", self.text)]
        is_request = 1 < len(parts) <= _MOST_SENTENCES
        return [part for part in parts if is_request and len(part.terms) > 2]

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(self.terms))

    @cached_property
    def title_terms(self) -> set[str]:
        return set(self._terms_of(self.headline))

    @cached_property
    def counts(self) -> Counter[str]:
        """Of all its words, those of stack frames and paths too."""
        text = without_boilerplate(self.text)
        if self._is_long and self.is_error and not self.text.startswith(f"{self.headline}\n\n"):
            # A log, not a report with a title: its routine lines would drown the trace.
            text = "\n".join([*self.error_lines, self.passage, *errors.frames(text)])
        if len(text) > _WORDED_CHARACTERS:
            half = _WORDED_CHARACTERS // 2
            text = "\n".join([text[:half], *self.error_lines, text[-half:]])
        return Counter(
            [*self._terms_of(text), *self._terms_of(self.headline) * (_TITLE_WEIGHT - 1)]
        )

    @cached_property
    def lesson_counts(self) -> Counter[str]:
        return Counter([*self.terms, *terms(self.component)])

    @cached_property
    def fingerprints(self) -> list[str]:
        return errors.line_fingerprints(self.text)

    @cached_property
    def fingerprinted_terms(self) -> list[set[str]]:
        """A record has to have most of one of these before its errors are worth reading."""
        lines = self.error_lines or errors.message_lines(self.text)[:1]
        return [set(terms(errors.without_particulars(line))) for line in lines]

    @cached_property
    def classes(self) -> set[str]:
        return set(errors.error_classes(self.passage))

    @cached_property
    def codes(self) -> set[str]:
        return set(errors.error_codes(self.passage))

    @cached_property
    def language(self) -> str:
        return errors.language(self.text)

    @cached_property
    def _is_long(self) -> bool:
        return len(errors.message_lines(self.text)) > _LONGEST_REPORT_LINES

    def _terms_of(self, text: str) -> list[str]:
        typed, meant = self.completion
        return [meant if term == typed else term for term in terms(text)]


@dataclass(frozen=True)
class Document:
    record: Lesson | Failure

    @cached_property
    def title_terms(self) -> set[str]:
        return set(terms(self.record.title))

    @cached_property
    def terms(self) -> list[str]:
        """Without its cues, and of its log only the cause: a wrapper's words are no evidence."""
        record = self.record
        if isinstance(record, Lesson):
            record = replace(record, error=self.error, cues=())
        return terms(f"{record.title}\n{searched_text(record, _WORDED_CHARACTERS // 2)}")

    @cached_property
    def cue_terms(self) -> list[set[str]]:
        return [set(terms(cue)) for cue in self._cues]

    @cached_property
    def all_terms(self) -> set[str]:
        return set(self.counts).union(*self.cue_terms)

    @cached_property
    def folded_cues(self) -> set[str]:
        return set(map(_folded, self._cues))

    @cached_property
    def folded_statements(self) -> set[str]:
        fields = ("title", "rule", "prevention")
        return {_folded(getattr(self.record, field, "")) for field in fields}

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.record.error)

    @cached_property
    def essential_names(self) -> frozenset[str]:
        """The names in its error that its own words take up. Other names may vary."""
        fields = ("title", "cause", "rule")
        said = " ".join(getattr(self.record, field, "")[:_WORDED_CHARACTERS] for field in fields)
        return self.signature.names.intersection(terms(said))

    @cached_property
    def commands(self) -> set[str]:
        """The programs whose command lines its log repeats."""
        return set(filter(None, map(program_in, self.record.error.split("\n", 40)[:40])))

    @cached_property
    def has_log(self) -> bool:
        """Its error is a program's whole output, not a line that someone picked."""
        return "\n" in self.record.error and self.signature.is_cause

    @property
    def is_write_up(self) -> bool:
        """A whole document, which has some of any query's words."""
        is_long = len(self.record.description) > _WRITE_UP_CHARACTERS
        return is_long and isinstance(self.record, Lesson) and self.record.origin == "imported"

    @property
    def is_account(self) -> bool:
        """It tells of a failure, as an answer in an FAQ does not."""
        return isinstance(self.record, Lesson) and bool(self.record.cause or self.record.error)

    @cached_property
    def titled_error_terms(self) -> frozenset[str]:
        """Of the message that its title quotes, if it does."""
        titled = signature_of(self.record.title)
        return titled.terms if titled.is_cause else frozenset()

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter([*self.terms, *terms(self.record.title) * (_TITLE_WEIGHT - 1)])

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(self.terms))

    @cached_property
    def component_terms(self) -> set[str]:
        return set(terms(self.record.component))

    def terms_naming_component(self, candidates: Iterable[str]) -> set[str]:
        """People shorten a name: "postgres" and "mongo" name PostgreSQL and MongoDB."""
        starts = {term[:end] for term in self.component_terms for end in range(5, len(term))}
        return (starts | self.component_terms).intersection(candidates)

    @cached_property
    def error(self) -> str:
        if isinstance(self.record, Lesson):
            return known_by(self.record)
        return gist(self.record.error[:_WORDED_CHARACTERS])

    @cached_property
    def error_terms(self) -> list[str]:
        return terms(self.error)

    @cached_property
    def has_error_message(self) -> bool:
        return errors.looks_like_error(self.record.error[:_WORDED_CHARACTERS])

    @cached_property
    def fingerprints(self) -> list[str]:
        """An imported report's errors are in its description, which is too long to index so."""
        if self.record.error:
            return fingerprints_of(self.record)
        description = self.record.description[:_WORDED_CHARACTERS]
        return errors.line_fingerprints(description) if errors.error_lines(description) else []

    @cached_property
    def classes(self) -> set[str]:
        return set(errors.error_classes(f"{self.record.title}\n{self.error}"))

    @cached_property
    def codes(self) -> set[str]:
        return set(errors.error_codes(f"{self.record.title}\n{self.error}"))

    @cached_property
    def language(self) -> str:
        return errors.language(self.record.error[:_WORDED_CHARACTERS])

    @cached_property
    def length(self) -> float:
        """Of its counts, taken as a vector."""
        return math.hypot(*(1 + math.log(count) for count in self.counts.values()))

    @property
    def _cues(self) -> tuple[str, ...]:
        return self.record.cues if isinstance(self.record, Lesson) else ()


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
