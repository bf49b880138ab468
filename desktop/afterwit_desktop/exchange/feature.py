"""What import, export and backups add to the window."""

from afterwit_desktop.contributions import Command, RecordAction
from afterwit_desktop.feature import Feature, lazy

_HERE = "afterwit_desktop.exchange"

FEATURE = Feature(
    "exchange",
    "Import and export",
    "exchange",
    screen=lazy(f"{_HERE}.screen:ExchangeScreen"),
    group="setup",
    commands=(
        Command(
            "import", "Import…", lazy(f"{_HERE}.importing:open_import"), "import", "Ctrl+I", "File"
        ),
        Command("export", "Export…", lazy(f"{_HERE}.exporting:open_export"), "export", menu="File"),
        Command("back-up", "Back up…", lazy(f"{_HERE}.backups:back_up"), "archive", menu="File"),
        Command(
            "restore",
            "Restore a backup…",
            lazy(f"{_HERE}.backups:restore_from_folder"),
            "history",
            menu="File",
        ),
    ),
    record_actions=(
        RecordAction(
            "export-page",
            "Save as a web page…",
            lazy(f"{_HERE}.exporting:export_page"),
            "export",
            kinds=("lesson", "failure"),
            takes="any",
        ),
    ),
    start=lazy(f"{_HERE}.backups:start_daily_backups"),
    rescue=lazy(f"{_HERE}.rescue:rescue"),
)
