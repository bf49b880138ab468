"""Records on the clipboard."""

from collections.abc import Sequence

from afterwit.api.records import as_markdown
from afterwit_desktop.links import link_to
from afterwit_desktop.session import Session


def copy_markdown(session: Session, ids: Sequence[str]) -> None:
    session.read(
        session,
        lambda memory: "\n".join(as_markdown(memory.show(id)) for id in ids),
        lambda text: session.copy(text, "as Markdown"),
        key="copy",
    )


def copy_link(session: Session, ids: Sequence[str]) -> None:
    session.copy(link_to(ids[0]), "the link")
