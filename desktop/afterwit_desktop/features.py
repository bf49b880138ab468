"""The table of features, in the sidebar's order."""

from importlib import import_module

from afterwit_desktop.feature import Feature

AREAS = (
    "search",
    "record",
    "inbox",
    "review",
    "library",
    "problems",
    "graph",
    "insights",
    "guards",
    "runs",
    "solve",
    "mentor",
    "team",
    "exchange",
    "agents",
)


def load_features() -> tuple[Feature, ...]:
    return tuple(import_module(f"afterwit_desktop.{area}.feature").FEATURE for area in AREAS)
