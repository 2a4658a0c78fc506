"""The progress bar."""

import datetime
import time
from typing import TextIO

from .results import Result

_BAR_WIDTH = 24
_REDRAW_SECONDS = 0.1
_ERASE_LINE = "\r\033[K"


class Progress:
    """Draws only on a terminal."""

    def __init__(self, total: int, stream: TextIO) -> None:
        self._total = total
        self._stream = stream if stream.isatty() else None
        self._done = self._failed = 0
        self._start = time.monotonic()
        self._next_draw = self._start

    def advance(self, result: Result) -> None:
        self._done += 1
        self._failed += result.failed
        now = time.monotonic()
        if now < self._next_draw and self._done < self._total:
            return
        self._next_draw = now + _REDRAW_SECONDS
        bar = "#" * (_BAR_WIDTH * self._done // self._total)
        left = datetime.timedelta(seconds=round((now - self._start) / self._done * (self._total - self._done)))
        self._write(f"[{bar:<{_BAR_WIDTH}}] {self._done:,}/{self._total:,}, {self._failed:,} failed, {left} left")

    def erase(self) -> None:
        self._write("")

    def _write(self, text: str) -> None:
        if self._stream:
            print(_ERASE_LINE + text, end="", file=self._stream, flush=True)
