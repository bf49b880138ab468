"""Streams Gemini's answer, and keeps advice that already failed from being given again."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from afterwit.assist.gemini.gateway import Gateway
from afterwit.assist.gemini.messages import Request
from afterwit.assist.mentor import tracking
from afterwit.assist.mentor.observations import Advice
from afterwit.assist.prompts import instructions, shorten
from afterwit.model.errors import BadInput, Cancelled, Failed, Refused
from afterwit.model.progress import Progress

_LONGEST_ANSWER = 48_000


class Answering:
    """Text is held back while it reads like failed advice, so that a repeat can be sent back."""

    def __init__(
        self, advice: Advice, failed: Sequence[Advice], on_update: Callable[[Advice], object]
    ) -> None:
        self._advice = advice
        self._failed = failed
        self._on_update = on_update
        self._text = ""
        self._is_held = bool(failed)

    @property
    def advice(self) -> Advice:
        """With the text so far, however the answer ended."""
        return replace(self._advice, text=shorten(self._text, _LONGEST_ANSWER))

    def run(self, gemini: Gateway, request: Request, progress: Progress) -> None:
        try:
            reply = gemini.send(request, progress, self._grow)
            if self._is_held and tracking.repeats(self._text, self._failed):
                self._text = ""
                system = f"{request.system}\n\n{instructions('mentor-repeated')}"
                reply = gemini.send(replace(request, system=system), progress, self._grow)
        except Refused as refusal:
            self._advice = replace(self._advice, ending="offline", error=str(refusal))
        except (Failed, BadInput) as error:
            self._advice = replace(self._advice, ending="error", error=str(error))
        except (Cancelled, KeyboardInterrupt):
            self._advice = replace(self._advice, ending="stopped", error="Stopped.")
            raise
        else:
            if tracking.repeats(self._text, self._failed):
                self._advice = replace(self._advice, caveat=tracking.REPEATED)
            elif reply.truncated:
                self._advice = replace(self._advice, caveat=tracking.CUT_SHORT)
        if self._is_held and self._text:
            self._show()

    def _grow(self, piece: str) -> None:
        self._text += piece
        self._is_held = self._is_held and tracking.may_repeat(self._text, self._failed)
        if not self._is_held:
            self._show()

    def _show(self) -> None:
        self._on_update(replace(self._advice, text=self._text))
