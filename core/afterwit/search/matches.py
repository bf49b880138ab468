"""A record held against a query, and how likely it is to be what was meant."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from afterwit.model.records import Stored
from afterwit.search.calibration import WORDS, Formula, formulas, probability
from afterwit.search.reading import Document
from afterwit.search.signals import Signals
from afterwit.search.word_index import KINDS

# Log odds. However little else fits, an identical error is likely, and no more than that.
_SAME_CAUSE_AT_LEAST = 1.2


@dataclass
class Match:
    stored: Stored[Any]
    document: Document
    signals: Signals
    profile: str = WORDS
    has_same_root: bool = False
    """The query's root cause is its error, or that of one of its recurrences."""
    nudges: dict[str, float] = field(default_factory=dict)
    """Log odds that the graph and time add, by their reason."""
    behind: float = 0
    """How far its `fit` is below the best of its kind; `best_first` sets it."""

    @property
    def formula(self) -> Formula:
        return formulas()[self.profile][self.stored.kind]

    @cached_property
    def fit(self) -> float:
        fit = self.formula.log_odds(self.signals)
        return max(fit, _SAME_CAUSE_AT_LEAST) if self.has_same_root else fit

    @property
    def log_odds(self) -> float:
        return self.fit - self.formula.behind * self.behind + sum(self.nudges.values())

    @property
    def relevance(self) -> float:
        return round(probability(self.log_odds), 4)

    @property
    def threshold(self) -> float:
        return self.formula.threshold


def best_first(matches: Sequence[Match]) -> list[Match]:
    for kind in KINDS:
        rivals = [match for match in matches if match.stored.kind == kind]
        best = max((match.fit for match in rivals), default=0)
        for match in rivals:
            match.behind = best - match.fit
    return sorted(matches, key=lambda match: (-match.log_odds, -match.stored.row))
