"""Turns signals into a probability, by weights that `tests.benchmarks.search.fit` writes."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WORDS = "words"
"""The profile without a model."""


class Formula(Struct, frozen=True):
    bias: float
    weights: dict[str, float]
    behind: float
    """The log odds lost for each that a record is behind the best of its kind."""
    threshold: float

    def log_odds(self, signals: Mapping[str, float]) -> float:
        return self.bias + sum(self.weights.get(name, 0) * value for name, value in signals.items())


@cache
def formulas() -> dict[str, dict[str, Formula]]:
    """By profile, then by kind of record."""
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=dict[str, dict[str, Formula]])


def probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
