#!/usr/bin/env python3
"""Takes all the figures of docs/performance.md in one run. It prints them as Markdown, and can draw the chart."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from html import escape
from pathlib import Path
from typing import Any

import programs
from programs import Row

BUILD = Path(__file__).resolve().parents[1] / "build/release"
OURS = "tachylite"
Gains = dict[str, float | None]
WARM_GROUPS = ["compute", "raster", "ray"]
# Their time is that of moving their data, which a second thread cannot halve.
MEMORY_BOUND = {"stream", "transpose"}


def bench(arguments: list[str], **variables: str) -> dict[str, Any]:
    done = subprocess.run([BUILD / "bin/tachylite-bench", "--json", *arguments], env=os.environ | variables,
                          stdout=subprocess.PIPE)
    if not done.stdout:
        sys.exit(done.returncode)
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def figure(row: Row, driver: str, key: str = "wall_ms") -> float | None:
    value: float | None = row["results"].get(driver, {}).get(key)
    return value


def number(value: float | None, unit: str = "") -> str:
    return "" if value is None else f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}{unit}"


def time_cell(row: Row, driver: str) -> str:
    status: str = row["results"].get(driver, {}).get("status", "absent")
    return {"right": number(figure(row, driver)), "absent": "absent" if driver == OURS else ""}.get(status, status)


def thread_gain(name: str, passed_on: list[str]) -> float | None:
    """Times the two one right after the other, since a shared machine's speed drifts."""
    arguments = [*passed_on, "--only", OURS, name]
    one = figure(bench(arguments, TACHYLITE_THREADS="1")["rows"][0], OURS)
    many = figure(bench(arguments)["rows"][0], OURS)
    return one / many if one and many else None


def print_group(group: str, rows: list[Row], gains: Gains) -> None:
    columns = {
        "Tachylite, ms": [time_cell(row, OURS) for row in rows],
        "lavapipe, ms": [time_cell(row, "lavapipe") for row in rows],
        "SwiftShader, ms": [time_cell(row, "swiftshader") for row in rows],
        "Speed-up": [number(row["speedup"], "×") for row in rows],
        "Embree, ms": [time_cell(row, "embree") for row in rows],
        "C++, ms": [time_cell(row, "cpp") for row in rows],
        "Gain from threads": [number(gains.get(row["name"]), "×") for row in rows],
        "Peak MiB": [number(figure(row, OURS, "peak_mib")) for row in rows],
        "lavapipe's": [number(figure(row, "lavapipe", "peak_mib")) for row in rows],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    ratios = [row["speedup"] for row in rows]
    print(f"### {group}" + (f": {number(statistics.geometric_mean(ratios), '×')}" if all(ratios) else ""))
    print("\n| Workload | " + " | ".join(columns) + " |\n|---" + "|--:" * len(columns) + "|")
    for index, row in enumerate(rows):
        print(f"| {row['name']} | " + " | ".join(cells[index] for cells in columns.values()) + " |")
    print()


def print_scaling(rows: list[Row], gains: Gains, tenfold: list[Row]) -> None:
    print("### Scaling\n")
    threads = len(os.sched_getaffinity(0))
    counted = [gain for name, gain in gains.items() if gain and name not in MEMORY_BOUND]
    if threads > 1 and counted:
        gain = statistics.geometric_mean(counted)
        serial = max(0, (threads / gain - 1) / (threads - 1))
        left_out = " and ".join(sorted(MEMORY_BOUND))
        print(f"- {threads} threads give {gain:.2f}× one (geometric mean, without {left_out})."
              f" By Amdahl's law {serial:.1%} of the work is serial, which predicts"
              f" {1 / (serial + (1 - serial) / 64):.0f}× on 64 cores.")
    times = {row["name"]: figure(row, OURS) for row in rows}
    for row in tenfold:
        name = row["name"].removesuffix("-10x")
        small, large = times.get(name), figure(row, OURS)
        if small and large:
            print(f"- Ten times `{name}` takes {large / small:.1f}× the time.")


def chart(rows: list[Row]) -> str:
    """A bar for each speed-up, on a logarithmic axis that starts at a half."""
    colours = {"compute": "#3b6fb6", "raster": "#d9822b", "ray": "#3d9970", "programs": "#8860b8"}
    rows = [row for row in rows if row["group"] in colours and row["speedup"]]
    left, step, top, octave = 150, 17, 44, 72
    bottom = top + step * len(rows)

    def x_of(ratio: float) -> float:
        return left + octave * min(max(math.log2(ratio) + 1, 0), 7.3)

    def text(x: float, y: float, anchor: str, words: str) -> str:
        return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [text(left, 16, "start", "Speed-up over the faster of lavapipe and SwiftShader")]
    for ratio in (0.5, 1, 2, 4, 8, 16, 32, 64):
        parts += [f'<path d="M{x_of(ratio):.0f} {top - 4}V{bottom}" stroke="{"#222" if ratio == 1 else "#ddd"}"/>',
                  text(x_of(ratio), top - 9, "middle", f"{ratio}×")]
    for index, row in enumerate(rows):
        y, (start, end) = top + step * index, sorted((x_of(1), x_of(row["speedup"])))
        colour = colours[row["group"]]
        parts += [f'<rect x="{start:.0f}" y="{y}" width="{end - start:.0f}" height="13" fill="{colour}"/>',
                  text(left - 8, y + 11, "end", row["name"]), text(end + 5, y + 11, "start", f"{row['speedup']:.1f}×")]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="730" height="{bottom + 8}" font-family="sans-serif"'
            ' font-size="12" fill="#222">\n<rect width="100%" height="100%" fill="#fff"/>\n'
            + "\n".join(parts) + "\n</svg>\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to tachylite-bench.")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    parser.add_argument("--ffmpeg", default="ffmpeg", metavar="PROGRAM", help="one with the Vulkan filters")
    parser.add_argument("--samples", type=Path, metavar="FOLDER", help="of Sascha Willems's samples, built")
    parser.add_argument("--no-programs", action="store_true", help="leave the outside programs out")
    options, passed_on = parser.parse_known_args()

    report = bench(passed_on)
    rows: list[Row] = report["rows"]
    tenfold = bench([*passed_on, "--only", OURS, "tenfold"])["rows"]
    gains = {row["name"]: thread_gain(row["name"], passed_on) for row in rows if row["group"] in WARM_GROUPS}
    if not options.no_programs:
        drivers = {name: report["drivers"].get(name, {}).get("manifest") for name in (OURS, "lavapipe")}
        rows += programs.rows({name: Path(path) for name, path in drivers.items() if path}, options.ffmpeg,
                              options.samples)

    for group in dict.fromkeys(row["group"] for row in rows):
        print_group(group, [row for row in rows if row["group"] == group], gains)
    print_scaling(rows, gains, tenfold)
    if options.chart:
        options.chart.write_text(chart(rows))
    faults = [(row["name"], driver, result) for row in [*rows, *tenfold] for driver, result in row["results"].items()
              if result["status"] in ("wrong", "failed")]
    for name, driver, result in faults:
        print(f"survey.py: {name} on {driver}: {result['status']}: {result['detail']}", file=sys.stderr)
    return int(any(driver == OURS for _, driver, _ in faults))


if __name__ == "__main__":
    sys.exit(main())
