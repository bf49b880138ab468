"""Whether Gemini may be asked, with what settings, and the one door that requests go through."""

import os
import re
from collections.abc import Callable
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from afterwit.assist.gemini.messages import Endpoint, Reply, Request
from afterwit.assist.gemini.sent import KEPT_REQUESTS, SentLog, SentRequest
from afterwit.model.errors import BadInput, Failed, Refused
from afterwit.model.masking import MASK, mask
from afterwit.model.progress import Progress
from afterwit.model.requests import parse_request
from afterwit.store.store import Store

# The model of the SDK's own quick start.
DEFAULT_MODEL = "gemini-4-hydrogen"
_KEY_NAME = "Gemini API key"
_KEY = re.compile(r"[!-~]+")
_MODEL = re.compile(r"(?:models/|tunedModels/)?\w[\w.-]{0,99}", re.ASCII)
# A shorter key is a stand-in for a proxy, and would match ordinary words.
_SHORTEST_REAL_KEY = 12
_NO_KEY = (
    "Gemini needs an API key. Get one from Google AI Studio, then set GEMINI_API_KEY, "
    "run `afterwit gemini key`, or add it under Settings, Gemini."
)
_SWITCHED_OFF = "Your team has switched Gemini off, so nothing is sent. A lead can switch it on."


class GeminiSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    model: str = DEFAULT_MODEL
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 180
    """Seconds without a word from Gemini, retries included, after which a request is given up."""
    retries: Annotated[int, Meta(ge=0, le=10)] = 3


class GeminiStatus(Struct, frozen=True, kw_only=True):
    ready: bool
    reason: str
    """Why it is not ready, and the way out."""
    allowed: bool
    """False when the team has switched Gemini off."""
    key_source: Literal["environment", "saved", "none"]
    settings: GeminiSettings


class Gemini:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sent = SentLog(store.home)

    def status(self) -> GeminiStatus:
        allowed, has_key = self._store.roster().policy.gemini, bool(self._key())
        stored_in: Literal["saved", "none"] = "saved" if has_key else "none"
        return GeminiStatus(
            ready=allowed and has_key,
            reason=_SWITCHED_OFF if not allowed else "" if has_key else _NO_KEY,
            allowed=allowed,
            key_source="environment" if _environment("GEMINI_API_KEY") else stored_in,
            settings=self._settings(),
        )

    def configure(
        self, *, model: str | None = None, timeout: float | None = None, retries: int | None = None
    ) -> GeminiSettings:
        """Changes the settings that are given. An empty model means the default one."""
        model = model if model is None else model.strip() or DEFAULT_MODEL
        if model and not _MODEL.fullmatch(model):
            raise BadInput(f"That is no model's name. Give one such as {DEFAULT_MODEL}.")
        given = {"model": model, "timeout": timeout, "retries": retries}
        values = {name: value for name, value in given.items() if value is not None}
        settings = parse_request(msgspec.to_builtins(self._settings()) | values, GeminiSettings)
        self._store.settings.set("gemini", msgspec.to_builtins(settings))
        return settings

    def save_key(self, key: str) -> None:
        """Keeps it in the system keyring, or in an owner-only file where there is none."""
        self._store.credentials.set(_KEY_NAME, _valid_key(key.strip()))

    def forget_key(self) -> None:
        self._store.credentials.delete(_KEY_NAME)

    def sent(self, limit: int = KEPT_REQUESTS) -> list[SentRequest]:
        """The latest requests as they were sent, newest first."""
        return self._sent.latest(limit)

    def forget_sent(self) -> None:
        self._sent.clear()

    def close(self) -> None:
        self._sent.database.close()

    def require_ready(self) -> None:
        self._endpoint()

    def _masked(self, request: Request) -> Request:
        key = self._key()

        def cover(text: str) -> str:
            return mask(text.replace(key, MASK) if len(key) >= _SHORTEST_REAL_KEY else text)

        messages = tuple(replace(each, text=cover(each.text)) for each in request.messages)
        return replace(request, system=cover(request.system), messages=messages)

    def send(
        self, request: Request, progress: Progress, on_text: Callable[[str], None] | None = None
    ) -> Reply:
        endpoint = self._endpoint()
        progress("Asking Gemini", 0, 0)
        from afterwit.assist.gemini.transport import exchange

        request = self._masked(request)
        self._sent.add(request, endpoint.model, self._store.now())
        return exchange(endpoint, request, on_text, progress)

    def _endpoint(self) -> Endpoint:
        status = self.status()
        if not status.ready:
            raise Refused(status.reason)
        return Endpoint(
            key=_valid_key(self._key()),
            model=status.settings.model,
            base_url=_base_url(),
            timeout=status.settings.timeout,
            retries=status.settings.retries,
        )

    def _key(self) -> str:
        return _environment("GEMINI_API_KEY") or self._store.credentials.get(_KEY_NAME) or ""

    def _settings(self) -> GeminiSettings:
        settings = self._store.settings
        try:
            return msgspec.convert(settings.get("gemini", {}), GeminiSettings)
        except msgspec.ValidationError as error:
            raise Failed(
                f'The "gemini" entry of {settings.path} is wrong ({error}). Correct or remove it.'
            ) from error


def _environment(name: str) -> str:
    return os.environ.get(name, "").strip()


def _valid_key(key: str) -> str:
    if not _KEY.fullmatch(key):
        raise BadInput(
            "An API key is one word of ASCII characters. Copy it again, and nothing else."
        )
    return key


def _base_url() -> str | None:
    url = _environment("AFTERWIT_GEMINI_BASE_URL")
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if url and not is_usable:
        raise BadInput(
            "AFTERWIT_GEMINI_BASE_URL is not an http:// or https:// address. Correct or unset it."
        )
    return url or None
