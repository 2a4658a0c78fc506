#!/usr/bin/python3
"""Compiles the project's own programs, as more seeds for fuzz-parser. See README.md."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/opencl"))

import corpus  # noqa: E402
import gen9_test  # noqa: E402
import rdna2_test  # noqa: E402

KERNEL = re.compile(r"^kernel [^\n]*?void (\w+)\(.*?^}\n", re.MULTILINE | re.DOTALL)
# A larger seed costs more time than it brings paths.
MAX_BYTES = 12_000


def keep(folder, name, file):
    folder.mkdir(parents=True, exist_ok=True)
    if file.stat().st_size <= MAX_BYTES:
        (folder / name).write_bytes(file.read_bytes())


def compile_shaders(output, scratch):
    """The built-in seeds are glslang's plain output, which has no debug information and hardly a phi."""
    plain, optimised, text = scratch / "plain.spv", scratch / "optimised.spv", scratch / "text"
    sources = [file for folder in ("bench/corpus", "tests/dxil", "tests/vulkan/shaders")
               for file in sorted((ROOT / folder).rglob("*.*")) if file.suffix not in (".glsl", ".md", ".py")]
    for index, source in enumerate(sources):
        debug = ["-gVS"] if index % 8 == 0 else []
        command = ["glslangValidator", "--quiet", "--target-env", "vulkan1.3", *debug, source, "-o", plain]
        if subprocess.run(command, capture_output=True).returncode == 0:
            subprocess.run(["spirv-opt", "-O", "--compact-ids", "--skip-validation", plain, "-o", optimised],
                           check=True)
            keep(output / "shaders", f"{index}-{source.name}", optimised)
            for folder, form in ("power_assembly", "asm"), ("text_ir", "ir"):
                subprocess.run([corpus.COMMAND, "compile", "--target", "libresoc", "--emit", form, plain, "-o", text],
                               check=True)
                keep(output / folder, f"{index}-{source.name}", text)


def compile_kernels(output, scratch):
    """Each kernel makes a program by itself, to keep the seeds small."""
    for whole in sorted((ROOT / "tests/opencl").glob("*/*.cl")):
        text = whole.read_text()
        for index, name in enumerate(KERNEL.findall(text)):
            program = scratch / f"{name}.cl"
            program.write_text(KERNEL.sub(lambda kernel: kernel[0] if kernel[1] == name else "", text))
            if whole.parent.name != "gen9":
                for producer, level in ("clang-15", "-O0"), ("clang-15", "-O2"), ("clang-22", "-O2"):
                    keep(output / "kernels", name + producer + level, corpus.spirv(program, producer, level))
            if whole in corpus.PROGRAMS and index % 3 == 0:
                keep(output / "amd_elf", name, rdna2_test.code_object(program, links=index % 2 == 0))
                keep(output / "intel_elf", name, gen9_test.zebin(program))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: compile_seeds.py FOLDER")
    with tempfile.TemporaryDirectory() as temporary:
        corpus.CACHE = Path(temporary)
        compile_shaders(Path(sys.argv[1]), Path(temporary))
        compile_kernels(Path(sys.argv[1]), Path(temporary))
