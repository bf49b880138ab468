"""The table of features, in the sidebar's order."""

from importlib import import_module

from afterwit_desktop.feature import Feature

AREAS = (
    "search",
    "record",
    "graph",
    "review",
    "runs",
    "solve",
    "mentor",
    "insights",
    "team",
    "exchange",
    "agents",
)


def load_features() -> tuple[Feature, ...]:
    return tuple(import_module(f"afterwit_desktop.{area}.feature").FEATURE for area in AREAS)
