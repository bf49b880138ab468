"""The types of `Memory.search`, `Memory.browse`, `Memory.library` and `Memory.recall`."""

from typing import TYPE_CHECKING

from afterwit.api._lazy import on_first_use

if TYPE_CHECKING:
    from afterwit.search.answers import IndexStatus as IndexStatus
    from afterwit.search.answers import Possibility as Possibility
    from afterwit.search.answers import RecallAnswer as RecallAnswer
    from afterwit.search.answers import RecalledLesson as RecalledLesson
    from afterwit.search.answers import SearchAnswer as SearchAnswer
    from afterwit.search.answers import SearchHit as SearchHit
    from afterwit.search.library import LibraryView as LibraryView
    from afterwit.search.library import Listing as Listing
    from afterwit.search.library_rows import LibraryRow as LibraryRow
    from afterwit.search.requests import Kind as Kind
    from afterwit.search.requests import RecallRequest as RecallRequest
    from afterwit.search.requests import SearchFilters as SearchFilters
else:
    __all__, __getattr__ = on_first_use(
        {
            "afterwit.search.answers": (
                "IndexStatus Possibility RecallAnswer RecalledLesson SearchAnswer SearchHit"
            ),
            "afterwit.search.library": "LibraryView Listing",
            "afterwit.search.library_rows": "LibraryRow",
            "afterwit.search.requests": "Kind RecallRequest SearchFilters",
        }
    )
