from afterwit_desktop.contributions import Pane, Slot
from afterwit_desktop.feature import Feature, lazy

_HERE = "afterwit_desktop.inbox"

FEATURE = Feature(
    "inbox",
    "Inbox",
    "bell",
    screen=lazy(f"{_HERE}.screen:InboxScreen"),
    count=lambda memory: memory.review.inbox.unread(),
    panes=(Pane(Slot.SETTINGS, "Inbox", lazy(f"{_HERE}.herald:settings_page")),),
    start=lazy(f"{_HERE}.herald:Herald"),
)
