"""The list of cases that are expected to fail."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .files import RunnerError, read_lines
from .results import Result
from .selection import PACKAGE, matcher


@dataclass(frozen=True)
class KnownFailure:
    pattern: str
    reason: str


@dataclass(frozen=True)
class Comparison:
    unexpected: list[Result]
    #: How many failures each entry explains.
    expected: dict[KnownFailure, int]
    #: The entries whose cases ran and passed.
    stale: list[KnownFailure]


def read_known_failures(path: Path) -> list[KnownFailure]:
    entries = []
    for number, line in read_lines(path):
        pattern, *reason = line.split(maxsplit=1)
        if not pattern.startswith(f"{PACKAGE}."):
            raise RunnerError(f'{path}:{number}: "{pattern}" is not a case name or pattern starting with {PACKAGE}')
        if not reason:
            raise RunnerError(f"{path}:{number}: {pattern} needs a reason after it")
        entries.append(KnownFailure(pattern, reason[0]))
    return entries


def compare(results: Sequence[Result], entries: Sequence[KnownFailure]) -> Comparison:
    failures = [result for result in results if result.failed]
    expected, stale = {}, []
    for entry in entries:
        matches = matcher([entry.pattern])
        if count := sum(matches(result.case) for result in failures):
            expected[entry] = count
        elif any(result.passed and matches(result.case) for result in results):
            stale.append(entry)
    is_known = matcher(entry.pattern for entry in entries)
    return Comparison([result for result in failures if not is_known(result.case)], expected, stale)
