"""Which lessons a conversation has seen. It holds ids, places and hashes, and no other text.

Each fact is a file. Creating and deleting one is atomic, so hooks that run at once need no lock.
"""

import hashlib
import time
from pathlib import Path

from afterwit.api.agents import Home

_FOLDER = "conversations-1"  # the number is the format
_KEPT_SECONDS = 30 * 86_400


class Conversation:
    def __init__(self, home: Home, conversation_id: str) -> None:
        self._folder = home.cache / _FOLDER / _digest(conversation_id)

    def claim(self, lesson_id: str, attempt_id: str) -> bool:
        """True for the one caller that gets to show this lesson."""
        self._make_folder()
        try:
            with self._file("shown", lesson_id).open("x", encoding="utf-8") as file:
                file.write(attempt_id)
        except FileExistsError:
            return False
        return True

    def attempt_that_showed(self, lesson_id: str) -> str:
        """Empty while the lesson has not reached the agent."""
        if self._file("waiting", lesson_id).exists():
            return ""
        return self._file("shown", lesson_id).read_text("utf-8")

    def defer(self, lesson_id: str) -> None:
        self._file("waiting", lesson_id).write_text(lesson_id, "utf-8")

    def take_deferred(self) -> list[str]:
        return self._take("waiting")

    def defer_note(self, note: str) -> None:
        """A finding's lesson and place, for an agent that hears of it only after the edit."""
        self._make_folder()
        self._file("note", note).write_text(note, "utf-8")

    def take_notes(self) -> list[str]:
        return self._take("note")

    def watch(self, command: str, lesson_id: str) -> None:
        self._file(f"failing-{_digest(command)}", lesson_id).write_text(lesson_id, "utf-8")

    def take_watched(self, command: str) -> list[str]:
        """The lessons whose failure this command last ended in."""
        return self._take(f"failing-{_digest(command)}")

    def _file(self, fact: str, lesson_id: str) -> Path:
        return self._folder / f"{fact}.{_digest(lesson_id)}"

    def _take(self, fact: str) -> list[str]:
        taken = []
        for path in sorted(self._folder.glob(f"{fact}.*")):
            try:
                lesson_id = path.read_text("utf-8")
                path.unlink()
            except FileNotFoundError:
                continue  # another hook took it
            taken.append(lesson_id)
        return taken

    def _make_folder(self) -> None:
        if not self._folder.exists():
            self._forget_old_conversations()
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _forget_old_conversations(self) -> None:
        import shutil

        for folder in self._folder.parent.glob("*"):
            if folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:24]
