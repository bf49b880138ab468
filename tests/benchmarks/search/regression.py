"""Fits a `Formula` for each situation to labelled candidates."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from afterwit.search.calibration import Formula, directions

RIDGE = 6
PRIOR_RIDGE = 40
STEPS = 40
LEAST_SPREAD = 0.15
LEAST_SPREAD_OF_COSINES = 0.03
BIAS = "bias"
# Where the data has few cases, a weight is drawn to these log odds instead of to zero.
PRIORS = {
    BIAS: -4,
    "same_error": 2.5,
    "same_code": 0.7,
    "other_code": -1.5,
    "other_language": -1,
    "cause_reworded": -2,
    "essential_name_missing": -2,
    "no_cause": -2.5,
    "unexplained_at_length": -2,
}


@dataclass(frozen=True)
class Example:
    """One question, with the signals of its candidates and which of them are right."""

    subject: str
    signals: list
    situations: list
    right: list
    weight: float = 1
    only_calibrates: bool = False
    """It has a say in how sure the answers are, but none in their order."""
    sets_silence_of: str = ""
    is_unrelated: bool = False

    def only(self, situation):
        kept = [own == situation for own in self.situations]
        names = ("signals", "situations", "right")
        return replace(self, **{name: [*compress(getattr(self, name), kept)] for name in names})


def fit(examples, profile):
    """First which candidate is right, if any is; then how sure that makes each of them.

    The candidates of one question compete, so all situations are fitted at once.
    """
    examples = [example for example in examples if example.signals]
    seen = sorted({situation for example in examples for situation in example.situations})
    signs = {(s, name): sign for s in seen for name, sign in directions(profile, s).items()}
    signs |= {(situation, BIAS): 0 for situation in seen}
    columns = list(signs)
    values, present, right = _table(examples, columns)
    centres, spreads = _standardize(values, columns)
    shares = np.array([example.weight for example in examples])[:, None]
    votes = shares * np.array([not example.only_calibrates for example in examples])[:, None]
    kept = list(range(len(columns)))
    while True:
        names = [columns[k][1] for k in kept]
        weights = _choice(values[..., kept], present, right, votes, names, spreads[kept])
        # A quirk of the data must not reverse a signal.
        wrong = [k for k, w in zip(kept, weights, strict=True) if w * signs[columns[k]] < 0]
        if not wrong:
            break
        kept = [k for k in kept if k not in wrong]
    scores = np.where(present, values[..., kept] @ weights, -np.inf)
    behind = scores.max(axis=1, keepdims=True) - scores
    each = np.stack([scores[present], -behind[present], np.ones(present.sum())], axis=1)
    scale, lost, shift = _logistic(each, right[present], (shares * present)[present])
    fitted = dict.fromkeys(columns, 0.0)
    for k, weight in zip(kept, weights * scale / spreads[kept], strict=True):
        fitted[columns[k]] += float(weight)
        fitted[columns[k][0], BIAS] -= float(weight * centres[k])
    return {
        s: Formula(
            bias=round(float(shift + fitted[s, BIAS]), 3),
            weights={n: round(fitted[s, n], 3) for n in directions(profile, s)},
            behind=round(float(max(lost / scale, 0)), 3),
            threshold=0,
            possible=0,
        )
        for s in seen
    }


def best_of(formulas, example):
    """The highest log odds among its candidates."""
    pairs = zip(example.situations, example.signals, strict=True)
    return max((formulas[situation].log_odds(each) for situation, each in pairs), default=-99)


def _table(examples, columns):
    width = max(len(example.signals) for example in examples)
    values = np.zeros((len(examples), width, len(columns)), np.float32)
    present, right = np.zeros((2, len(examples), width), bool)
    own = {s: [(at, n) for at, (of, n) in enumerate(columns) if of == s] for s, _ in columns}
    for number, example in enumerate(examples):
        for place, (s, signals) in enumerate(zip(example.situations, example.signals, strict=True)):
            row = [1 if name == BIAS else signals[name] for _, name in own[s]]
            values[number, place, [at for at, _ in own[s]]] = row
        count = len(example.signals)
        present[number, :count], right[number, :count] = True, example.right
    return values, present, right


def _standardize(values, columns):
    """In place, each signal among the candidates of its own situation."""
    centres, spreads = np.zeros(len(columns)), np.ones(len(columns))
    for at, (situation, name) in enumerate(columns):
        if name != BIAS:
            own = values[..., columns.index((situation, BIAS))] > 0
            column = values[..., at]
            least = LEAST_SPREAD_OF_COSINES if name.startswith("meaning_") else LEAST_SPREAD
            centres[at], spreads[at] = column[own].mean(), max(column[own].std(), least)
            column[own] = (column[own] - centres[at]) / spreads[at]
    return centres, spreads


def _choice(x, present, right, shares, names, spreads):
    """A softmax over the candidates and "none of them", by Newton's method."""
    flat = x.reshape(-1, x.shape[2])
    wanted = right / np.maximum(right.sum(axis=1, keepdims=True), 1)
    prior = np.array([PRIORS.get(name, 0) for name in names]) * spreads
    ridge = np.diag([_ridge(name) for name in names])
    weights = prior.copy()
    for _ in range(STEPS):
        odds = np.exp(np.minimum(x @ weights, 60)) * present
        chance = odds / (1 + odds.sum(axis=1, keepdims=True))
        expected = (chance[:, None] @ x)[:, 0]
        slope = flat.T @ (shares * (chance - wanted)).ravel() + ridge @ (weights - prior)
        curve = (flat.T * (shares * chance).ravel()) @ flat - (expected * shares).T @ expected
        step = np.linalg.solve(curve + ridge, slope)
        weights -= step / max(1, (flat @ step).std())
        if np.abs(step).max() < 1e-2:
            break
    return weights


def _ridge(name):
    return 0.01 if name == BIAS else PRIOR_RIDGE if name in PRIORS else RIDGE


def _logistic(x, right, shares):
    weights = np.zeros(x.shape[1])
    for _ in range(STEPS):
        chance = (1 + np.tanh(x @ weights / 2)) / 2
        curve = (x.T * (shares * chance * (1 - chance))) @ x + 1e-3 * np.eye(len(weights))
        weights -= np.linalg.solve(curve, x.T @ (shares * (chance - right)))
    return weights
