"""The library's facets and their values, as people read them."""

from afterwit.window import Facet
from afterwit_desktop.widgets.wording import one_line

TITLES: dict[Facet, str] = {
    "state": "State",
    "tier": "Evidence",
    "component": "Component",
    "tag": "Tag",
    "owner": "Owner",
    "project": "Project",
    "has": "Has",
    "helped": "Last helped",
    "kind": "Kind",
    "author": "Added by",
    "scope": "Shared",
    "when": "When",
}
_SPANS = {"week": "Past week", "month": "Past month", "year": "Past year", "earlier": "Earlier"}
# Offered in this order, also where no record has the value.
FIXED: dict[Facet, dict[str, str]] = {
    "kind": {"lesson": "Lessons", "failure": "Failures"},
    "state": {
        "proposed": "Proposed",
        "approved": "Approved",
        "stale": "Stale",
        "superseded": "Superseded",
        "retired": "Retired",
        "unsolved": "No lesson yet",
        "solved": "Has a lesson",
    },
    "tier": {"verified": "Verified", "reported": "Reported", "imported": "Imported"},
    "has": {"check": "A check", "guard": "A guard"},
    "helped": _SPANS | {"never": "Never"},
    "scope": {"team": "With the team", "private": "Private"},
    "when": _SPANS,
}


def label_of(facet: Facet, value: str) -> str:
    named = FIXED.get(facet, {}).get(value)
    return named or one_line(value, 80) or f"No {TITLES[facet].lower()}"
