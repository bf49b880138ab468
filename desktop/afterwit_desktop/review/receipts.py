"""Changes through the review service."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from afterwit.api.review import Receipt
from afterwit_desktop.pages.saving import save
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.dialogs import Dialog

if TYPE_CHECKING:
    from afterwit.window import Review

type Change = Callable[[Review], Receipt]


def apply(session: Session, change: Change) -> None:
    save(session, lambda memory: change(memory.review))


def apply_from(dialog: Dialog, session: Session, change: Change) -> None:
    save(session, lambda memory: change(memory.review), dialog)
