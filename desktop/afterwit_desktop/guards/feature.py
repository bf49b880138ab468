"""What guards add to the window."""

from afterwit_desktop.contributions import Command, RecordAction, RecordPanel
from afterwit_desktop.feature import Feature, lazy

_HERE = "afterwit_desktop.guards"

FEATURE = Feature(
    "guards",
    "Guards",
    "shield",
    commands=(
        Command("narrow-guard", "Narrow a guard", lazy(f"{_HERE}.actions:narrow"), listed=False),
    ),
    record_actions=(
        RecordAction("edit-guard", "Add a guard…", lazy(f"{_HERE}.actions:edit"), "shield"),
    ),
    record_panels=(
        RecordPanel(lazy(f"{_HERE}.panel:waiting_panel"), place="top"),
        RecordPanel(lazy(f"{_HERE}.panel:guards_panel")),
    ),
)
