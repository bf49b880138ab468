"""What search adds to the window."""

from afterwit_desktop.contributions import Command, Pane, Slot
from afterwit_desktop.feature import Feature, lazy

_HERE = "afterwit_desktop.search"

FEATURE = Feature(
    "search",
    "Search",
    "search",
    screen=lazy(f"{_HERE}.screen:SearchScreen"),
    commands=(
        Command("find", "Find", lambda session: session.go("search"), "search", "Ctrl+F", "Edit"),
        Command(
            "search-clipboard",
            "Search the clipboard",
            lazy(f"{_HERE}.commands:search_clipboard"),
            "clipboard",
            "Ctrl+Shift+V",
            "Edit",
        ),
        Command(
            "load-starter",
            "Add the starter lessons",
            lazy(f"{_HERE}.first_run:load_starter"),
            "lesson",
            menu="Help",
        ),
        Command(
            "remove-starter",
            "Remove the starter lessons",
            lazy(f"{_HERE}.first_run:remove_starter"),
            "trash",
            menu="Help",
        ),
    ),
    panes=(
        Pane(Slot.STATUS_BAR, "Search index", lazy(f"{_HERE}.indexing:IndexNote")),
        Pane(Slot.SETTINGS, "Search", lazy(f"{_HERE}.settings:SearchSettings")),
    ),
    start=lazy(f"{_HERE}.indexing:start"),
)
