"""Fits a `Formula` to labelled candidates."""

from dataclasses import dataclass

import numpy as np

from afterwit.search.calibration import Formula

RIDGE = 2
PRIOR_RIDGE = 24
STEPS = 40
# The direction that each signal must have, so that a quirk of the data cannot reverse it.
AGAINST = ("unexplained", "other_", "stock_likeness", "sounds_like_error")
EITHER_WAY = ("has_message", "component", "sounds_like_symptom")
# Where the data has few cases, a weight is drawn to these log odds instead of to zero.
PRIORS = {"same_error": 2.5, "same_code": 0.7, "other_code": -1, "other_language": -1}


@dataclass(frozen=True)
class Example:
    """One question, with the signals of its candidates and which of them are right."""

    group: str
    """Examples of one group are always held out together."""
    source: str
    kind: str
    signals: list
    right: list
    weight: float = 1
    only_calibrates: bool = False
    """It has a say in how sure the answers are, but none in their order."""


def fit(examples, names):
    """First which candidate is right, if any is; then how sure that makes each of them."""
    examples = [example for example in examples if example.signals]
    width = max(len(example.signals) for example in examples)
    values = np.zeros((len(examples), width, len(names)))
    present, right = np.zeros((2, len(examples), width), bool)
    for number, example in enumerate(examples):
        count = len(example.signals)
        values[number, :count] = [[s.get(name, 0) for name in names] for s in example.signals]
        present[number, :count], right[number, :count] = True, example.right
    shares = np.array([example.weight for example in examples])[:, None]
    votes = shares * np.array([not example.only_calibrates for example in examples])[:, None]
    kept = list(range(len(names)))
    while True:
        weights, bias = _choice(values[..., kept], present, right, votes, [names[k] for k in kept])
        wrong = [k for k, w in zip(kept, weights, strict=True) if w * _direction(names[k]) < 0]
        if not wrong:
            break
        kept = [k for k in kept if k not in wrong]
    scores = np.where(present, values[..., kept] @ weights + bias, -np.inf)
    behind = scores.max(axis=1, keepdims=True) - scores
    each = np.stack([scores[present], -behind[present], np.ones(present.sum())], axis=1)
    scale, lost, shift = _logistic(each, right[present], (shares * present)[present])
    return Formula(
        bias=round(float(bias * scale + shift), 3),
        weights={names[k]: round(float(w * scale), 3) for k, w in zip(kept, weights, strict=True)},
        behind=round(float(max(lost / scale, 0)), 3),
        threshold=0,
    )


def probabilities(formula, example):
    fits = np.array([formula.log_odds(signals) for signals in example.signals])
    return (1 + np.tanh((fits - formula.behind * (fits.max(initial=-99) - fits)) / 2)) / 2


def _direction(name):
    bare = name.removeprefix("pasted_")
    if name == "pasted" or bare in EITHER_WAY:
        return 0
    return -1 if bare.startswith(AGAINST) else 1


def _choice(values, present, right, shares, names):
    """A softmax over the candidates and "none of them", by Newton's method."""
    mean, spread = values[present].mean(axis=0), np.maximum(values[present].std(axis=0), 0.15)
    x = np.concatenate([(values - mean) / spread, np.ones((*present.shape, 1))], axis=2)
    flat = x.reshape(-1, x.shape[2])
    wanted = right / np.maximum(right.sum(axis=1, keepdims=True), 1)
    prior = np.append([PRIORS.get(name, 0) for name in names] * spread, -3)
    ridge = np.diag([PRIOR_RIDGE if name in PRIORS else RIDGE for name in names] + [1e-6])
    weights = prior.copy()
    for _ in range(STEPS):
        odds = np.exp(np.minimum(x @ weights, 60)) * present
        chance = odds / (1 + odds.sum(axis=1, keepdims=True))
        expected = (chance[:, None] @ x)[:, 0]
        slope = flat.T @ (shares * (chance - wanted)).ravel() + ridge @ (weights - prior)
        curve = (flat.T * (shares * chance).ravel()) @ flat - (expected * shares).T @ expected
        step = np.linalg.solve(curve + ridge, slope)
        weights -= step / max(1, (flat @ step).std(), abs(step[-1]) / 2)
        if np.abs(step).max() < 1e-3:
            break
    return weights[:-1] / spread, weights[-1] - (weights[:-1] * mean / spread).sum()


def _logistic(x, right, shares):
    weights = np.zeros(x.shape[1])
    for _ in range(STEPS):
        chance = (1 + np.tanh(x @ weights / 2)) / 2
        curve = (x.T * (shares * chance * (1 - chance))) @ x + 1e-3 * np.eye(len(weights))
        weights -= np.linalg.solve(curve, x.T @ (shares * (chance - right)))
    return weights
