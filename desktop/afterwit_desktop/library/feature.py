"""What the library adds to the window."""

from afterwit_desktop.feature import Feature, lazy

FEATURE = Feature(
    "library", "Library", "list", screen=lazy("afterwit_desktop.library.screen:LibraryScreen")
)
