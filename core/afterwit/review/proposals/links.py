"""What comparing two lessons found. It holds no text, so a purge has nothing to erase here."""

from typing import Literal

from msgspec import Struct

type Relation = Literal["shared_rule", "duplicate", "opposite", "look_alike"]


class Link(Struct, frozen=True, array_like=True):
    first: str
    second: str
    relation: Relation
    score: float
