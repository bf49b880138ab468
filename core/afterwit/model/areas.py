"""The name that someone gave an area of the graph. The areas themselves are derived."""

from typing import ClassVar

from afterwit.model.records import Record


class AreaName(Record, frozen=True, kw_only=True):
    """The title names whichever area holds the most of `samples`, however the areas shift."""

    kind: ClassVar[str] = "area"
    decided: ClassVar[frozenset[str]] = frozenset({"title"})

    samples: tuple[str, ...] = ()
    """Some of the lessons and failures that the area had."""
