"""What running checks adds to the window."""

from afterwit_desktop.contributions import Command, RecordAction, RecordPanel
from afterwit_desktop.feature import Feature, lazy

_run_checks = lazy("afterwit_desktop.runs.running:run_checks")
_test_current = lazy("afterwit_desktop.runs.running:test_todays_code")
_learn = lazy("afterwit_desktop.runs.harvest:learn_from_repository")
_edit_check = lazy("afterwit_desktop.runs.editor:edit_check")

FEATURE = Feature(
    "runs",
    "Runs",
    "runs",
    screen=lazy("afterwit_desktop.runs.screen:RunsScreen"),
    commands=(
        Command("harvest", "Learn from a repository…", _learn, "code", menu="File"),
        Command("run-all", "Run all checks", _run_checks, "play", menu="Tools"),
        Command("run-current", "Test today's code…", _test_current, "play", menu="Tools"),
    ),
    record_actions=(
        RecordAction(
            "run",
            "Run",
            _run_checks,
            "play",
            takes="any",
            applies=lambda session, details: details.stored.record.check is not None,
            prominent=True,
        ),
        RecordAction("edit-check", "Edit the check…", _edit_check, "code"),
    ),
    record_panels=(
        RecordPanel(lazy("afterwit_desktop.runs.panel:regression_panel"), place="top"),
        RecordPanel(lazy("afterwit_desktop.runs.panel:check_panel")),
        RecordPanel(lazy("afterwit_desktop.runs.panel:confidence_panel")),
    ),
)
