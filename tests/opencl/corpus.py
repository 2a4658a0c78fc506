"""The OpenCL C kernels, their launches, PoCL's results, and the comparison with them. See README.md."""

import fcntl
import functools
import hashlib
import json
import math
import os
import random
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pocl

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD_FOLDER", HERE.parents[1] / "build/release"))
COMMAND = BUILD / "bin/tachylite"
CACHE = BUILD / "tests/opencl-cache"
PROGRAMS = sorted((HERE / "kernels").glob("*.cl"))

FORMATS = dict(i8="b", u8="B", i16="h", u16="H", i32="i", u32="I", i64="q", u64="Q", f16="e", f32="f", f64="d")
EPSILONS = dict(f16=2.0**-10, f32=2.0**-23, f64=2.0**-52)


def pack(type_name, numbers):
    return struct.pack(f"<{len(numbers)}{FORMATS[type_name]}", *numbers)


def unpack(type_name, data):
    return [number for number, in struct.iter_unpack("<" + FORMATS[type_name], data)]


@dataclass
class Argument:
    kind: str  # in, out, inout, value or local
    type: str
    data: bytes  # Before the run. Of `out` and `local`, zeros.

    @property
    def is_buffer(self):
        return self.kind in ("in", "out", "inout")

    @property
    def is_output(self):
        return self.kind in ("out", "inout")


@dataclass
class Launch:
    program: Path
    name: str
    global_size: tuple = ()
    local_size: tuple = ()
    offset: tuple = ()
    tolerance: float = 0
    arguments: list = field(default_factory=list)

    @property
    def outputs(self):
        return [argument for argument in self.arguments if argument.is_output]


def random_numbers(generator, type_name, count, limits):
    if type_name in EPSILONS:
        low, high = map(float, (limits or "-1..1").split(".."))
        return [generator.uniform(low, high) for _ in range(count)]
    bits = int(type_name[1:])
    least = -(1 << bits - 1) if type_name[0] == "i" else 0
    low, high = map(int, limits.split("..")) if limits else (least, least + (1 << bits) - 1)
    return [generator.randint(low, high) for _ in range(count)]


def parse_argument(generator, kind, shape, limits=""):
    if kind in FORMATS:
        return Argument("value", kind, pack(kind, list(map(float if kind in EPSILONS else int, shape.split(",")))))
    if kind == "local":
        return Argument(kind, "u8", bytes(int(shape)))
    type_name, count = shape.split("*")
    numbers = [0] * int(count) if kind == "out" else random_numbers(generator, type_name, int(count), limits)
    return Argument(kind, type_name, pack(type_name, numbers))


@functools.cache
def launches(program):
    found = []
    for line, name in re.findall(r"^// run: (.*)\nkernel .*?void (\w+)\(", program.read_text(), re.MULTILINE):
        options = dict(word.split("=") for word in line.split() if "=" in word)
        sizes = [tuple(map(int, options.get(key, "0").split(","))) for key in ("global", "local", "offset")]
        generator = random.Random(name)
        arguments = [parse_argument(generator, *word.split(":")) for word in line.split() if "=" not in word]
        found.append(Launch(program, name, *sizes, float(options.get("tolerance", 0)), arguments))
    return found


def language_options(program):
    return re.findall(r"^// options: (.*)", program.read_text(), re.MULTILINE)


def cached(program, name, recipe, make):
    """The file that make(path) writes. It is made again when the program or the recipe, which is text, changes."""
    digest = hashlib.sha256(program.read_bytes() + recipe.encode()).hexdigest()[:12]
    path = CACHE / f"{program.stem}-{digest}.{name}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            partial = Path(f"{path}.part")
            make(partial)
            partial.rename(path)
    return path


def compiled(program, name, *commands):
    """What the commands make of the program, cached. In them {source}, {middle} and {output} stand for files."""
    def make(output):
        with tempfile.TemporaryDirectory() as folder:
            for command in commands:
                words = [word.format(source=program, middle=f"{folder}/middle", output=output)
                         for word in command.split()]
                done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
                if done.returncode != 0:
                    raise RuntimeError(f"{' '.join(words)}\n{done.stdout}{done.stderr}")
    return cached(program, name, repr(commands), make)


