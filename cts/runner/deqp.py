"""Starting deqp-vk."""

import contextlib
import gzip
import hashlib
import os
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .files import RunnerError
from .qpa import LogParser
from .results import Result
from .selection import PACKAGE

Report = Callable[[Result, bytes], None]

# Between cases deqp-vk may be building a group of a million of them.
_SECONDS_BETWEEN_CASES = 600.0
_POLL_SECONDS = 0.2
_OPTIONS = {
    # One pipe for the log and the driver's messages keeps them in order, so each message lands in its own case.
    "--deqp-log-filename": "/dev/stderr",
    "--deqp-log-images": "disable",
    "--deqp-log-decompiled-spirv": "disable",
    # Parallel processes would overwrite each other's cache.
    "--deqp-shadercache": "disable",
}


def _describe_exit(code: int) -> str:
    return f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit status {code}"


def _last_lines(output: bytes) -> str:
    return "\n".join(output.decode(errors="replace").strip().splitlines()[-10:])


@dataclass
class Deqp:
    program: Path
    environment: Mapping[str, str]
    extra_options: Sequence[str]
    timeout_seconds: float
    #: Once set, every run ends its process and reports nothing more.
    cancelled: threading.Event = field(default_factory=threading.Event)
    #: Faults that belong to no case, such as a crash at exit.
    stray_faults: list[str] = field(default_factory=list)

    def all_cases(self, cache_folder: Path) -> list[str]:
        """Listing takes deqp-vk a minute or more, so the list is kept for each build of it."""
        stat = self.program.stat()
        key = hashlib.blake2b(f"{self.program} {stat.st_size} {stat.st_mtime_ns}".encode(), digest_size=8).hexdigest()
        cached = cache_folder / f"cases-v1-{key}.gz"
        with contextlib.suppress(OSError, EOFError):
            return gzip.decompress(cached.read_bytes()).decode().split()
        print("Listing the cases of this deqp-vk, once", file=sys.stderr)
        command = [str(self.program), "--deqp-runmode=stdout-caselist", f"--deqp-case={PACKAGE}.*",
                   "--deqp-log-filename=/dev/null"]
        listing = subprocess.run(command, cwd=self.program.parent, env=self.environment, capture_output=True)
        cases = [line[6:] for line in listing.stdout.decode().splitlines() if line.startswith(f"TEST: {PACKAGE}.")]
        if listing.returncode != 0 or not cases:
            raise RunnerError(f"{self.program} could not list its cases ({_describe_exit(listing.returncode)}):\n"
                              + _last_lines(listing.stderr))
        cache_folder.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(f".{os.getpid()}")
        partial.write_bytes(gzip.compress("\n".join(cases).encode(), compresslevel=1))
        partial.replace(cached)
        return cases

    def run_batch(self, cases: Sequence[str], report: Report) -> None:
        """Reports every case once, starting deqp-vk again after whatever ends it early."""
        waiting = dict.fromkeys(cases)

        def report_once(result: Result, log: bytes) -> None:
            if result.case in waiting:
                del waiting[result.case]
                report(result, log)

        while waiting and not self.cancelled.is_set():
            before = len(waiting)
            fault = self._run_process(list(waiting), report_once)
            if self.cancelled.is_set():
                return
            if len(waiting) < before:
                self.stray_faults += [fault] if fault else []
            elif fault:
                raise RunnerError(f"deqp-vk ran no case: {fault}")
            else:
                for case in list(waiting):
                    report_once(Result(case, "Missing", detail="this deqp-vk has no such case"), b"")

    def _run_process(self, cases: Sequence[str], report: Report) -> str | None:
        """Returns what went wrong outside any case, if anything did."""
        parser = LogParser()
        with self._started(cases) as process:
            assert process.stderr is not None
            while not self.cancelled.is_set():
                limit = self.timeout_seconds if parser.case else max(self.timeout_seconds, _SECONDS_BETWEEN_CASES)
                if time.monotonic() - parser.last_step > limit:
                    return self._blame(parser, "Timeout", f"no end after {limit:g} s", report)
                if not select.select([process.stderr], [], [], _POLL_SECONDS)[0]:
                    continue
                data = os.read(process.stderr.fileno(), 1 << 20)
                if not data:
                    code = process.wait()
                    if parser.session_ended and code >= 0:
                        return None
                    return self._blame(parser, "Crash", _describe_exit(code), report)
                for result, log in parser.feed(data):
                    report(result, log)
                    # The cases of a process share a device, so all after this one would fail too.
                    if result.status == "DeviceLost" or (result.failed and "DEVICE_LOST" in result.detail):
                        return None
        return None

    @staticmethod
    def _blame(parser: LogParser, status: str, cause: str, report: Report) -> str | None:
        log = parser.unclaimed_text
        if parser.case is None:
            return f"{cause} outside any case\n{_last_lines(log)}"
        report(parser.end_case(status, cause, log), log)
        return None

    @contextlib.contextmanager
    def _started(self, cases: Sequence[str]) -> Iterator["subprocess.Popen[bytes]"]:
        # deqp-vk refuses an option that is given twice.
        given = {option.split("=")[0] for option in self.extra_options}
        options = [f"{name}={value}" for name, value in _OPTIONS.items() if name not in given]
        with tempfile.NamedTemporaryFile("w", prefix="cts-cases-", suffix=".txt") as case_list:
            case_list.write("\n".join(cases) + "\n")
            case_list.flush()
            command = [str(self.program), f"--deqp-caselist-file={case_list.name}", *options, *self.extra_options]
            # deqp-vk finds its data in the folder that it runs in.
            with subprocess.Popen(command, cwd=self.program.parent, env=self.environment, stdin=subprocess.DEVNULL,
                                  stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, process_group=0) as process:
                try:
                    yield process
                finally:
                    if process.poll() is None:
                        os.killpg(process.pid, signal.SIGKILL)
