"""The command line."""

import argparse
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

from .selection import Condition

ROOT = Path(__file__).resolve().parents[2]


def _positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number above 0')
    return int(text)


def _positive_number(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f'"{text}" is not a number above 0')


def _fraction(text: str) -> float:
    if _positive_number(text) > 1:
        raise argparse.ArgumentTypeError(f'"{text}" is more than 1')
    return float(text)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f'"{text}" is not I/N with I from 1 to N')
    return int(match[1]), int(match[2])


def _condition(text: str) -> Condition:
    column, _, values = text.partition("=")
    if not column or not values:
        raise argparse.ArgumentTypeError(f'"{text}" is not COLUMN=VALUE')
    return Condition(column, frozenset(values.split(",")))


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cts/run", allow_abbrev=False, usage="%(prog)s [OPTION...] [PATTERN...] [-- DEQP-OPTION...]",
        description="Runs the Khronos Vulkan CTS with a deqp-vk that you supply.",
        epilog="Exits with 0 if only known failures failed, 1 if others did, and 2 if the run could not be made.")

    group = parser.add_argument_group("what to test")
    group.add_argument("--deqp", type=Path, default=os.environ.get("DEQP_VK") or None, metavar="PROGRAM",
                       help="deqp-vk, in the folder that holds its data (default: $DEQP_VK)")
    group.add_argument("--driver", type=Path, default=ROOT / "build/release/tachylite_icd.json", metavar="MANIFEST",
                       help="the driver's manifest (default: build/release/tachylite_icd.json)")
    group.add_argument("--tier", choices=["auto", "jit", "direct", "interpreter"], help="sets TACHYLITE_TIER")

    group = parser.add_argument_group("which cases, applied in this order")
    group.add_argument("--cases", type=Path, metavar="FILE",
                       help="a name on each line, or in a TSV file's first column (default: every case)")
    group.add_argument("--where", type=_condition, action="append", default=[], metavar="COLUMN=A,B",
                       help="only the rows of that file with one of these values")
    group.add_argument("include", nargs="*", metavar="PATTERN",
                       help="only these cases or groups, such as api.smoke or 'draw.*.simple_draw'")
    group.add_argument("--exclude", action="append", default=[], metavar="PATTERN", help="not these cases or groups")
    sample = group.add_mutually_exclusive_group()
    sample.add_argument("--fraction", type=_fraction, metavar="F", help="a random part, such as 0.01")
    sample.add_argument("--count", type=_positive_integer, metavar="N", help="so many cases, at random")
    group.add_argument("--seed", type=int, default=1, help="decides the random choice (default: 1)")
    group.add_argument("--shard", type=_shard, default=(1, 1), metavar="I/N", help="part I, from 1, of N equal parts")
    group.add_argument("--list", action="store_true", help="print the chosen cases and run none")

    group = parser.add_argument_group("how to run")
    group.add_argument("-j", "--jobs", type=_positive_integer, default=len(os.sched_getaffinity(0)), metavar="N",
                       help="parallel processes (default: one for each CPU)")
    group.add_argument("--batch-size", type=_positive_integer, metavar="N",
                       help="cases for each process (default: as many as keeps the jobs busy)")
    group.add_argument("--timeout", type=_positive_number, default=120.0, metavar="SECONDS",
                       help="for one case (default: 120)")

    group = parser.add_argument_group("results")
    group.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="(default: a new folder in build/cts)")
    earlier = group.add_mutually_exclusive_group()
    earlier.add_argument("--resume", action="store_true", help="keep that folder's results, and run the other cases")
    earlier.add_argument("--overwrite", action="store_true", help="replace that folder's results")
    group.add_argument("--known-failures", type=Path, default=ROOT / "cts/known-failures.txt", metavar="FILE",
                       help="(default: cts/known-failures.txt)")
    group.add_argument("--depth", type=_positive_integer, default=1, metavar="N",
                       help="levels of groups in the summary (default: 1)")
    return parser


def parse_options(arguments: Sequence[str]) -> argparse.Namespace:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    parser = _make_parser()
    options = parser.parse_intermixed_args(arguments[:end])
    options.deqp_options = arguments[end + 1:]
    if options.where and not options.cases:
        parser.error("--where needs --cases")
    if options.resume and not options.output:
        parser.error("--resume needs --output, the folder of the run to go on with")
    return options
