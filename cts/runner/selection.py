"""Choosing the cases of a run."""

import fnmatch
import hashlib
import heapq
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .files import RunnerError, read_lines

PACKAGE = "dEQP-VK"
_CASE_NAME = re.compile(PACKAGE + r"(\.[A-Za-z0-9_-]+)+")


@dataclass(frozen=True)
class Condition:
    """Keeps the rows of a table that have one of the values in a column, in capitals or not."""

    column: str
    values: frozenset[str]

    def holds(self, row: dict[str, str]) -> bool:
        return row.get(self.column.casefold(), "").casefold() in map(str.casefold, self.values)


def _first_filled(cells: Sequence[str]) -> str:
    return next(filter(None, cells), "")


def read_case_list(path: Path, conditions: Sequence[Condition] = ()) -> list[str]:
    """Reads one name a line, or from a tab-separated table: the column that is headed `case`, or else the first."""
    rows = [(number, [cell.strip().strip('"') for cell in line.split("\t")]) for number, line in read_lines(path)]
    has_header = bool(rows) and "." not in _first_filled(rows[0][1])
    header = [title.casefold() for title in rows.pop(0)[1]] if has_header else []
    for condition in conditions:
        if condition.column.casefold() not in header:
            raise RunnerError(f'{path} has no column "{condition.column}"; it has {", ".join(header) or "no header"}')
    cases = []
    for number, cells in rows:
        row = dict(zip(header, cells))
        name = row.get("case", _first_filled(cells))
        if not _CASE_NAME.fullmatch(name):
            raise RunnerError(f'{path}:{number}: "{name}" is not a case name such as {PACKAGE}.api.smoke.triangle')
        if all(condition.holds(row) for condition in conditions):
            cases.append(name)
    return cases


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A pattern names a case or a group. It may hold wildcards, and may leave out the package's name."""
    full = [pattern if pattern.split(".")[0] == PACKAGE else f"{PACKAGE}.{pattern}" for pattern in patterns]
    globs = [fnmatch.translate(pattern + suffix) for pattern in full for suffix in ("", ".*")]
    expression = re.compile("|".join(globs) or "(?!)")
    return lambda case: expression.match(case) is not None


def filter_cases(cases: Iterable[str], include: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """Sorts too, since deqp-vk spends seconds on building each group that a batch touches."""
    included, excluded = matcher(include or ["*"]), matcher(exclude)
    chosen = sorted({case for case in cases if included(case) and not excluded(case)})
    for pattern in include:
        if not any(map(matcher([pattern]), chosen)):
            raise RunnerError(f'no case matches "{pattern}"')
    return chosen


def draw_sample(cases: Sequence[str], count: int, seed: int) -> list[str]:
    """Ranks by a hash, so that a seed draws the same cases everywhere and a larger sample contains a smaller."""
    def rank(case: str) -> bytes:
        return hashlib.blake2b(f"{seed} {case}".encode(), digest_size=8).digest()

    return sorted(heapq.nsmallest(count, cases, key=rank))


def take_shard(cases: list[str], index: int, count: int) -> list[str]:
    """Deals the cases out in turn, which spreads slow groups evenly. The index starts at 1."""
    return cases[index - 1::count]
