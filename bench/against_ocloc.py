#!/usr/bin/env python3
"""Compares the Gen9 back end's instruction counts with ocloc's, on the same kernels and at the same SIMD width."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORPUS = sorted((ROOT / "tests/opencl/kernels").glob("*.cl"))
# A launch of tests/opencl/README.md: its workgroup, its arguments, and the kernel's name.
LAUNCH = re.compile(r"^// run: .*?local=(\S+)(.*)\nkernel .*?void (\w+)\(", re.MULTILINE)


def run(folder: Path, *words: str | Path) -> str:
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{words[0]} failed: {done.stdout}{done.stderr}")
    return done.stdout


def listing(folder: Path, zebin: str, kernel: str) -> list[str]:
    """The kernel's instructions as iga64 reads them, without the padding."""
    run(folder, "llvm-objcopy-19", f"--dump-section=.text.{kernel}=code", zebin, "copy")
    lines = (line.strip() for line in run(folder, "iga64", "-d", "-p=9", "code").splitlines())
    return [line for line in lines if line and not line.endswith(":") and not line.startswith(("illegal", "//"))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=CORPUS, metavar="FILE",
                        help="OpenCL C with `run` lines (default: the tests' corpus)")
    parser.add_argument("--width", choices=("8", "16"), default="16")
    parser.add_argument("--tool", type=Path, default=ROOT / "build/release/bin/tachylite")
    parser.add_argument("--listings", type=Path, metavar="FOLDER", help="leave both compilers' assembly there")
    options = parser.parse_args()
    for path in [options.tool, *options.programs]:
        if not path.is_file():
            parser.error(f"there is no file {path}")

    print("| Program | Ours, ocloc's | Geometric mean of the ratios |\n|---|---|---|")
    ratios: list[float] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for program in options.programs:
            source = program.read_text()
            width = f"__attribute__((intel_reqd_sub_group_size({options.width})))"
            (folder / "fixed.cl").write_text(source.replace("\nkernel ", f"\nkernel {width} "))
            run(folder, "ocloc", *"compile -q -file fixed.cl -device skl --format zebin -output theirs".split(),
                "-output_no_suffix")
            run(folder, *"clang-15 -target spir64 -O2 -emit-llvm -o module.bc -c".split(), program.resolve())
            run(folder, "llvm-spirv-15", "module.bc")
            counts = {}
            for size, arguments, kernel in LAUNCH.findall(source):
                local = [f"--local-bytes={number}" for number in re.findall(r"local:(\d+)", arguments)]
                run(folder, options.tool.resolve(), *"compile module.spv --target gen9 --emit binary -o ours".split(),
                    "--kernel", kernel, "--local-size", size, *local, "--option", f"subgroup_size={options.width}")
                both = {who: listing(folder, who, kernel) for who in ("ours", "theirs")}
                counts[kernel] = len(both["ours"]), len(both["theirs"])
                if options.listings:
                    options.listings.mkdir(parents=True, exist_ok=True)
                    for who, lines in both.items():
                        (options.listings / f"{kernel}.{who}.s").write_text("\n".join(lines) + "\n")
            own = [ours / theirs for ours, theirs in counts.values()]
            ratios += own
            cells = "; ".join(f"{kernel} {ours}, {theirs}" for kernel, (ours, theirs) in counts.items())
            print(f"| `{program.name}` | {cells} | {statistics.geometric_mean(own):.2f} |")
    print(f"| All | {len(ratios)} kernels | {statistics.geometric_mean(ratios):.2f} |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
