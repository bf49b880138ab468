"""What a solve is asked to do, and what it reports."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from afterwit.assist.solve.change import FileChange
from afterwit.model.errors import BadInput

_LONGEST_TASK = 20_000
_MOST_ATTEMPTS = 20
_FEWEST_TOKENS = 1000

type Ending = Literal["passed", "out_of_attempts", "out_of_tokens", "error"]


class SolveRequest(Struct, frozen=True, kw_only=True):
    task: str
    folder: Path
    command: tuple[str, ...]
    """Its exit code alone decides success."""
    max_attempts: int = 4
    max_tokens: int = 200_000
    """For all requests and answers together."""
    seconds: float = 120
    """For each run of the command."""
    postgres: bool = False
    protect: tuple[str, ...] = ()
    """Further files that Gemini may not change, as .gitignore patterns."""
    allow: tuple[str, ...] = ()
    """Files that it may change although they look like tests, or the command names them."""


class SolveStep(Struct, frozen=True, kw_only=True):
    """One attempt. Number 0 is the run of the folder as it is."""

    number: int
    state: Literal["running", "passed", "failed", "refused"]
    summary: str
    diff: str = ""
    message: str = ""
    """The line that names the error, or why the change was refused."""
    output: str = ""
    exit_code: int | None = None
    attempt_id: str = ""
    informed_by: dict[str, str] = {}
    """The titles of the lessons that Gemini was given, by id."""


class SolveResult(Struct, frozen=True, kw_only=True):
    ending: Ending
    message: str
    steps: tuple[SolveStep, ...]
    tokens: int
    change: FileChange | None = None
    """The change that passed. It reaches the folder only through `Assistant.accept`."""
    lesson_id: str = ""

    @property
    def passed(self) -> bool:
        return self.ending == "passed"


def validate_request(request: SolveRequest) -> None:
    if not request.task.strip():
        raise BadInput("The task is blank. Say what should be done.", field="task")
    if len(request.task) > _LONGEST_TASK:
        raise BadInput(f"The task is over {_LONGEST_TASK:,} characters. Shorten it.", field="task")
    if not request.command or not request.command[0].strip():
        raise BadInput("Give the command that decides success, such as: pytest -x", field="command")
    if not request.folder.is_dir():
        raise BadInput(f"{request.folder} is not a folder. Name the project's.", field="folder")
    if not 1 <= request.max_attempts <= _MOST_ATTEMPTS:
        raise BadInput(f"Allow between 1 and {_MOST_ATTEMPTS} attempts.", field="max_attempts")
    if request.max_tokens < _FEWEST_TOKENS:
        raise BadInput(f"Allow at least {_FEWEST_TOKENS:,} tokens.", field="max_tokens")
