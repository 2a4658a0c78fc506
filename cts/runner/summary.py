"""The report at the end of a run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .known_failures import Comparison
from .results import Result

_FAILURES_SHOWN = 40


def table_by_group(results: Sequence[Result], depth: int) -> Iterator[str]:
    groups: defaultdict[str, list[Result]] = defaultdict(list)
    for result in results:
        groups[".".join(result.case.split(".")[1:1 + depth])].append(result)
    width = max(map(len, [*groups, "Group"]))
    yield f"{'Group':<{width}} {'Passed':>9} {'Failed':>9} {'Unsupported':>11} {'Seconds':>9}"
    for name, members in [*sorted(groups.items()), ("Total", results)]:
        passed, failed = sum(result.passed for result in members), sum(result.failed for result in members)
        seconds = sum(result.seconds for result in members)
        yield f"{name:<{width}} {passed:>9} {failed:>9} {len(members) - passed - failed:>11} {seconds:>9.1f}"


def describe_comparison(comparison: Comparison) -> Iterator[str]:
    if comparison.expected:
        yield "\nKnown failures:"
        for entry, count in comparison.expected.items():
            yield f"  {entry.pattern} ({count}): {entry.reason}"
    if comparison.stale:
        yield "\nListed as known failures, but passed:"
        for entry in comparison.stale:
            yield f"  {entry.pattern}"
    if comparison.unexpected:
        yield f"\nUnexpected failures ({len(comparison.unexpected)}):"
        for result in comparison.unexpected[:_FAILURES_SHOWN]:
            yield f"  {result.case}: {result.status}: {result.detail}"
        if len(comparison.unexpected) > _FAILURES_SHOWN:
            yield f"  and {len(comparison.unexpected) - _FAILURES_SHOWN} more"
