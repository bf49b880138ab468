"""The record page as a screen, the form, and the actions that every record has."""

from afterwit_desktop.feature import Feature, lazy

FEATURE = Feature(
    "record",
    "Record",
    "file",
    screen=lazy("afterwit_desktop.record.page:RecordPage"),
    group="hidden",
)
