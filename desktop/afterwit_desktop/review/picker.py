"""A dialog for finding another lesson."""

from collections.abc import Callable, Collection

from afterwit import Memory
from afterwit.api.search import SearchFilters
from afterwit_desktop.pages.picker import Picker
from afterwit_desktop.session import Session
from afterwit_desktop.widgets.rows import Row

_SHOWN = 20


class LessonPicker(Picker):
    """Starts with the lessons most like `near`, and searches as one types."""

    def __init__(
        self,
        session: Session,
        title: str,
        action: str,
        on_pick: Callable[[Picker, str], object],
        *,
        near: str,
        without: Collection[str],
        with_failures: bool = False,
    ) -> None:
        filters = SearchFilters() if with_failures else SearchFilters(kinds=("lesson",))

        def find(memory: Memory, text: str) -> list[Row]:
            answer = memory.search(text or near, limit=_SHOWN, filters=filters)
            hits = (hit for hit in answer.results if hit.id not in without)
            return [Row(hit.id, hit.title, hit.component, hit.kind) for hit in hits]

        super().__init__(session, title, action, on_pick, find=find)
