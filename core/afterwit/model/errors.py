"""The errors that users see. Each message names the cause and the way out."""


class AfterwitError(Exception):
    """Base of every error that a front end shows as a message instead of a traceback."""

    exit_status = 1

    def to_json(self) -> dict[str, object]:
        """`retryable` says that the request can succeed once it is corrected."""
        return {"error": str(self).encode(errors="replace").decode(), "retryable": False}


class BadInput(AfterwitError):
    """The request is wrong, and works once it is corrected."""

    exit_status = 2

    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(message)
        self.field = field

    def to_json(self) -> dict[str, object]:
        field = {"field": self.field} if self.field else {}
        return {**super().to_json(), "retryable": True, **field}


class NotFound(BadInput):
    """An id names nothing in this store."""


class Refused(AfterwitError):
    """The request is well formed, but not allowed now or for this person. Nothing changed."""


class Failed(AfterwitError):
    """The disk, the network or another program got in the way."""


class StoreDamaged(Failed):
    """A database file cannot be read."""


class Cancelled(AfterwitError):
    """Raised by a progress callback to stop long work."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)
