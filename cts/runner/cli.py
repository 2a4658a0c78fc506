"""One run, from its options to its summary."""

import argparse
import math
import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from . import selection, summary
from .deqp import Deqp
from .files import RunnerError
from .known_failures import compare, read_known_failures
from .options import ROOT, parse_options
from .progress import Progress
from .results import Result, ResultFolder
from .scheduler import run_batches, split_in_batches


def _find_deqp(options: argparse.Namespace) -> Deqp:
    if options.deqp is None:
        raise RunnerError("name your deqp-vk with --deqp or the variable DEQP_VK")
    program = options.deqp if options.deqp.is_file() else shutil.which(options.deqp)
    if program is None or not os.access(program, os.X_OK):
        raise RunnerError(f"{options.deqp} is not a program")
    driver = str(options.driver.resolve())
    # Loaders before 1.3.207 know only the second name.
    environment = {"TACHYLITE_CACHE": "off", **os.environ, "VK_DRIVER_FILES": driver, "VK_ICD_FILENAMES": driver}
    if options.tier:
        environment["TACHYLITE_TIER"] = options.tier
    return Deqp(Path(program).resolve(), environment, options.deqp_options, options.timeout)


def _choose_cases(options: argparse.Namespace) -> list[str]:
    if options.cases:
        cases = selection.read_case_list(options.cases, options.where)
    else:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        cases = _find_deqp(options).all_cases(cache / "tachylite-cts")
    cases = selection.filter_cases(cases, options.include, options.exclude)
    if not cases:
        raise RunnerError("no case was chosen")
    if options.count or options.fraction:
        count = options.count or math.ceil(options.fraction * len(cases))
        cases = selection.draw_sample(cases, count, options.seed)
    return selection.take_shard(cases, *options.shard)


def _open_results(options: argparse.Namespace, deqp: Deqp) -> ResultFolder:
    path = options.output
    if path is None:
        (ROOT / "build/cts").mkdir(parents=True, exist_ok=True)
        path = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=ROOT / "build/cts"))
    settings = [f"{name}={value}" for name, value in deqp.environment.items() if name.startswith("TACHYLITE_")]
    folder = ResultFolder(path, " ".join([f"driver={options.driver.resolve()}", *sorted(settings)]))
    if folder.table.exists() and options.resume:
        folder.resume()
    elif folder.table.exists() and not options.overwrite:
        raise RunnerError(f"{path} holds results; add --resume or --overwrite")
    else:
        folder.start()
    return folder


def _run_remaining(options: argparse.Namespace, deqp: Deqp, cases: list[str], folder: ResultFolder) -> None:
    remaining = [case for case in cases if case not in folder.results]
    progress = Progress(len(remaining), sys.stderr)

    def record(result: Result, log: bytes) -> None:
        folder.add(result, log)
        progress.advance(result)

    try:
        run_batches(deqp, split_in_batches(remaining, options.jobs, options.batch_size), options.jobs, record)
    except KeyboardInterrupt:
        raise RunnerError(f"interrupted; to go on, add --output {folder.folder} --resume") from None
    finally:
        progress.erase()


def _run(options: argparse.Namespace) -> int:
    if options.list:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        sys.stdout.writelines(f"{case}\n" for case in _choose_cases(options))
        return 0
    deqp = _find_deqp(options)
    if not options.driver.is_file():
        raise RunnerError(f"there is no manifest at {options.driver}; build the driver, or name one with --driver")
    known_failures = read_known_failures(options.known_failures)
    cases = _choose_cases(options)
    folder = _open_results(options, deqp)
    _run_remaining(options, deqp, cases, folder)

    results = [folder.results[case] for case in cases]
    comparison = compare(results, known_failures)
    print(*summary.table_by_group(results, options.depth), *summary.describe_comparison(comparison), sep="\n")
    for fault in deqp.stray_faults:
        print(f"\ndeqp-vk ended: {fault}")
    print(f"\nResults and the log of each failure: {folder.folder}")
    return 1 if comparison.unexpected or deqp.stray_faults else 0


def main() -> int:
    # A CI system's request to stop must end the children too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(parse_options(sys.argv[1:]))
    except (RunnerError, OSError) as error:
        print(f"cts/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 2
