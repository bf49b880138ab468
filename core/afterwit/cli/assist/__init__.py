"""The commands that involve Gemini."""

from afterwit.cli.assist.mentoring import mentor, reflect
from afterwit.cli.assist.service import gemini
from afterwit.cli.assist.solving import solve

__all__ = ["gemini", "mentor", "reflect", "solve"]
