"""afterwit:// links to records, and links that leave the app."""

from urllib.parse import quote, unquote

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

SCHEME = "afterwit://"


def link_to(record_id: str) -> str:
    return f"{SCHEME}{kind_of(record_id)}/{quote(record_id, safe='')}"


def record_in(link: str) -> str:
    """The id or source id in afterwit://KIND/ID or afterwit://ID; empty for any other text."""
    if not link.lower().startswith(SCHEME):
        return ""
    return unquote(link[len(SCHEME) :].strip().rstrip("/").split("/", 1)[-1])


def kind_of(record_id: str) -> str:
    return record_id.rpartition("_")[0]


def is_web_address(text: str) -> bool:
    return text.startswith(("https://", "http://"))


def open_in_browser(address: str) -> None:
    """Open a web page. Other schemes could start a program, so they are left alone."""
    if is_web_address(address):
        QDesktopServices.openUrl(QUrl(address))
