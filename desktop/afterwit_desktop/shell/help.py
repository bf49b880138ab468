"""The Help menu's dialogs."""

from afterwit import __version__
from afterwit_desktop.session import Session
from afterwit_desktop.shell.crashes import show_log
from afterwit_desktop.shell.palette import shortcut_text
from afterwit_desktop.widgets.dialogs import Dialog, field
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.rows import Row, RowList


def show_shortcuts(session: Session) -> None:
    shortcuts = RowList("Shortcuts", lines=1)
    shortcuts.set_rows(
        [
            Row(each.name, each.title, icon=each.icon, trailing=shortcut_text(each.shortcut))
            for feature in session.features
            for each in feature.commands
            if each.shortcut
        ]
    )
    shortcuts.fit_rows(13)
    dialog = Dialog(session.window, "Keyboard shortcuts")
    dialog.body.addWidget(shortcuts)
    dialog.cancel_button.setText("Close")
    dialog.open()


def show_about(session: Session) -> None:
    title = f"Afterwit {__version__}"
    dialog = Dialog(session.window, title, "A team's memory of what went wrong and what fixed it.")
    home = Label(str(session.memory.home), wrap=True, selectable=True)
    credits = "Built with Qt for Python (LGPL 3). The font is Inter (SIL Open Font License 1.1)."
    dialog.body.addLayout(field("This store", home))
    dialog.body.addWidget(Label(credits, "caption", wrap=True))
    dialog.cancel_button.setText("Close")
    dialog.open()


def open_log(session: Session) -> None:
    show_log(session.memory.home)