def spirv(program, producer="clang-15", level="-O2"):
    """The program's Kernel SPIR-V, from clang-15 with llvm-spirv-15 or from clang-22."""
    compiler = " ".join([producer, level, *(language_options(program) or ["-cl-std=CL1.2"]), "-c {source}"])
    if producer == "clang-22":
        return compiled(program, "spv", compiler + " --target=spirv64 -o {output}")
    return compiled(program, "spv", compiler + " -target spir64 -emit-llvm -o {middle}",
                    "llvm-spirv-15 {middle} -o {output}")


@functools.cache
def reference():
    return pocl.Pocl()


@functools.cache
def reference_results(program):
    def make(path):
        built = reference().build(program.read_text(), language_options(program))
        path.write_text(json.dumps({launch.name: [data.hex() for data in reference().run(built, launch)]
                                    for launch in launches(program)}))
    return json.loads(cached(program, "pocl", repr([each.arguments for each in launches(program)]), make).read_text())


def expected(launch):
    """The contents of the launch's outputs, after PoCL has run it."""
    return [bytes.fromhex(text) for text in reference_results(launch.program)[launch.name]]


def agree(actual, wanted, allowed):
    if actual == wanted or (math.isnan(actual) and math.isnan(wanted)):
        return True
    return math.isfinite(wanted) and abs(actual - wanted) <= allowed * max(abs(wanted), 1)


def compare(launch, results):
    """Takes the contents of the launch's outputs. Returns a line for each that differs from PoCL's."""
    faults = []
    for index, (output, *both) in enumerate(zip(launch.outputs, results, expected(launch), strict=True)):
        allowed = launch.tolerance * EPSILONS.get(output.type, 0)
        pairs = list(zip(*(unpack(output.type, data) for data in both), strict=True))
        wrong = [at for at, pair in enumerate(pairs) if not agree(*pair, allowed)]
        if wrong:
            faults.append(f"{launch.name}: output {index} differs in {len(wrong)} of {len(pairs)} places; "
                          f"[{wrong[0]}] is {pairs[wrong[0]][0]}, and PoCL's is {pairs[wrong[0]][1]}")
    return faults


def sim_options(launch, folder):
    """Writes the launch's inputs into the folder. Returns the options of `tachylite sim`, and the outputs' paths."""
    options, outputs = ["--kernel", launch.name], []
    for option, sizes in ("global-size", launch.global_size), ("local-size", launch.local_size), (
            "global-offset", launch.offset):
        options += [f"--{option}", ",".join(map(str, sizes))]
    for index, argument in enumerate(launch.arguments):
        before, after = Path(folder, f"{index}.in"), Path(folder, f"{index}.out")
        before.write_bytes(argument.data)
        size = len(argument.data)
        rest = {"out": f"{size}:{after}", "inout": f"{before}:{after}", "local": size}.get(argument.kind, before)
        options += ["--arg", f"{argument.kind}:{rest}"]
        outputs += [after] * argument.is_output
    return options, outputs


def simulate(launch, file, *options, environment=None):
    """Runs the launch from the file with `tachylite sim`. Returns its faults, as `compare` does."""
    with tempfile.TemporaryDirectory() as folder:
        own, outputs = sim_options(launch, folder)
        done = subprocess.run([COMMAND, "sim", file, *options, *own], capture_output=True, text=True, timeout=120,
                              env={"TACHYLITE_CACHE": "off", **os.environ, **(environment or {})})
        if done.returncode != 0:
            return [f"{launch.name}: status {done.returncode}: {done.stderr.strip()[-2000:]}"]
        return compare(launch, [path.read_bytes() for path in outputs])


def translate(launch, *options):
    """What `tachylite compile` prints for the launch's kernel."""
    shape = ["--kernel", launch.name, "--local-size", ",".join(map(str, launch.local_size))]
    for argument in launch.arguments:
        shape += ["--local-bytes", str(len(argument.data))] * (argument.kind == "local")
    return subprocess.run([COMMAND, "compile", spirv(launch.program), *shape, *options], stdout=subprocess.PIPE,
                          text=True, check=True).stdout


def chosen(program):
    """The program's launches; only those named in the variable KERNELS, between commas, if that is set."""
    names = os.environ.get("KERNELS")
    return [launch for launch in launches(program) if not names or launch.name in names.split(",")]
