"""Pictures of a failure. Each is a record of its own, so that reading the failure stays cheap."""

from typing import ClassVar

from afterwit.model.errors import BadInput
from afterwit.model.records import Record, derived_id

MOST_SCREENSHOTS = 4
MAX_SCREENSHOT_BYTES = 1_000_000
_SIGNATURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")


class Screenshot(Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "screenshot"

    failure: str = ""
    image: bytes = b""
    """A PNG or JPEG file. Masking cannot read it."""


def screenshot_ids(failure_id: str) -> list[str]:
    """Where a failure's screenshots are, if it has any."""
    return [derived_id(Screenshot, failure_id, str(place)) for place in range(MOST_SCREENSHOTS)]


def screenshots_for(failure_id: str, images: list[bytes]) -> dict[str, Screenshot]:
    if len(images) > MOST_SCREENSHOTS:
        message = f"A failure holds at most {MOST_SCREENSHOTS} screenshots. Leave some out."
        raise BadInput(message, field="screenshots")
    for image in images:
        if not image.startswith(_SIGNATURES):
            raise BadInput("A screenshot must be a PNG or JPEG file.", field="screenshots")
        if len(image) > MAX_SCREENSHOT_BYTES:
            message = f"A screenshot may have {MAX_SCREENSHOT_BYTES:,} bytes. Crop it and retry."
            raise BadInput(message, field="screenshots")
    return {
        key: Screenshot(title="Screenshot", failure=failure_id, image=image)
        for key, image in zip(screenshot_ids(failure_id), images, strict=False)
    }
