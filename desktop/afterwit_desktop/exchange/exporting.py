"""The export dialog."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox

from afterwit.api.exchange import ExportReport
from afterwit_desktop.exchange.choosing import choose_new_path
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.wording import plural


class _Format(NamedTuple):
    title: str
    purpose: str
    icon: str
    suffix: str


_FORMATS = {
    "jsonl": _Format(
        "JSON Lines", "Everything, with history. Afterwit imports it.", "database", ".jsonl"
    ),
    "html": _Format(
        "Web page", "One searchable file, for people without the app.", "search", ".html"
    ),
    "markdown": _Format("Markdown folder", "Linked notes that Obsidian opens.", "folder", ""),
    "csv": _Format("CSV", "Lessons and failures, for a spreadsheet.", "list", ".csv"),
    "graphml": _Format("GraphML", "The graph, for Gephi, yEd or NetworkX.", "graph", ".graphml"),
}


def open_export(session: Session) -> None:
    session.run("Preparing", lambda memory, _: bool(memory.team.status()), partial(_ask, session))


def export_page(session: Session, ids: Sequence[str]) -> None:
    name = f"{ids[0] if len(ids) == 1 else 'lessons'}.html"
    choose_new_path(
        session.window, "Save as a web page", name, lambda to: _export(session, to, "html", ids)
    )


def _ask(session: Session, is_in_team: bool) -> None:
    text = "Your private records are included" + ", except on a web page" * is_in_team + "."
    dialog = Dialog(session.window, "Export", text)
    formats = RowList("Formats")
    formats.set_rows([Row(key, f.title, f.purpose, icon=f.icon) for key, f in _FORMATS.items()])
    formats.fit_rows()
    formats.select(["jsonl"])
    private = QCheckBox("Show my private records on the web page too")
    lessons_only = QCheckBox("Leave out failures that have no lesson")
    for widget in (formats, private, lessons_only):
        dialog.body.addWidget(widget)
    private.setVisible(is_in_team)

    def offer_options(chosen: list[str]) -> None:
        for box in (private, lessons_only):
            box.setEnabled(chosen == ["html"])
            box.setChecked(box.isChecked() and box.isEnabled())

    def choose_place() -> None:
        format = next(iter(formats.selected_ids()), "jsonl")
        name = f"afterwit-{date.today()}{_FORMATS[format].suffix}"
        options = {"private": private.isChecked(), "lessons_only": lessons_only.isChecked()}
        dialog.accept()
        choose_new_path(
            session.window,
            "Export to",
            name,
            lambda to: _export(session, to, format, (), **options),
        )

    dialog.add_button("Export…", choose_place)
    offer_options(formats.selected_ids())
    formats.selected.connect(offer_options)
    formats.opened.connect(choose_place)
    dialog.open()


def _export(
    session: Session,
    path: Path,
    format: str,
    ids: Sequence[str],
    *,
    private: bool = False,
    lessons_only: bool = False,
) -> None:
    """The file dialog has asked whether to replace a file that is there."""

    def tell(report: ExportReport) -> None:
        if format != "html":
            session.toast(f"Exported to {path.name}")
            return
        left_out = f", without {plural(report.withheld, 'private one')}" * bool(report.withheld)
        show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(report.path))
        text = f"Exported {plural(report.count, 'record')} to {path.name}{left_out}"
        session.toast(text, action=("Open", show))

    session.run(
        "Exporting",
        lambda memory, progress: memory.exchange.export(
            path,
            format,
            replace=True,
            ids=ids,
            private=private,
            lessons_only=lessons_only,
            progress=progress,
        ),
        tell,
    )
