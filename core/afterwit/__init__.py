"""Afterwit: a team's memory of what went wrong and what fixed it.

The public API is this module's names and the types in `afterwit.api`. All else may change.
"""

from typing import TYPE_CHECKING

from afterwit.model.errors import (
    AfterwitError,
    BadInput,
    Cancelled,
    Failed,
    NotFound,
    Refused,
    StoreDamaged,
)
from afterwit.model.progress import Progress

if TYPE_CHECKING:
    from afterwit.memory import Memory

__version__ = "0.2.0"
__all__ = [
    "AfterwitError",
    "BadInput",
    "Cancelled",
    "Failed",
    "Memory",
    "NotFound",
    "Progress",
    "Refused",
    "StoreDamaged",
]


def __getattr__(name: str) -> "type[Memory]":
    # Lazy, since every hook and every pytest run imports this package.
    if name == "Memory":
        from afterwit.memory import Memory

        return Memory
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
