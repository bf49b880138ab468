"""A record's page, which any screen can embed."""

from afterwit_desktop.session import Session
from afterwit_desktop.view import View
from afterwit_desktop.widgets.labels import Label
from afterwit_desktop.widgets.layout import ScrollPage, column


class RecordPage(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.record_id = ""
        self._title = Label("", "title", wrap=True)
        self.setLayout(column(ScrollPage(self._title)))

    def show_record(self, record_id: str) -> None:
        self.record_id = record_id
        self.refresh()

    def navigate(self, argument: str) -> None:
        self.show_record(argument)

    def refresh(self) -> None:
        if record_id := self.record_id:
            self.session.read(
                self, lambda memory: memory.show(record_id).stored.record.title, self._title.setText
            )
