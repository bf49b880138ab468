"""The files in which a project keeps its secrets, and the values in them."""

import json
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from afterwit.model.errors import BadInput
from afterwit.sandbox.scratch import entries_of, is_off_limits, is_tool_folder, with_home
from afterwit.sandbox.secret_values import Secrets
from afterwit.sandbox.settings import read_settings, settings_file
from afterwit.text.masking import mask

_LARGEST_FILE = 1024 * 1024
_TEMPLATE = re.compile(r"(?i)(.*[._-])?(example|sample|template|dist|defaults)([._-].*)?")
# Any value in these may be a secret, whatever its name.
_VARIABLES = re.compile(
    r"(?i)\.env([._~-].*)?|.*\.env|\.envrc|\.flaskenv|\.dev\.vars|\.secrets?"
    r"|\.?secrets?\.(json|ya?ml|toml|ini|properties|txt)"
)
# These hold settings too, so only a value that is named like a secret counts.
_SETTINGS = re.compile(
    r"(?i)[._]netrc|\.(npmrc|yarnrc\.yml|pypirc|pgpass|htpasswd|git-credentials|s3cfg|my\.cnf)"
    r"|credentials(\.(json|ya?ml|toml))?|kubeconfig|.*\.(tfvars|tfstate(\.backup)?)"
)
_KEYS = re.compile(
    r"(?i).*\.(pem|key|p8|p12|pfx|jks|keystore|ppk)|id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).*"
)
# By path. A folder with a plain name may be a package, so there only data files count.
_IN_SECRET_FOLDER = re.compile(
    r"(?i)(.*/)?(\.(ssh|aws|kube|gnupg|secrets)/.*"
    r"|(secrets|credentials)/(.*/)?([^./]*|[^/]*\.(txt|json|ya?ml)))"
)
# A private key may have any name. Source files that merely quote one are not read.
_MAY_BE_A_KEY = re.compile(r"\.?[^.]*|.*\.(json|txt|asc)")
_MOST_OPENED = 2000
_LARGEST_KEY = 16 * 1024

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:[^-]|-(?!----))*)")
_ASSIGNMENT = re.compile(
    r"""(?m)^[ \t#;-]*(?:(?:export|set)[ \t]+|\$env:)?["']?(?://\S+?:)?([\w.-]+)["']?[ \t]*[=:]"""
    r"""[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|[|>][+-]?\n((?:[ \t]+.*\n?)+)|(.*))"""
)
# In an address, in .netrc, and in .pgpass.
_PASSWORD = re.compile(
    r"(?m)://[^\s:/@]*:([^\s/]+)@"
    r"|(?:^|\s)password[ \t]+([^\s=:]\S*)(?=$| +(?:login|machine) )"
    r"|^[^\s:]+:[\d*]+:[^:\n]+:[^:\n]+:(.+)"
)
_SECRET_NAME = re.compile(
    r"(?i)(pass(word|wd)?|phrase|pwd?|secret|token|key|credentials?|auth|salt|(?<![a-z])pin)"
    r"([_-](base|data|id|old|new))?[_\d]*$"
)
_NOTHING = re.compile(r"(?i).{0,3}|true|false|null|none|\$\{?\w+\}?|[\W_]+")
_WORD = re.compile(r"[A-Za-z][a-z]{0,11}|[A-Z]{1,12}")
# Under an ordinary name: too short to tell from other text, a number, or this machine.
_SETTING = re.compile(
    rf".{{0,7}}|{_WORD.pattern}|[\d.]{{1,11}}|(\w+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0)[:/\d]*"
)


def secrets_in(folder: Path | None) -> Secrets:
    """Those of a project: in all of `folder`, and above it up to the top of its repository."""
    return _read(folder.resolve(), whole=True) if folder else Secrets()


def secrets_of_variable(name: str, value: str) -> set[str]:
    """All of a value that is named like a secret, or the password in an address."""
    found = {match[match.lastindex or 0] for match in _PASSWORD.finditer(value)}
    found |= {value} if _SECRET_NAME.search(name) or (mask(value) != value and not found) else set()
    return {each for each in found if not _NOTHING.fullmatch(each)}


def secrets_near(folder: Path | None = None) -> Secrets:
    """Like `secrets_in` for wherever the user stands, so without a search of subfolders."""
    try:
        return _read((folder or Path.cwd()).resolve(), whole=False)
    except FileNotFoundError:  # The current folder was deleted.
        return Secrets()


