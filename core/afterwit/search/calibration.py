"""Turns signals into a probability, by weights that `tests.benchmarks.search.fit` writes."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from afterwit.model.errors import Failed

type Signals = dict[str, float]
type Situation = Literal["varied", "close", "notes", "log", "foreign", "failure"]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WORDS = "words"
"""The profile without a model."""

# A signal speaks for a match (+), against it (-), or only sets the scene (~).
_SIGNALS: dict[Situation, str] = {
    # The nearest lessons are about different things, so the right one stands far above them.
    "varied": """
        +meaning_blended +meaning_whole +meaning_cause +meaning_verification +meaning_lead
        +meaning_best_lead +meaning_blended_lead +meaning_best_gain +meaning_cue_gain
        -meaning_sounds_like_error +meaning_sounds_like_symptom
        +shared_words +coverage +cue_words -unexplained_at_length
        ~component ~has_message
        +same_error +same_code -other_code -other_language ~pasted ~pasted_component
        ~pasted_has_message +pasted_error_repeated +pasted_shared_phrases +pasted_cause_phrases
    """,
    # They are all about one product, or a person tells a whole story: any of them fits a little.
    "close": """
        +meaning_plain_blended +meaning_plain_best +meaning_over_others
        +meaning_is_trouble +words_over_others +word_cosine +headline_coverage +title_repeated
        +cue_words -title_error_missing +pasted_cause_phrases
    """,
    # A few lines, against a team's accounts of its own failures: long ones, or many on one part.
    "notes": """
        +meaning_whole +meaning_error +meaning_plain_best -meaning_sounds_like_error
        +shared_words +coverage +symptom_coverage +words_over_others -unexplained_at_length -length
        -few_lessons +same_error +same_code -other_code -other_language +pasted_cause_phrases
    """,
    # A program's output, against a lesson's error that looks like it.
    "log": """
        +meaning_blended +meaning_cause +meaning_best_lead +same_cause
        +cause_phrases +cause_explained +cause_repeated -bare_cause +bare_same_shapes
        -bare_other_names -no_cause -other_code +cue_words -cause_added -cause_reworded
        -cause_lost -essential_name_missing
    """,
    # A query in another language shares few words with the right lesson.
    "foreign": """
        +meaning_blended +meaning_whole +meaning_error +meaning_cause +meaning_rule +meaning_title
        +meaning_verification +meaning_lead -meaning_of_stock +shared_words +same_error +same_code
        -other_code
    """,
    "failure": "+meaning_blended +meaning_whole +bm25 +coverage +word_cosine +title_coverage"
    " +same_error",
}


class Formula(Struct, frozen=True):
    bias: float
    weights: dict[str, float]
    behind: float
    """The log odds lost for each that a record is behind the best of its kind."""
    threshold: float
    """From this relevance on, it is a match."""
    possible: float
    """From this `nearness` on, it is worth opening."""
    fitted_on: tuple[str, ...] = ()

    def log_odds(self, signals: Mapping[str, float]) -> float:
        return self.bias + sum(weight * signals[name] for name, weight in self.weights.items())


class Calibration(Struct, frozen=True):
    format: Literal[2]
    profiles: dict[str, dict[Situation, Formula]]


def situations_of(profile: str) -> tuple[Situation, ...]:
    if "multilingual" in profile:
        return ("foreign",)
    return ("varied", "close", "notes", "log", "failure")


def directions(profile: str, situation: Situation) -> dict[str, int]:
    """The signals that are weighed, with the sign that each one's weight must have, or 0."""
    return {
        signal[1:]: {"+": 1, "-": -1, "~": 0}[signal[0]]
        for signal in _SIGNALS[situation].split()
        if profile != WORDS or not signal.startswith("meaning_", 1)
    }


@cache
def formulas(file: Path = WEIGHTS_FILE) -> dict[str, dict[Situation, Formula]]:
    """By profile. Weights that were fitted to other signals than today's are refused."""
    profiles = msgspec.json.decode(file.read_bytes(), type=Calibration).profiles
    for profile, fitted in profiles.items():
        for situation in situations_of(profile):
            weighed = fitted[situation].weights.keys() if situation in fitted else set()
            if odd := weighed ^ directions(profile, situation).keys():
                raise Failed(
                    f"The {profile} weights in {file} do not fit the signals: "
                    f"{', '.join(sorted(odd))}. Install Afterwit again, or refit them."
                )
    return profiles


def nearness(situation: Situation, signals: Signals, log_odds: float) -> float:
    """Among lessons that are all alike, the right one is often unlikely but seldom far off."""
    if situation == "close" and "closest" in signals:
        return signals["closest"]
    return probability(log_odds)


def probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
