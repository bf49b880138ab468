"""Collects a process's output as it arrives."""

import codecs
import os
import queue
import threading
from contextlib import suppress
from typing import IO

from afterwit.sandbox.jobs import OnOutput, Stream


class Capture:
    """Reads pipes on threads, and hands text on in the thread that calls `pump`."""

    def __init__(
        self, pipes: dict[Stream, IO[bytes]], most_bytes: int, on_output: OnOutput | None
    ) -> None:
        self._on_output = on_output
        self._room = most_bytes
        self._arrivals: queue.SimpleQueue[tuple[Stream, str | None]] = queue.SimpleQueue()
        self._pieces: list[tuple[Stream, str]] = []
        self._lock = threading.Lock()
        self.open_pipes = len(pipes)
        self.overflowed = False
        for stream, pipe in pipes.items():
            threading.Thread(target=self._read, args=(stream, pipe), daemon=True).start()

    def pump(self, seconds: float) -> None:
        """Takes what has arrived, waiting at most `seconds` for the first of it."""
        with suppress(queue.Empty):
            self._take(*self._arrivals.get(timeout=seconds))
            for _ in range(self._arrivals.qsize()):
                self._take(*self._arrivals.get_nowait())

    def text(self, *streams: Stream) -> str:
        return "".join(text for stream, text in self._pieces if stream in streams)

    def _take(self, stream: Stream, text: str | None) -> None:
        if text is None:
            self.open_pipes -= 1
        elif text:
            self._pieces.append((stream, text))
            if self._on_output:
                self._on_output(stream, text)

    def _read(self, stream: Stream, pipe: IO[bytes]) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        with pipe:
            while chunk := os.read(pipe.fileno(), 65536):
                with self._lock:
                    kept = chunk[: self._room]
                    self._room -= len(kept)
                    self.overflowed |= len(kept) < len(chunk)
                if kept:
                    self._arrivals.put((stream, decoder.decode(kept).replace("\0", "\ufffd")))
        self._arrivals.put((stream, decoder.decode(b"", final=True)))
        self._arrivals.put((stream, None))
