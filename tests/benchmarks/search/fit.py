"""Fits the weights and thresholds of search and recall, and writes them into the package.

python -m tests.benchmarks.search.fit [--data FOLDER] [--profile NAME] [--kind KIND]

Without the public sets in FOLDER, the weights that need them stay as they are.
"""

import argparse

import msgspec
import numpy as np
from msgspec.structs import replace

from afterwit.search.calibration import WEIGHTS_FILE, WORDS, nearness, probability
from tests.benchmarks.search import examples, sets, stores
from tests.benchmarks.search.regression import best_of, fit

PROFILES = ("english", "spare", "multilingual", "spare-multilingual", WORDS)
FOLDS = 4
# The share of unanswerable questions to stay silent on, by situation.
SILENCE = {"varied": 0.935, "close": 0.91, "notes": 0.96, "log": 0.92}
SILENCE |= {"foreign": 0.98, "failure": 0.95}
KINDS = {"lesson": examples.of_lessons, "note": examples.of_notes, "failure": examples.of_failures}
# The share of unrelated ones that get no possibility either.
NOTHING_POSSIBLE = 0.95
LOWEST_THRESHOLD = 0.15
ENOUGH_UNRELATED = 15
# In log odds below the threshold, where no unrelated questions tell.
POSSIBLE_WITHIN = 2


def folds_of(subjects):
    """Each fold has one written set and, as far as they go round, one product and some tools."""
    tools = {q.subject for labelled in sets.log_sets() for q in labelled.questions}
    families = (set(sets.WRITTEN), tools, set(subjects) - tools - set(sets.WRITTEN))
    return {name: at % FOLDS for family in families for at, name in enumerate(sorted(family))}


def calibrated(every, profile):
    """Formulas with one threshold, from scores of questions that their weights never saw.

    A situation that would need a higher threshold has its scores lowered instead.
    """
    formulas, unseen = fit(every, profile), _unseen_scores(every, profile)
    needed = {}
    for situation in formulas:
        if highest := [odds for e, odds in unseen if e.sets_silence_of == situation]:
            # A few hundred scores leave gaps, so it is a mean over nearby shares.
            shares = SILENCE[situation] + np.linspace(-0.01, 0.01, 9)
            needed[situation] = float(np.quantile(highest, shares).mean())
    lowest = min(needed.values())
    if needed.keys() == {"notes"}:  # it shares the other lessons' threshold
        lowest = _log_odds(_stored()["profiles"][profile]["varied"]["threshold"])
    threshold = max(round(probability(lowest), 2), LOWEST_THRESHOLD)
    result = {}
    for situation, odds in needed.items():
        bias = round(formulas[situation].bias - (odds - lowest), 3)
        formula = replace(formulas[situation], bias=bias, threshold=threshold)
        result[situation] = replace(formula, possible=_possible(every, situation, formula))
    return result


def _possible(every, situation, formula):
    """The nearness that unrelated questions seldom reach."""
    reached = []
    for example in every:
        pairs = zip(example.situations, example.signals, strict=True)
        own = [signals for of, signals in pairs if of == situation]
        if example.is_unrelated and own:
            reached.append(max(nearness(situation, s, formula.log_odds(s)) for s in own))
    if len(reached) < ENOUGH_UNRELATED:
        return round(probability(_log_odds(formula.threshold) - POSSIBLE_WITHIN), 3)
    return round(float(np.quantile(reached, NOTHING_POSSIBLE)), 3)


def _unseen_scores(every, profile):
    fold_of = folds_of(example.subject for example in every)
    parts = [fold_of[example.subject] for example in every]
    if len(set(parts)) < 2:  # one tracker
        parts = [number % FOLDS for number in range(len(every))]
    unseen = []
    for part in set(parts):
        formulas = fit([e for e, own in zip(every, parts, strict=True) if own != part], profile)
        held = (e for e, own in zip(every, parts, strict=True) if own == part)
        unseen += [(e, best_of(formulas, e)) for e in held if formulas.keys() >= {*e.situations}]
    return unseen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    stores.add_arguments(parser)
    parser.add_argument("--profile", action="append", choices=PROFILES)
    parser.add_argument("--kind", action="append", choices=KINDS)
    options = parser.parse_args()
    with stores.workspace(options.work) as work, stores.embedding_once(work):
        for profile in options.profile or PROFILES:
            for kind in options.kind or KINDS:
                if kind != "lesson" and "multilingual" in profile:
                    continue
                if every := list(KINDS[kind](work, options.data, profile)):
                    made_from = _sets_used(options.data, profile, kind)
                    _save(profile, calibrated(every, profile), made_from)


def _sets_used(data, profile, kind):
    if kind == "note":
        return ("notes",)
    if kind == "failure":
        return tuple(f"bugs/{labelled.name}" for labelled in sets.bug_sets(data))
    if "multilingual" in profile:
        return sets.WRITTEN
    public = (f"questions/{labelled.name}" for labelled in sets.question_sets(data))
    return (*sets.WRITTEN, *sets.LOGS, *public)


def _save(profile, formulas, made_from):
    stored = _stored()
    own = stored["profiles"].setdefault(profile, {})
    for situation, formula in formulas.items():
        print(profile, situation, formula, flush=True)
        own[situation] = replace(formula, fitted_on=made_from)
    for kept in own.keys() & {"close", "notes"} - formulas.keys() if "varied" in formulas else ():
        own[kept] = _at_threshold(own[kept], formulas["varied"].threshold)
    draft = WEIGHTS_FILE.with_suffix(".draft")
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(stored)) + b"\n")
    draft.replace(WEIGHTS_FILE)


def _at_threshold(kept, threshold):
    """A formula that was not refitted decides as before under the new threshold."""
    bias = kept["bias"] + _log_odds(threshold) - _log_odds(kept["threshold"])
    return kept | {"bias": round(bias, 3), "threshold": threshold}


def _log_odds(share):
    return float(np.log(share / (1 - share)))


def _stored():
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes())


if __name__ == "__main__":
    main()
