"""The empty state of a screen that has nothing to show until the store has records."""

from functools import partial

from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.surfaces import EmptyState


def awaiting_records(session: Session, icon: str, title: str, text: str) -> EmptyState:
    return EmptyState(
        icon,
        title,
        text,
        Button("Import…", partial(session.invoke, "import"), icon="import", kind="primary"),
        Button("Learn from a repository…", partial(session.invoke, "harvest")),
        Button("Add the starter lessons", partial(session.invoke, "load-starter")),
    )
