"""A record held against a query, and how likely it is to be what was meant."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from afterwit.model.records import Stored
from afterwit.search.calibration import (
    WORDS,
    Formula,
    Signals,
    Situation,
    formulas,
    nearness,
    probability,
)
from afterwit.search.reading import Document
from afterwit.search.word_index import KINDS

if TYPE_CHECKING:
    from afterwit.search.vectors import Vectors

# Log odds. However little else fits, an identical error is likely, and no more than that.
_KNOWN_AT_LEAST = 1.2
_ROOM = 0.95  # which ends just under a relevance of 0.9
_CERTAIN = 20.0


@dataclass
class Match:
    stored: Stored[Any]
    document: Document
    signals: Signals
    situation: Situation
    profile: str = WORDS
    is_known: bool = False
    """The query is one of its cues, or has the root cause of its error or of a recurrence."""
    is_quoted: bool = False
    """The query is its title, rule or prevention."""
    views: Vectors | None = None
    """A lesson's centred `LESSON_VIEWS`."""
    nudges: dict[str, float] = field(default_factory=dict)
    """Log odds that the graph and time add, by their reason."""
    behind: float = 0
    """How far its `fit` is below the best of its kind; `best_first` sets it."""

    @property
    def formula(self) -> Formula:
        return formulas()[self.profile][self.situation]

    @cached_property
    def fit(self) -> float:
        fit = self.formula.log_odds(self.signals)
        if self.is_quoted:
            return _CERTAIN
        if self.is_known:
            return max(fit, _KNOWN_AT_LEAST)
        is_about_errors = self.situation in ("log", "notes")
        is_reworded = is_about_errors and not self.signals.get("same_wording", True)
        return _likely_at_most(fit) if is_reworded else fit

    @property
    def log_odds(self) -> float:
        return self.fit - self.formula.behind * self.behind + sum(self.nudges.values())

    @property
    def relevance(self) -> float:
        return round(probability(self.log_odds), 4)

    @property
    def threshold(self) -> float:
        return self.formula.threshold

    @property
    def is_possible(self) -> bool:
        """Worth opening, whether or not another fits better."""
        odds = self.fit + sum(self.nudges.values())
        return nearness(self.situation, self.signals, odds) >= self.formula.possible


def _likely_at_most(fit: float) -> float:
    """Whether another name or word means another cause, no text can tell. Keeps the order."""
    over = fit - _KNOWN_AT_LEAST
    return fit if over < 0 else _KNOWN_AT_LEAST + _ROOM * math.tanh(over / _ROOM / 4)


def best_first(matches: Sequence[Match]) -> list[Match]:
    for kind in KINDS:
        rivals = [match for match in matches if match.stored.kind == kind]
        best = max((match.fit for match in rivals), default=0)
        for match in rivals:
            match.behind = best - match.fit
    return sorted(matches, key=lambda match: (-match.log_odds, -match.stored.row))
