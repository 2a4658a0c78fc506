#!/usr/bin/env python3
"""Shows how compile time grows with a shader's length: each shape of shader, then the same ten times as long."""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

TOOL = Path(__file__).resolve().parents[1] / "build/release/bin/tachylite"
HEAD = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };
shared float tile[64];
float mixed(float a, float b) { return a < b ? a * b + 1.0 : sqrt(abs(a - b)); }
void main() {
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
  float x = data[i], y = data[i + 64];
"""
TAIL = "  data[i] = x + y;\n}\n"

SHAPES: dict[str, Callable[[int], str]] = {
    "arithmetic": lambda n: f"x = x * y + {n}.5; y = max(y - x, {n}.25) * 0.5; x = x / (y * y + 1.0); y += x * x;",
    "memory": lambda n: f"x += data[i + {n * 64 + 128}]; data[i + {n * 64 + 4096}] = x * y;",
    "branches": lambda n: f"if (x > {n}.5) {{ y = data[{n}] * y; }} else if (y < x) {{ x = x * y + {n}.0; }}",
    "loops": lambda n: f"for (uint k = 0; k < i; ++k) {{ x = x * y + {n}.0; if (x > 9.0) break; y += x; }}",
    "calls": lambda n: f"x = mixed(x, y + {n}.0); y = mixed(y, x);",
    "barriers": lambda n: f"tile[lane] = x * y; barrier(); x += tile[(lane + {n + 1}) % 64]; barrier();",
}
FORMS = {"Pipeline": "ir", "Machine code": "binary"}


def cpu_seconds(command: list[str | Path]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compile_ms(tool: Path, folder: Path, lines: list[str], repeats: int) -> dict[str, float]:
    source, module = folder / "shader.comp", folder / "shader.spv"
    source.write_text(HEAD + "\n".join(lines) + TAIL)
    subprocess.run(["glslangValidator", "--quiet", "-V", source, "-o", module], check=True)
    return {name: 1000 * min(cpu_seconds([tool, "compile", module, "--emit", form]) for _ in range(repeats))
            for name, form in FORMS.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"of {', '.join(SHAPES)} (default: all)")
    parser.add_argument("--tool", type=Path, default=TOOL)
    parser.add_argument("--lines", type=int, default=200, help="of the shorter shader (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=3, help="the least time counts (default: %(default)s)")
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"there is no shape {min(unknown)}; there are {', '.join(SHAPES)}")

    print("| Shape | " + " | ".join(f"{name}, CPU ms | Growth" for name in FORMS) + " |")
    print("|---" + "|--:|--:" * len(FORMS) + "|")
    try:
        with tempfile.TemporaryDirectory() as folder:
            # What the process costs with next to nothing to compile would flatter the ratio.
            empty = compile_ms(options.tool, Path(folder), [], options.repeats)
            for shape in options.shapes or SHAPES:
                short, long = (compile_ms(options.tool, Path(folder), list(map(SHAPES[shape], range(count))),
                                          options.repeats) for count in (options.lines, 10 * options.lines))
                times = [(short[name] - empty[name], long[name] - empty[name]) for name in FORMS]
                cells = " | ".join(f"{a:.0f} → {b:.0f} | {b / a:.1f}×" for a, b in times)
                print(f"| {shape} | {cells} |", flush=True)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"compile_time.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
