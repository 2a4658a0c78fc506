"""Following deqp-vk's log as it is written, with the driver's messages in between."""

import html
import re
import time

from .results import Result

_MARK = re.compile(rb"^#(beginTestCaseResult|endTestCaseResult|terminateTestCaseResult|endSession) ?(\S*)\n", re.M)
_VERDICT = re.compile(rb'<Result StatusCode="(\w+)">(.*?)</Result>', re.S)
_DRIVER_MESSAGE = re.compile(rb"\btachylite: .*")
_MAX_DETAIL = 400


class LogParser:
    def __init__(self) -> None:
        #: The case that has begun and not ended.
        self.case: str | None = None
        self.session_ended = False
        #: When a case last began or ended, by time.monotonic().
        self.last_step = time.monotonic()
        self._text = bytearray()
        self._scanned = 0

    def feed(self, data: bytes) -> list[tuple[Result, bytes]]:
        """Returns each case that the data completes, with its log."""
        self._text += data
        finished = []
        while mark := _MARK.search(self._text, self._scanned):
            kind, argument = mark[1], mark[2].decode(errors="replace")
            log = bytes(self._text[:mark.start()])
            del self._text[:mark.end()]
            self._scanned = 0
            if kind == b"beginTestCaseResult":
                self.case, self.last_step = argument, time.monotonic()
            elif kind == b"endSession":
                self.session_ended = True
            elif self.case is not None:
                verdict = _VERDICT.search(log)
                status = verdict[1].decode() if verdict else argument or "InternalError"
                detail = html.unescape(verdict[2].decode(errors="replace")) if verdict else ""
                finished.append((self.end_case(status, detail, log), log))
        self._scanned = self._text.rfind(b"\n") + 1
        return finished

    @property
    def unclaimed_text(self) -> bytes:
        """What was written since a case last began or ended."""
        return bytes(self._text)

    def end_case(self, status: str, detail: str, log: bytes) -> Result:
        assert self.case is not None
        if status == "Pass":
            detail = ""
        elif message := _DRIVER_MESSAGE.search(log):
            detail = f"{message[0].decode(errors='replace')} | {detail}"
        now = time.monotonic()
        result = Result(self.case, status, now - self.last_step, " ".join(detail.split())[:_MAX_DETAIL])
        self.case, self.last_step = None, now
        return result
