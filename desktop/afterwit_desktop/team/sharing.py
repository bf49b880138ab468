"""Sharing, after showing exactly what will leave the machine."""

from collections import Counter
from collections.abc import Sequence

from afterwit import Memory, Progress
from afterwit.api.capture import Screenshot
from afterwit.api.records import Details
from afterwit.api.team import Outgoing
from afterwit_desktop.session import Session
from afterwit_desktop.team.syncer import syncer_of
from afterwit_desktop.widgets.code import CodeView
from afterwit_desktop.widgets.dialogs import Dialog, ask_text
from afterwit_desktop.widgets.layout import ScrollPage, row
from afterwit_desktop.widgets.pictures import NOT_MASKED, Thumbnails, decoded
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.surfaces import Banner
from afterwit_desktop.widgets.wording import plural

_MOST_LISTED = 5000
_FOR_GOOD = (
    "Sharing cannot be undone: everyone in the team gets a copy. A reviewer can later retire a "
    "lesson, or purge it."
)


class ShareDialog(Dialog):
    def __init__(self, session: Session, preview: Sequence[Outgoing], project: str) -> None:
        counts = Counter(one.record.kind for one in preview)
        listed = ", ".join(plural(count, kind) for kind, count in counts.items())
        text = f"This leaves your machine, exactly as shown: {listed}. Earlier revisions stay here."
        if project:
            later = "Its later lessons and failures will be shared at each sync, with no preview."
            text = f"{text} {later}" if preview else later
        if len(preview) > _MOST_LISTED:
            text += f" The first {_MOST_LISTED:,} are listed."
        text += f"\n\n{_FOR_GOOD}"
        super().__init__(session.window, f"Share {project or 'with the team'}", text, width=520)
        self._session, self._preview, self._project = session, preview, project
        self._button = self.add_button("Share", self._share)
        if preview:
            self._list(preview[:_MOST_LISTED])

    def _list(self, shown: Sequence[Outgoing]) -> None:
        by_id = {one.id: one for one in shown}
        records, fields = RowList("Records to share"), CodeView(shown[0].text(), name="Fields")
        records.setFixedWidth(320)
        records.set_rows(
            [
                Row(
                    one.id,
                    one.record.title or one.id,
                    one.record.kind.replace("problem", "topic").capitalize()
                    + ", as evidence" * one.is_evidence,
                    "image" if isinstance(one.record, Screenshot) else one.record.kind,
                )
                for one in shown
            ]
        )
        records.select([shown[0].id])
        records.selected.connect(lambda ids: fields.set_text(by_id[ids[0]].text() if ids else ""))
        self.body.addLayout(row(records, fields, grow=fields))
        if images := [one.record.image for one in shown if isinstance(one.record, Screenshot)]:
            pictures = Thumbnails()
            self.body.addWidget(Banner(NOT_MASKED, "warning"))
            self.body.addWidget(ScrollPage(pictures, margins=0))
            self._session.read(self, lambda _: list(map(decoded, images)), pictures.show_pictures)
        self.resize(920, 680 if images else 560)

    def _share(self) -> None:
        preview, project = self._preview, self._project

        def share(memory: Memory, progress: Progress) -> None:
            memory.team.share(preview, progress)
            if project:
                memory.team.share_project(project)

        self._button.setEnabled(False)
        self._session.run("Sharing", share, self._shared, self.banner.show_error, owner=self)

    def _shared(self, _: None) -> None:
        self._session.toast(f"Shared {self._project or plural(len(self._preview), 'record')}")
        syncer_of(self._session).read_status()
        self.accept()


def can_share(session: Session, details: Details) -> bool:
    """A shared lesson can gain private evidence, such as a run of its check."""
    status = syncer_of(session).status
    parts = [details.stored, *details.failures, *(chain.outcome for chain in details.chains)]
    is_in_team = status is not None and status.role not in ("removed", "reader")
    # A screenshot stays behind when its project is shared by default.
    is_private = any(part.scope == "private" for part in parts) or bool(details.screenshots)
    return is_in_team and is_private


def share(session: Session, ids: Sequence[str] | None = None, project: str = "") -> None:
    """With no ids and no project, everything that is private."""

    def show(preview: list[Outgoing]) -> None:
        if preview or project:
            ShareDialog(session, preview, project).open()
        else:
            session.toast("Nothing private is left to share", "neutral")

    if syncer_of(session).status is None:
        session.go("team")
    else:
        session.run("Preparing", lambda memory, _: memory.team.preview(ids, project=project), show)


def share_project(session: Session) -> None:
    label = "Its git remote, or the full path of a clone"
    ask_text(
        session.window,
        "Share a project by default",
        label,
        "Preview",
        lambda project: share(session, project=project),
    )
