"""The weekly digest, to read and to copy."""

from afterwit_desktop.session import Session
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.markdown import MarkdownView


def show_digest(session: Session) -> None:
    session.run(
        "Writing the summary",
        lambda memory, _: memory.insights.digest(backlog=memory.review.items()),
        lambda markdown: _present(session, markdown),
    )


def _present(session: Session, markdown: str) -> None:
    dialog = Dialog(session.window, "Weekly summary", width=680)
    view = MarkdownView(markdown, name="Summary", fit=False)
    view.setMinimumHeight(420)
    view.record_clicked.connect(session.open_record)
    view.record_clicked.connect(dialog.accept)
    dialog.body.addWidget(view)
    dialog.cancel_button.setText("Close")
    dialog.add_button("Copy as Markdown", lambda: session.copy(markdown, "the summary"))
    dialog.open()
