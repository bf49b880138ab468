"""The table of features, in the sidebar's order."""

from importlib import import_module
from pathlib import Path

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
    present = [area for area in AREAS if (Path(__file__).parent / area / "feature.py").exists()]
    return tuple(import_module(f"afterwit_desktop.{area}.feature").FEATURE for area in present)
