"""Runs clang-tidy on the sources of a finished build, but for those that have passed before as they are now.

A pass is remembered outside the checkout, under a hash of everything that clang-tidy read with the checkout's own path
left out. A fresh clone in another folder therefore checks only what has changed.
"""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tachylite-tidy"
KEEP_SECONDS = 30 * 24 * 3600
# The compiler that builds the project gives the warnings, so Clang's own are turned off.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-w"]
# Parsing these would take most of the time, so they are precompiled.
COMMON_HEADERS = """algorithm array atomic bit chrono cmath deque filesystem functional map memory mutex optional
span string thread unordered_map vector fmt/core.h""".split()
# A precompiled header is only accepted under the options that it was made with.
LANGUAGE = ["-std=c++20", "-O0", "-fPIC", "-fno-math-errno", "-ffp-contract=off"]


@functools.cache
def describe_file(path: Path) -> str:
    return f"{path.resolve()} {hashlib.blake2b(path.read_bytes()).hexdigest()}"


def files_read_by_object(build: Path) -> dict[str, list[str]]:
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    records = [record.splitlines() for record in listing.split("\n\n") if record.strip()]
    return {lines[0].split(": #deps")[0]: [line.strip() for line in lines[1:]] for lines in records}


def cache_entries(build: Path) -> dict[Path, Path]:
    """Maps each source to the file in the cache that exists if it has passed."""
    tool = [*TIDY, describe_file(Path(shutil.which(TIDY[0]) or TIDY[0]))]
    files_read = files_read_by_object(build)
    entries = {}
    for unit in json.loads((build / "compile_commands.json").read_text()):
        source = Path(unit["file"]).resolve()
        if not source.is_relative_to(ROOT) or source.is_relative_to(build):
            continue
        output = unit["command"].split(" -o ")[1].split()[0]
        settings = [folder / ".clang-tidy" for folder in source.parents if (folder / ".clang-tidy").exists()]
        # The checkout's files come last, so that their order does not depend on where it lies.
        inputs = sorted(map(describe_file, [*(build / name for name in files_read[output]), *settings]),
                        key=lambda description: (description.startswith(f"{ROOT}/"), description))
        text = "\n".join([*tool, unit["command"], *inputs]).replace(str(ROOT), "")
        entries[source] = CACHE / hashlib.blake2b(text.encode(), digest_size=20).hexdigest()
    return entries


def precompile(output: Path, headers: list[str]) -> None:
    source = output.with_suffix(".h")
    source.write_text("".join(f"#include <{header}>\n" for header in headers))
    subprocess.check_call(["clang++-22", *LANGUAGE, "-fpch-instantiate-templates", "-xc++-header", source,
                           "-o", output])


def check(build: Path, source: Path, entry: Path) -> bool:
    if not entry.exists():
        header = build / ("tidy_tests.pch" if source.is_relative_to(ROOT / "tests") else "tidy.pch")
        extra = [f"--extra-arg={argument}" for argument in [*LANGUAGE, "-include-pch", header]]
        run = subprocess.run([*TIDY, *extra, "-p", str(build), str(source)], capture_output=True, text=True)
        if run.returncode != 0:
            print(run.stdout or run.stderr, end="", flush=True)
            return False
    entry.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    CACHE.mkdir(parents=True, exist_ok=True)
    entries = cache_entries(build)
    changed = sum(not entry.exists() for entry in entries.values())
    print(f"clang-tidy: checking {changed} of {len(entries)} files; the others have passed before", flush=True)
    if changed:
        precompile(build / "tidy.pch", COMMON_HEADERS)
        precompile(build / "tidy_tests.pch", [*COMMON_HEADERS, "gtest/gtest.h"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(functools.partial(check, build), entries.keys(), entries.values()))
    for entry in CACHE.iterdir():
        if time.time() - entry.stat().st_mtime > KEEP_SECONDS:
            entry.unlink()
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
