"""Spreading the cases over parallel processes."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from .deqp import Deqp, Report
from .results import Result

_SMALLEST_BATCH = 250
_LARGEST_BATCH = 20_000


def split_in_batches(cases: Sequence[str], jobs: int, size: int | None = None) -> list[Sequence[str]]:
    """Starting deqp-vk is costly, so batches begin large; they shrink so that the jobs end together."""
    smallest = min(_SMALLEST_BATCH, math.ceil(len(cases) / jobs))
    batches, start = [], 0
    while start < len(cases):
        share = (len(cases) - start) // (2 * jobs - 1)
        end = start + (size or min(max(share, smallest), _LARGEST_BATCH))
        batches.append(cases[start:end])
        start = end
    return batches


def run_batches(deqp: Deqp, batches: Sequence[Sequence[str]], jobs: int, report: Report) -> None:
    """Calls report from one thread at a time. An error or an interrupt ends every process before it is raised."""
    lock = threading.Lock()

    def report_in_turn(result: Result, log: bytes) -> None:
        with lock:
            report(result, log)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for future in as_completed([pool.submit(deqp.run_batch, batch, report_in_turn) for batch in batches]):
                future.result()
        finally:
            deqp.cancelled.set()
