"""The request and the answer of `Memory.add`."""

from typing import TYPE_CHECKING

from afterwit.api._lazy import on_first_use

if TYPE_CHECKING:
    from afterwit.model.screenshots import MAX_SCREENSHOT_BYTES as MAX_SCREENSHOT_BYTES
    from afterwit.model.screenshots import MOST_SCREENSHOTS as MOST_SCREENSHOTS
    from afterwit.model.screenshots import Screenshot as Screenshot
    from afterwit.recording.capturing import LONGEST_ERROR as LONGEST_ERROR
    from afterwit.recording.capturing import AddAnswer as AddAnswer
    from afterwit.recording.capturing import Note as Note
else:
    __all__, __getattr__ = on_first_use(
        {
            "afterwit.model.screenshots": "MAX_SCREENSHOT_BYTES MOST_SCREENSHOTS Screenshot",
            "afterwit.recording.capturing": "LONGEST_ERROR AddAnswer Note",
        }
    )
