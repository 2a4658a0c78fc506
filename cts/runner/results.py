"""What became of each case, and the folder that stores it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from .files import RunnerError

FORMAT = "tachylite-cts-results 1"
_COLUMNS = "case\tstatus\tseconds\tdetail"
_PASSING = frozenset({"Pass", "QualityWarning", "CompatibilityWarning", "Waiver"})
_MAX_FILE_NAME = 200


@dataclass(frozen=True, slots=True)
class Result:
    case: str
    status: str
    seconds: float = 0.0
    detail: str = ""

    @property
    def passed(self) -> bool:
        return self.status in _PASSING

    @property
    def unsupported(self) -> bool:
        return self.status == "NotSupported"

    @property
    def failed(self) -> bool:
        return not self.passed and not self.unsupported


class ResultFolder:
    """Holds results.tsv, which grows by a line for each case so that a killed run loses none, and logs/."""

    def __init__(self, folder: Path, setup: str) -> None:
        """The setup says what was tested; results of two setups are never mixed."""
        self.folder = folder
        self.table = folder / "results.tsv"
        self.results: dict[str, Result] = {}
        self._logs = folder / "logs"
        self._header = [f"# {FORMAT}", f"# {setup}", _COLUMNS]

    def start(self) -> None:
        self._logs.mkdir(parents=True, exist_ok=True)
        for log in self._logs.glob("dEQP-*.log"):
            log.unlink()
        self.table.write_text("\n".join(self._header) + "\n", encoding="utf-8")

    def resume(self) -> None:
        data = self.table.read_bytes()
        whole = data[:data.rfind(b"\n") + 1]  # A killed run may have left half a line.
        lines = whole.decode(errors="replace").splitlines()
        if len(lines) < len(self._header) or lines[0] != self._header[0]:
            raise RunnerError(f'{self.table} is not in the format "{FORMAT}"')
        if lines[1] != self._header[1]:
            raise RunnerError(f"{self.table} was made with {lines[1][2:]}, but this run has {self._header[1][2:]}")
        for number, line in enumerate(lines[len(self._header):], start=len(self._header) + 1):
            try:
                case, status, seconds, detail = line.split("\t")
                self.results[case] = Result(case, status, float(seconds), detail)
            except ValueError:
                raise RunnerError(f"{self.table}:{number}: not a row of results") from None
        with self.table.open("r+b") as file:
            file.truncate(len(whole))
        self._logs.mkdir(exist_ok=True)

    def add(self, result: Result, log: bytes) -> None:
        if result.failed and log:
            self._log_path(result.case).write_bytes(log)
        with self.table.open("a", encoding="utf-8") as file:
            file.write(f"{result.case}\t{result.status}\t{result.seconds:.3f}\t{result.detail}\n")
        self.results[result.case] = result

    def _log_path(self, case: str) -> Path:
        if len(case) > _MAX_FILE_NAME:
            case = case[:_MAX_FILE_NAME] + "-" + hashlib.blake2b(case.encode(), digest_size=4).hexdigest()
        return self._logs / f"{case}.log"
