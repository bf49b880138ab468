"""Keeps what is typed into a form as a draft, until it is saved or discarded."""

import zlib
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from uuid import uuid4

from PySide6.QtCore import QObject, QTimer, Signal

from afterwit import Memory
from afterwit.window import Draft
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.controls import Button, Choice, TextArea, TextField
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.pictures import Picture, decoded
from afterwit_desktop.widgets.surfaces import Banner
from afterwit_desktop.widgets.wording import ago

type Editor = TextField | TextArea | Choice

KEEP_EVERY_MS = 400
NEW = "new-"
"""Starts the name of a draft that is about no record yet."""


class DraftShelf(QObject):
    """Reads and writes drafts on one thread, so that they happen in the order asked."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._thread = ThreadPoolExecutor(1, "drafts")
        self._is_closed = False
        session.closing.connect(self._close)

    def read[T](
        self, owner: QObject, work: Callable[[Memory], T], done: Callable[[T], object]
    ) -> None:
        if not self._is_closed:
            answer = self._thread.submit(work, self._session.memory)
            self._session.read(owner, lambda _: answer.result(), done, key="draft")

    def write(self, form: str, about: str, draft: Draft) -> None:
        if not self._is_closed:
            memory = self._session.memory
            written = self._thread.submit(lambda: memory.capturing.drafts.keep(form, about, draft))
            written.add_done_callback(lambda _: self._session.jobs.post(partial(self._tell, _)))

    def _tell(self, written: Future[None]) -> None:
        if error := written.exception():
            self._session.toast(f"The draft could not be kept. {error}", "danger")
        self._session.tell_changed("drafts")

    def _close(self) -> None:
        for keeper in self._session.window.findChildren(DraftKeeper):
            keeper.keep_if_due()
        self._is_closed = True
        self._thread.shutdown()


def shelf_of(session: Session) -> DraftShelf:
    return session.findChild(DraftShelf) or DraftShelf(session)


class DraftKeeper(QObject):
    """Make it while the editors hold what the form starts with. It puts a note atop the dialog.

    `form` is the command or record action that opens the form again.
    """

    restored = Signal()
    pictures_restored = Signal(list)

    def __init__(
        self, session: Session, dialog: Dialog, form: str, editors: Mapping[str, Editor]
    ) -> None:
        super().__init__(dialog)
        self._session, self._shelf, self._editors = session, shelf_of(session), editors
        self._form, self._about = form, f"{NEW}{uuid4().hex}"
        self.start = self._texts()
        self._images: tuple[bytes, ...] = ()
        self._elsewhere: dict[str, str] = {}  # fields that a fuller form of the record has
        self._timer = QTimer(self, singleShot=True, interval=KEEP_EVERY_MS)
        self._timer.timeout.connect(self.keep)
        self._note = Banner("", "neutral", Button("Discard the draft", self.discard, kind="link"))
        dialog.body.insertWidget(0, self._note)
        for editor in editors.values():
            (editor.chosen if isinstance(editor, Choice) else editor.textChanged).connect(self._due)
        dialog.keeps_drafts = True
        dialog.accepted.connect(self._drop)
        dialog.rejected.connect(self._leave)

    @property
    def is_restored(self) -> bool:
        return bool(self._note.text())

    def resume(self, about: str = "") -> None:
        """Brings back the draft about this record, or without one this form's latest."""
        form, self._about = self._form, about or self._about

        def read(memory: Memory) -> tuple[str, Draft, list[Picture]] | None:
            found = memory.capturing.drafts.latest(form, about)
            return found and (*found, list(map(decoded, found[1].images)))

        self._shelf.read(self, read, lambda found: self._restore(*found) if found else None)

    def start_another(self) -> None:
        """Leaves the draft as it is kept, and goes on with an empty form."""
        self.keep_if_due()
        self._about = f"{NEW}{uuid4().hex}"
        self._show(Draft(), [])

    def set_images(self, images: tuple[bytes, ...]) -> None:
        self._images = images
        self._due()

    def keep(self) -> None:
        self._timer.stop()
        self._shelf.write(self._form, self._about, self._draft())

    def keep_if_due(self) -> None:
        if self._timer.isActive():
            self.keep()

    def discard(self) -> None:
        self._show(Draft(), [])
        self.keep()

    def _due(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _texts(self) -> dict[str, str]:
        return {
            name: editor.value() if isinstance(editor, Choice) else editor.text()
            for name, editor in self._editors.items()
        }

    def _typed(self) -> dict[str, str]:
        return {name: text for name, text in self._texts().items() if text != self.start[name]}

    def _draft(self) -> Draft:
        typed = self._typed()
        base = {name: self._checksum(name) for name in typed}
        return Draft(texts=self._elsewhere | typed, images=self._images, base=base)

    def _checksum(self, name: str) -> int:
        return zlib.crc32(self.start[name].encode(errors="replace"))

    def _restore(self, about: str, draft: Draft, pictures: list[Picture]) -> None:
        typed, is_new = self._typed(), about.startswith(NEW)
        if is_new and (typed or self._images):
            return  # they began another before it was read
        self._about = about
        self._show(Draft(texts=draft.texts | typed, images=draft.images), pictures)
        kept = f"Your unsaved draft, kept {ago(draft.at)}."
        sums = {name: each for name, each in draft.base.items() if name in self.start}
        if not is_new and any(self._checksum(name) != each for name, each in sums.items()):
            kept += " The same fields were changed since, and saving replaces that."
            self._note.say(kept, "warning")
        elif self._typed() or pictures:
            self._note.say(kept)
        if not typed:
            self._timer.stop()
        self.restored.emit()

    def _show(self, draft: Draft, pictures: list[Picture]) -> None:
        self._elsewhere = {n: text for n, text in draft.texts.items() if n not in self._editors}
        shown = self._texts()
        for name, editor in self._editors.items():
            if (text := draft.texts.get(name, self.start[name])) != shown[name]:
                (editor.set_value if isinstance(editor, Choice) else editor.setText)(text)
        self._images = draft.images
        self._note.say("")
        self.pictures_restored.emit(pictures)

    def _drop(self) -> None:
        self._timer.stop()
        self._shelf.write(self._form, self._about, Draft(texts=self._elsewhere))

    def _leave(self) -> None:
        self.keep_if_due()
        if self._typed() or self._images:
            self.keep()  # an earlier toast may have discarded it meanwhile
            discard = partial(self._shelf.write, self._form, self._about, Draft())
            self._session.toast("Kept as a draft", "neutral", action=("Discard", discard))
