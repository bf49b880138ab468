"""Passwords and keys: in the system keyring, or in an owner-only file where there is none."""

import contextlib

from afterwit.store.home import Home
from afterwit.store.json_file import JsonFile

_SERVICE = "afterwit"


class Credentials:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._file = JsonFile(home.credentials)

    def get(self, name: str) -> str | None:
        secret: str | None = self._file.get(name)
        if secret is None:
            import keyring

            with _without_keyring():
                secret = keyring.get_password(_SERVICE, self._account(name))
        return secret

    def set(self, name: str, secret: str) -> None:
        import keyring

        in_file: str | None = secret
        with _without_keyring():
            keyring.set_password(_SERVICE, self._account(name), secret)
            # Some back ends accept a password and drop it.
            if keyring.get_password(_SERVICE, self._account(name)) == secret:
                in_file = None
        if in_file != self._file.get(name):
            self._file.set(name, in_file)

    def delete(self, name: str) -> None:
        import keyring

        with _without_keyring():
            keyring.delete_password(_SERVICE, self._account(name))
        if self._file.get(name) is not None:
            self._file.set(name, None)

    def _account(self, name: str) -> str:
        return f"{name} for {self._home.path}"


def _without_keyring() -> contextlib.suppress:
    # A missing or locked keyring raises its back end's own errors (D-Bus, Keychain, Win32).
    return contextlib.suppress(Exception)