def _read(folder: Path, whole: bool) -> Secrets:
    whole = whole and not is_off_limits(folder, with_home(()))
    files, values, published = [], set[str](), set[str]()
    unopened = _MOST_OPENED
    for entry in _files_around(folder, whole):
        name = entry.name
        if _VARIABLES.fullmatch(name) and _TEMPLATE.fullmatch(name):
            published.update(value for _, value in _pairs(_text(entry.path)))
            continue
        place = entry.path.removeprefix(f"{folder}{os.sep}").replace(os.sep, "/")
        is_filed_as_secret = len(place) < len(entry.path) and _IN_SECRET_FOLDER.fullmatch(place)
        is_secret = bool(is_filed_as_secret) or _is_known_kind(entry)
        if not is_secret and unopened and _MAY_BE_A_KEY.fullmatch(name):
            unopened -= 1
            is_secret = bool(_PRIVATE_KEY.search(_text(entry.path, _LARGEST_KEY)))
        if is_secret:
            files += [Path(entry.path), Path(os.path.realpath(entry.path))]
            values.update(_values(name, _text(entry.path)))
    with suppress(BadInput):  # A run says what is wrong with the file.
        for name in read_settings(settings_file(folder)).variables if whole else ():
            values |= secrets_of_variable(name, os.environ.get(name, ""))
    # What a template shows is a default, such as the password "postgres". A key there is a slip.
    defaults = {value for value in published if _WORD.fullmatch(value)}
    return Secrets(frozenset(files), values - defaults)


def _files_around(folder: Path, whole: bool) -> Iterator[os.DirEntry[str]]:
    """The nearest first."""
    above = (folder, *folder.parents)
    top = next((n for n, each in enumerate(above) if os.path.lexists(each / ".git")), 0)
    pending = deque([(folder, whole), *((parent, False) for parent in above[1 : top + 1])])
    while pending:
        parent, descends = pending.popleft()
        for entry in entries_of(parent):
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif descends and not is_tool_folder(Path(entry.path)):
                pending.append((Path(entry.path), True))


def _is_known_kind(entry: os.DirEntry[str]) -> bool:
    if entry.name.lower().endswith(".pem"):
        return set(re.findall("-----BEGIN ([A-Z ]+)", _text(entry.path))) != {"CERTIFICATE"}
    named = any(pattern.fullmatch(entry.name) for pattern in (_VARIABLES, _SETTINGS, _KEYS))
    # A link may lead to a folder, such as a virtual environment named .env.
    return named and not os.path.isdir(entry.path)  # noqa: PTH112


def _text(name: str, most_bytes: int = _LARGEST_FILE) -> str:
    with suppress(OSError):
        if (path := Path(name)).is_file():  # Opening a pipe would wait for its writer.
            with path.open("rb") as file:
                content = file.read(most_bytes)
            return content.decode(json.detect_encoding(content), "replace").replace("\r\n", "\n")
    return ""


def _values(file_name: str, text: str) -> Iterator[str]:
    for body in _PRIVATE_KEY.findall(text):
        yield from re.findall(r"[\w+/=]{16,}", body.replace("\\n", "\n"))
    holds_variables = bool(_VARIABLES.fullmatch(file_name))
    # A file that is nothing but its secret, as Rails' master.key is.
    if not _SETTINGS.fullmatch(file_name) and "-----BEGIN" not in text:
        yield from re.findall(r"(?m)^[\w+/.~-]{8,}={0,2}$(?<![A-Z_]=)", text)
    for name, value in _pairs(text):
        lines = [line.strip() for line in value.split("\n") if not line.startswith("-----")]
        if _SECRET_NAME.search(name):
            yield from (line for line in lines if not _NOTHING.fullmatch(line))
        elif holds_variables:
            yield from (line for line in lines if not _is_setting(line))
    for found in _PASSWORD.finditer(text):
        password = found[found.lastindex or 0]
        if not _NOTHING.fullmatch(password):
            yield from (password, unquote(password))


def _is_setting(value: str) -> bool:
    return bool(_SETTING.fullmatch(value) or _NOTHING.fullmatch(value))


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """Names and values. Loaders differ over quotes, escapes and comments: each reading counts."""
    for name, value in re.findall(r'"([\w.-]+)"\s*:\s*"((?:\\.|[^"\\\n])*)"', text):
        yield from ((name, reading) for reading in _readings(value))
    position = 0
    while found := _ASSIGNMENT.search(text, position):
        name, value = found[1], found[found.lastindex or 0]
        # From the next line, so that a quote left open hides nothing below it.
        position = found.end(1)
        if found[0].lstrip().startswith("#") and not (name.isupper() or "=" in found[0]):
            continue  # A comment with a colon in it.
        if found.lastindex == _ASSIGNMENT.groups:
            value = re.split(r"\s#", value)[0].strip()
            yield name, value.partition("#")[0]
            yield name, value.strip("\"',;")
        for reading in _readings(value):
            yield name, reading
            # A list of keys, or a value that is built from other variables.
            pieces = re.split(r"[,;]|\$\{\w+\}", reading)
            yield from (("", piece) for piece in islice(pieces, 50) if len(pieces) > 1)


def _readings(value: str) -> set[str]:
    return {value, re.sub(r"\\(.)", r"\1", value.replace("\\n", "\n"))}
