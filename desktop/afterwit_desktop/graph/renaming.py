"""Gives an area a name of one's own."""

from afterwit import AfterwitError
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import TextField
from afterwit_desktop.widgets.dialogs import Dialog, field


def rename_area(session: Session, member: str, name: str) -> None:
    """`member` is any record in it."""
    text = "If it has shared records, the whole team sees the name."
    dialog, editor = Dialog(session.window, "Rename the area", text, width=440), TextField("Name")
    dialog.body.addLayout(field("Name", editor, "Leave it empty to name it after its records."))

    def done(event: str) -> None:
        dialog.accept()
        if event:
            session.toast("Renamed the area", undo=event)

    def explain(error: AfterwitError) -> None:
        dialog.setEnabled(True)
        dialog.banner.show_error(error)

    def save() -> None:
        wanted = editor.text()
        dialog.setEnabled(False)
        session.run(
            "Renaming the area",
            lambda memory, _: memory.insights.rename_area(member, wanted),
            done,
            explain,
            owner=dialog,
        )

    dialog.add_button("Rename", save)
    editor.setText(name)
    editor.selectAll()
    editor.setFocus()
    dialog.open()
