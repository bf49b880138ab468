"""What the user sets up and can inspect: the key, the model, and what was sent."""

import re
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from afterwit.assist.gemini.sent import KEPT_REQUESTS, SentLog, SentRequest
from afterwit.model.errors import BadInput, Failed
from afterwit.model.requests import parse_request
from afterwit.store.store import Store

KEY_NAME = "Gemini API key"
# An alias, which Google moves on when it withdraws the model behind it.
_DEFAULT_MODEL = "gemini-flash-latest"
_KEY = re.compile(r"[!-~]+")
_MODEL = re.compile(r"(?:models/|tunedModels/)?\w[\w.-]{0,99}", re.ASCII)


class GeminiSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    model: str = _DEFAULT_MODEL
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 180
    """Seconds without a word from Gemini, retries included, after which a request is given up."""
    retries: Annotated[int, Meta(ge=0, le=10)] = 3


class Gemini:
    def __init__(self, store: Store, sent: SentLog) -> None:
        self._store = store
        self._sent = sent

    def configure(
        self, *, model: str | None = None, timeout: float | None = None, retries: int | None = None
    ) -> GeminiSettings:
        """Changes the settings that are given. An empty model means the default one."""
        model = model if model is None else model.strip() or _DEFAULT_MODEL
        if model and not _MODEL.fullmatch(model):
            raise BadInput(f"That is no model's name. Give one such as {_DEFAULT_MODEL}.")
        given = {"model": model, "timeout": timeout, "retries": retries}
        values = {name: value for name, value in given.items() if value is not None}
        settings = parse_request(
            msgspec.to_builtins(read_settings(self._store)) | values, GeminiSettings
        )
        self._store.settings.set("gemini", msgspec.to_builtins(settings))
        return settings

    def save_key(self, key: str) -> None:
        """Keeps it in the system keyring, or in an owner-only file where there is none."""
        self._store.credentials.set(KEY_NAME, valid_key(key.strip()))

    def forget_key(self) -> None:
        self._store.credentials.delete(KEY_NAME)

    def sent(self, limit: int = KEPT_REQUESTS) -> list[SentRequest]:
        """The latest requests as they were sent, newest first."""
        return self._sent.latest(limit)

    def forget_sent(self) -> None:
        self._sent.clear()


def read_settings(store: Store) -> GeminiSettings:
    try:
        return msgspec.convert(store.settings.get("gemini", {}), GeminiSettings)
    except msgspec.ValidationError as error:
        raise Failed(
            f'The "gemini" entry of {store.settings.path} is wrong ({error}). Correct or remove it.'
        ) from error


def valid_key(key: str) -> str:
    if not _KEY.fullmatch(key):
        raise BadInput(
            "An API key is one word of ASCII characters. Copy it again, and nothing else."
        )
    return key
