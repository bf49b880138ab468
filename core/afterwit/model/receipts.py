"""What a change that a person asked for answers with."""

from typing import NamedTuple


class Receipt(NamedTuple):
    message: str
    event: str
    """What `undo` takes. Empty when nothing changed."""
    changed: tuple[str, ...] = ()
    is_waiting: bool = False
    """It is in a queue, and takes effect when a reviewer agrees."""
    lesson: str = ""
    """The parent or the promoted lesson, if it made one."""
