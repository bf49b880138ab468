"""The problems screen, and the way to it from a failure."""

from afterwit_desktop.contributions import RecordAction
from afterwit_desktop.feature import Feature, lazy

FEATURE = Feature(
    name="problems",
    title="Problems",
    icon="problem",
    screen=lazy("afterwit_desktop.problems.screen:ProblemsScreen"),
    record_actions=(
        RecordAction(
            "show_problem",
            "Show its problem",
            lambda session, ids: session.go("problems", ids[0]),
            "problem",
            kinds=("failure",),
        ),
    ),
)
