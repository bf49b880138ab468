"""Screenshots in a form, and on a record's page."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from afterwit import AfterwitError, BadInput
from afterwit.api.capture import MAX_SCREENSHOT_BYTES, MOST_SCREENSHOTS
from afterwit.api.records import Details
from afterwit_desktop.pages.keeping import DraftKeeper
from afterwit_desktop.pages.sections import section
from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import column
from afterwit_desktop.widgets.pictures import NOT_MASKED, Picture, Thumbnails, decoded, encoded
from afterwit_desktop.widgets.surfaces import Banner

_LIMITS = f"Up to {MOST_SCREENSHOTS} are kept, each within {MAX_SCREENSHOT_BYTES / 1e6:g} MB."
_MOST_ON_A_PAGE = 8


class Attachments(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.pictures: list[Picture] = []
        self.pending = 0
        self._keeper: DraftKeeper | None = None
        self._thumbnails, self._note = Thumbnails(self._remove), Banner()
        self.setLayout(column(self._thumbnails, self._note))
        self.hide()

    @property
    def files(self) -> list[bytes]:
        return [picture.file for picture in self.pictures]

    def keep_with(self, keeper: DraftKeeper) -> None:
        self._keeper = keeper
        keeper.pictures_restored.connect(self.show_pictures)

    def add(self, source: QImage | str) -> None:
        self.pending += 1
        if len(self.pictures) + self.pending > MOST_SCREENSHOTS:
            self._refuse(BadInput(f"A failure holds at most {MOST_SCREENSHOTS} screenshots."))
            return
        self.changed.emit()
        self._session.run(
            "Adding the screenshot",
            lambda *_: encoded(QImage(source), MAX_SCREENSHOT_BYTES),
            self._take,
            self._refuse,
            owner=self,
        )

    def show_pictures(self, pictures: Sequence[Picture]) -> None:
        self.pictures = list(pictures)
        self._thumbnails.show_pictures(pictures)
        self._note.say(f"{NOT_MASKED}\n{_LIMITS}", "warning")
        self.setVisible(bool(pictures))
        if self._keeper:
            self._keeper.set_images(tuple(self.files))
        self.changed.emit()

    def _take(self, picture: Picture) -> None:
        self.pending -= 1
        self.show_pictures([*self.pictures, picture])

    def _remove(self, place: int) -> None:
        self.show_pictures(self.pictures[:place] + self.pictures[place + 1 :])

    def _refuse(self, error: AfterwitError) -> None:
        self.pending -= 1
        self._note.show_error(error)
        self.show()
        self.changed.emit()


class _Gallery(View):
    def __init__(self, session: Session, ids: Sequence[str]) -> None:
        super().__init__(session)
        self._ids, self._thumbnails = ids, Thumbnails()
        caption = Label("Secrets in a screenshot are not masked.", "caption", wrap=True)
        self.setLayout(column(section("Screenshots", self._thumbnails, caption)))

    def refresh(self) -> None:
        ids = self._ids
        self.session.read(
            self,
            lambda memory: list(map(decoded, memory.capturing.screenshots(ids))),
            self._thumbnails.show_pictures,
        )


def gallery(session: Session, details: Details) -> QWidget | None:
    ids = details.screenshots[:_MOST_ON_A_PAGE]
    return _Gallery(session, ids) if ids else None
