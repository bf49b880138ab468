"""A moment as the day that people read."""

from datetime import UTC, datetime


def day(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).date().isoformat() if seconds else "no date"
    except (OverflowError, OSError, ValueError):
        return "an unknown date"
