#!/usr/bin/env python3
"""Compares the RDNA2 back end's instruction and VGPR counts with ACO's, for the same SPIR-V and wave size."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import radv

ROOT = Path(__file__).resolve().parents[1]
# Those of the benchmark's compute shaders that use no image.
WORKLOADS = "convolve histogram mandelbrot matmul matvec nbody particles reduce scan sgemm sort stream transpose"
CORPUS = sorted([*(ROOT / "bench/corpus").glob("*.comp"),
                 *(ROOT / f"bench/shaders/{name}.comp" for name in WORKLOADS.split())], key=lambda path: path.name)
COLUMNS = "Instructions", "VGPRs", "VGPRs allocated"


def bindings_of(source: str) -> dict[int, int]:
    found = re.findall(r"binding = (\d+)[^)]*\)[\w ]*?\b(uniform|buffer)\b", source)
    return {int(number): radv.UNIFORM_BUFFER if kind == "uniform" else radv.STORAGE_BUFFER for number, kind in found}


def measure(assembly: str, instructions: int, wave_size: int) -> tuple[int, int, int]:
    """Registers are counted up to the highest that the code names, and then in the units that a wave is given."""
    vgprs = 1 + max(int(number) for number in re.findall(r"\bv(?:\[\d+:)?(\d+)", assembly))
    granule = 512 // wave_size
    return instructions, vgprs, -(-vgprs // granule) * granule


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shaders", nargs="*", type=Path, default=CORPUS, metavar="FILE",
                        help="GLSL compute shaders with buffers in set 0 (default: the corpus)")
    parser.add_argument("--wave-size", type=int, choices=(32, 64), default=32)
    parser.add_argument("--tool", type=Path, default=ROOT / "build/release/bin/tachylite")
    parser.add_argument("--radv", default="/usr/share/vulkan/icd.d/radeon_icd.x86_64.json", metavar="MANIFEST")
    parser.add_argument("--listings", type=Path, metavar="FOLDER", help="leave both compilers' assembly there")
    parser.add_argument("--at-most", type=float, metavar="RATIO", help="fail if a mean is above it")
    options = parser.parse_args()
    for path in [options.tool, Path(options.radv), *options.shaders]:
        if not path.is_file():
            parser.error(f"there is no file {path}")

    device = radv.NullDevice(options.radv)
    print("| Shader | " + " | ".join(f"{name}: ours, ACO's" for name in COLUMNS) + " |\n|---|---|---|---|")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder) / "shader.spv"
        for shader in options.shaders:
            subprocess.run(["glslangValidator", "--quiet", "--target-env", "vulkan1.3", shader, "-o", module],
                           check=True)
            listing = subprocess.run([options.tool, "compile", module, "--target", "rdna2", "--emit", "asm",
                                      "--option", f"subgroup_size={options.wave_size}"],
                                     check=True, stdout=subprocess.PIPE, text=True).stdout
            aco = device.compile(module.read_bytes(), bindings_of(shader.read_text()), options.wave_size)
            ours = measure(listing, len(re.findall(r"^\s+[a-z]+_", listing, re.MULTILINE)), options.wave_size)
            theirs = measure(aco.assembly, aco.statistics["Instructions"], options.wave_size)
            ratios.append([a / b for a, b in zip(ours, theirs)])
            print(f"| {shader.stem} | " + " | ".join(f"{a}, {b}" for a, b in zip(ours, theirs)) + " |")
            if options.listings:
                options.listings.mkdir(parents=True, exist_ok=True)
                (options.listings / f"{shader.stem}.ours.s").write_text(listing)
                (options.listings / f"{shader.stem}.aco.s").write_text(aco.assembly)

    means = [statistics.geometric_mean(column) for column in zip(*ratios)]
    print(f"| Geometric mean of {len(ratios)} ratios | " + " | ".join(f"{mean:.3f}" for mean in means) + " |")
    return 1 if options.at_most is not None and max(means) > options.at_most else 0


if __name__ == "__main__":
    sys.exit(main())
