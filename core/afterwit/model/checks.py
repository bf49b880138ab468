"""A lesson's runnable check, and what its two runs must show."""

import hashlib
import re
from typing import Literal

import msgspec
from msgspec import Struct

from afterwit.model.errors import BadInput
from afterwit.text.cleaning import ESCAPE_SEQUENCE

type Verdict = Literal["verified", "contradicted", "inconclusive", "skipped"]
type CurrentVerdict = Literal["holds", "regressed", "inconclusive", "skipped"]

# In a test's name, before that of its assertion, where the runner reports assertions.
ASSERTION = " » "
MOST_CHECK_SECONDS = 3600
MOST_CHECK_BYTES = 512 * 1024
# Linux passes at most 128 KB in one argument.
_MOST_STEP_BYTES = 100_000
TOOL = re.compile(r"([\w./][\w./+@-]*/)?\w[\w.+-]*")
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_IMAGE = re.compile(r"\w[\w./:@-]*", re.ASCII)


class Pin(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Two states of a repository: the one that fails, and the one that passes."""

    project: str
    before: str
    """A commit's full hash, as is `after`. The two are the same where patches tell them apart."""
    after: str
    before_patch: str = ""
    """Uncommitted work on that commit, from the repository's top, as `git apply` takes it."""
    after_patch: str = ""
    folder: str = ""
    """Where the steps run, if not at the repository's top."""
    test_files: tuple[str, ...] = ()
    """From the repository's top. The failing state gets these as the passing one has them."""
    tests: tuple[str, ...] = ()
    """The tests that fail and then pass, as their runner names them."""
    errors: tuple[str, ...] = ()
    """What they fail with, less paths and line numbers. By these a regression is known."""


class Check(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Shell steps that show the failure and then the fix.

    Each of the two steps starts from a fresh folder with `files` in it, after `setup`.
    """

    files: dict[str, str] = {}
    setup: str = ""
    reproduce: str = ""
    expected_error: str = ""
    """Text that the failing step must print. Letter case and spacing do not matter."""
    fix: str = ""
    fix_files: dict[str, str] = {}
    """Laid over `files` for the fix step only."""
    tools: tuple[str, ...] = ()
    """Programs by name, or by their path if they are in an environment that is not on PATH."""
    postgres: bool = False
    image: str = ""
    seconds: float = 60
    """The time limit of each step."""
    project_files: tuple[str, ...] = ()
    """If any, the check runs on a copy of a project, which these paths identify."""
    pin: Pin | None = None
    """If set, the steps run on these two states of a repository, whatever it holds today."""


_BLANK = Check()


def check_hash(check: Check) -> str:
    """Names a check by all of its content. Consent and evidence are tied to it."""
    # Defaults are left out, so that a field added later keeps the hashes that are stored.
    fields = msgspec.structs.asdict(check) | {"seconds": float(check.seconds)}
    given = {name: value for name, value in fields.items() if value != getattr(_BLANK, name)}
    return hashlib.sha256(msgspec.json.encode(given, order="sorted")).hexdigest()


def shows_expected_error(check: Check, output: str) -> bool:
    return _comparable(check.expected_error) in _comparable(output)


def without_colours(output: str) -> str:
    return re.sub(ESCAPE_SEQUENCE, "", output)


def validate_check(check: Check) -> None:
    """Raises `BadInput`, naming the field, unless the check could prove something."""
    for field, need in (
        ("reproduce", "a reproduce step: the commands that fail"),
        ("expected_error", "an expected error: text that the reproduce step prints"),
        ("fix", "a fix step: the commands that pass"),
    ):
        # Two states of a repository differ by their exit status, even if they print nothing.
        if not getattr(check, field).strip() and not (check.pin and field == "expected_error"):
            raise BadInput(f"A check needs {need}.", field=field)
    for field in ("setup", "reproduce", "fix"):
        step = getattr(check, field)
        if "\0" in step or len(step.encode(errors="replace")) > _MOST_STEP_BYTES:
            raise BadInput(f"The {field} step must be text of at most 100 KB.", field=field)
    for name in (*check.files, *check.fix_files, *check.project_files):
        require_relative(name)
    for tool in check.tools:
        if not TOOL.fullmatch(tool):
            raise BadInput(f"{tool!r} is no program's name. Write it like python3.", field="tools")
        if "/" in tool and tool[0] != "/" and not (check.project_files or check.pin):
            raise BadInput(f"{tool} is a path in a project. Name its files too.", field="tools")
    if check.image and not _IMAGE.fullmatch(check.image):
        raise BadInput(f"{check.image!r} is no image. Write it like python:3.12.", field="image")
    if not 0 < check.seconds <= MOST_CHECK_SECONDS:
        raise BadInput("A check's time limit is between 0 and 3600 seconds.", field="seconds")
    _validate_contents(check)


def _validate_contents(check: Check) -> None:
    texts = [*check.files.values(), *check.fix_files.values()]
    if pin := check.pin:
        if not (_COMMIT.fullmatch(pin.before) and _COMMIT.fullmatch(pin.after)):
            raise BadInput("A check names its commits by their full hashes.", field="pin")
        for name in (*pin.test_files, *filter(None, [pin.folder])):
            require_relative(name)
        texts += [pin.before_patch, pin.after_patch]
    if sum(len(text.encode(errors="replace")) for text in texts) > MOST_CHECK_BYTES:
        raise BadInput("A check's files may hold 512 KB in all. Shorten them.", field="files")


def require_relative(name: str) -> None:
    parts = name.split("/")
    if any(part in ("", ".", "..") for part in parts) or re.search(r"[\\\x00-\x1f]|^\w:", name):
        raise BadInput(
            f"{name!r} is not a path inside the working folder. Write it like src/app.py.",
            field="files",
        )


def check_sections(check: Check) -> list[tuple[str, str]]:
    """Every part of a check as (heading, text), for a person who has to judge it.

    Characters that could hide or reorder text on a screen are spelled out.
    """
    landmarks = " and ".join(check.project_files)
    needs = [
        *check.tools,
        *(["a throw-away PostgreSQL"] if check.postgres else []),
        *([f"the image {check.image}"] if check.image else []),
        *([f"a copy of the project that has {landmarks}"] if landmarks else []),
        f"up to {check.seconds:g} s a step",
    ]
    sections = [
        ("Needs", ", ".join(needs)),
        *(_pin_sections(check.pin) if check.pin else []),
        *((f"File {name}", text or "(empty)") for name, text in check.files.items()),
        ("Set-up", check.setup),
        ("Reproduce (must fail)", check.reproduce),
        ("Expected error", check.expected_error),
        *((f"File {name}, fixed", text or "(empty)") for name, text in check.fix_files.items()),
        ("Fix (must pass)", check.fix),
    ]
    return [(_spelled_out(name), _spelled_out(text).rstrip()) for name, text in sections if text]


def _pin_sections(pin: Pin) -> list[tuple[str, str]]:
    return [
        ("Project", f"{pin.project}, in {pin.folder}" if pin.folder else pin.project),
        ("Fails at commit", pin.before),
        ("With this change", pin.before_patch),
        ("With the fix's version of", "\n".join(pin.test_files)),
        ("Passes at commit", pin.after),
        ("With this change, fixed", pin.after_patch),
        ("Tests", "\n".join(pin.tests)),
        ("They fail with", "\n\n".join(pin.errors)),
    ]


def _spelled_out(text: str) -> str:
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def _comparable(text: str) -> str:
    return " ".join(without_colours(text).casefold().split())
