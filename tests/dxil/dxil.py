"""Compiles to DXIL, reads the result with LLVM's tools, and runs it. See README.md."""

import ctypes
import functools
import os
import re
import struct
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD_FOLDER", HERE.parents[1] / "build/release"))
COMMAND = BUILD / "bin/tachylite"
LLC = ["llc-14", "-O0", f"-mtriple={os.uname().machine}-linux-gnu", "-relocation-model=pic", "-filetype=obj"]
CLASSES = {"UAVRaw": 1, "CBV": 2}

# What a DXIL structure holds, as LLVM types.
STRUCTURES = {"Handle": ["i8*"], "Dimensions": ["i32"] * 4, "fouri32": ["i32"] * 4, "splitdouble": ["i32"] * 2,
              "CBufRet.f32": ["float"] * 4, "CBufRet.i32": ["i32"] * 4, "ResRet.i32": ["i32"] * 5,
              "ResRet.i16": ["i16"] * 4 + ["i32"]}
FLOAT_BITS = {"half": "i16", "float": "i32", "double": "i64"}


def run(*words, stderr=subprocess.PIPE, **options):
    done = subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, stderr=stderr, text=True, timeout=200,
                          **options)
    if done.returncode != 0:
        raise AssertionError(f"status {done.returncode}: {' '.join(map(str, words))}\n{done.stdout}{done.stderr}")
    return done.stdout


def to_spirv(source, output):
    if source.suffix == ".spvasm":
        run("spirv-as", "--target-env", "vulkan1.3", source, "-o", output)
    else:
        run("glslangValidator", "--quiet", "--target-env", "vulkan1.3", source, "-o", output)
    return output


class Container:
    """A shader, compiled into a folder of its own. obj2yaml has read its parts, and LLVM 14 has verified its code."""

    def __init__(self, source, folder, *options):
        self.folder = Path(folder)
        self.path, self.bitcode = self.folder / "shader.dxil", self.folder / "shader.bc"
        run(COMMAND, "compile", "--target", "dxil", source, "-o", self.path, *options,
            env={**os.environ, "TACHYLITE_DEBUG": "validate"})
        self.yaml = " ".join(run("obj2yaml-22", self.path).split())
        self.bytes = self.path.read_bytes()
        program = self.parts()["DXIL"]
        offset, size = struct.unpack_from("<II", program, 16)
        self.bitcode.write_bytes(program[8 + offset:8 + offset + size])
        self.text = run("opt-14", "-mtriple=x86_64-linux-gnu", "-passes=verify", "-S", self.bitcode)

    def parts(self):
        count, = struct.unpack_from("<I", self.bytes, 28)
        headers = [(offset, *struct.unpack_from("<4sI", self.bytes, offset))
                   for offset in struct.unpack_from(f"<{count}I", self.bytes, 32)]
        return {name.decode(): self.bytes[offset + 8:offset + 8 + size] for offset, name, size in headers}

    def features(self):
        return set(re.findall(r"(\w+): true", self.yaml.split("Name: ISG1")[0]))

    def resources(self):
        """Each range's type, space, and first and last register."""
        pattern = r"Type: (\w+) Space: (\d+) LowerBound: (\d+) UpperBound: (\d+)"
        return [(kind, *map(int, numbers)) for kind, *numbers in re.findall(pattern, self.yaml)]

    def signature(self, part):
        """Each element's name, index, type, register and mask."""
        text = self.yaml.split(f"Name: {part}")[1].split("- Name: ")[0]
        pattern = r"Name: (\w+) Index: (\d+) SystemValue: \w+ CompType: (\w+) Register: (\d+) Mask: (\d+)"
        return [(name, int(index), kind, int(row), int(mask))
                for name, index, kind, row, mask in re.findall(pattern, text)]

    def declarations(self):
        return re.findall(r"^declare (\S+) @(dx\.op\.\S+)\((.*)\)", self.text, re.MULTILINE)

    def dispatch(self, shims, groups, files):
        """Runs it on the CPU. `files` has the file for each (type, space, register), and they change in place."""
        run(*LLC, self.bitcode, "-o", self.folder / "shader.o")
        run("ld", "-shared", self.folder / "shader.o", shims, "-o", self.folder / "shader.so")
        words, counts = [], dict.fromkeys(CLASSES, 0)
        for kind, space, first, last in self.resources():
            for (wanted, *place), path in files.items():
                if wanted == kind and place[0] == space and first <= place[1] <= last:
                    words += [CLASSES[kind], counts[kind], place[1], path]
            counts[kind] += 1
        size = re.search(r"NumThreadsX: (\d+) NumThreadsY: (\d+) NumThreadsZ: (\d+)", self.yaml).groups()
        run(BUILD / "tests/dxil_runner", self.folder / "shader.so", *size, *groups, *words)


def conversions(kind):
    """The steps from an LLVM type to an i64: each has its instruction, the inverse, and the two types."""
    if kind == "i8*":
        return [("ptrtoint", "inttoptr", kind, "i64")]
    if kind in FLOAT_BITS:
        return [("bitcast", "bitcast", kind, FLOAT_BITS[kind])] + conversions(FLOAT_BITS[kind])
    return [] if kind == "i64" else [("zext", "trunc", kind, "i64")]


def shim(result, name, parameters):
    """Defines a dx.op function in LLVM IR, as a call of the runner's `perform_operation`."""
    lines = ["%given = alloca i64, i32 16", "%found = alloca [8 x i64]",
             "store [8 x i64] zeroinitializer, [8 x i64]* %found", "%results = bitcast [8 x i64]* %found to i64*"]

    def emit(text):
        lines.append(f"%t{len(lines)} = {text}")
        return f"%t{len(lines) - 1}"

    def load_result(index, kind):
        value = emit(f"load i64, i64* {emit(f'getelementptr i64, i64* %results, i32 {index}')}")
        for _, inverse, narrow, wide in reversed(conversions(kind)):
            value = emit(f"{inverse} {wide} {value} to {narrow}")
        return value

    kinds = parameters.split(", ")
    for index, kind in enumerate(kinds):
        value = f"%a{index}"
        if kind == "%dx.types.Handle":
            value, kind = emit(f"extractvalue {kind} {value}, 0"), "i8*"
        for step, _, narrow, wide in conversions(kind):
            value = emit(f"{step} {narrow} {value} to {wide}")
        lines.append(f"store i64 {value}, i64* {emit(f'getelementptr i64, i64* %given, i32 {index}')}")
    letter, bits = (re.findall(r"\.([fi])(\d+)$", name) or [("i", 32)])[0]
    site = emit(f"ptrtoint i8* {emit('call i8* @llvm.returnaddress(i32 0)')} to i64")
    lines.append(f"call void @perform_operation(i64* %given, i64* %results, i32 {int(letter == 'f')}, i32 {bits}, "
                 f"i64 {site})")
    value = "" if result == "void" else "undef" if result.startswith("%") else load_result(0, result)
    for index, kind in enumerate(STRUCTURES[result.removeprefix("%dx.types.")] if result.startswith("%") else []):
        value = emit(f"insertvalue {result} {value}, {kind} {load_result(index, kind)}, {index}")
    named = ", ".join(f"{kind} %a{index}" for index, kind in enumerate(kinds))
    return "\n".join([f"define {result} @{name}({named}) {{", *lines, f"ret {result} {value}", "}"])


def build_shims(containers, folder):
    """An object file with the dx.op functions that any of the containers calls."""
    declared = functools.reduce(set.union, (set(each.declarations()) for each in containers), set())
    text = [f"%dx.types.{name} = type {{ {', '.join(members)} }}" for name, members in STRUCTURES.items()]
    text += ["declare void @perform_operation(i64*, i64*, i32, i32, i64)", "declare i8* @llvm.returnaddress(i32)"]
    output = Path(folder, "shims.o")
    run(*LLC, "-o", output, input="\n".join(text + [shim(*each) for each in sorted(declared)]))
    return output


def digest(data):
    """A container's digest. OpenSSL's MD5 takes whole blocks as they come, so its state after them is the answer."""
    whole, rest = data[:len(data) // 64 * 64], data[len(data) // 64 * 64:] + b"\x80"
    first, last = struct.pack("<I", len(data) * 8), struct.pack("<I", len(data) * 2 + 1)
    tail = first + rest.ljust(56, b"\0") if len(rest) <= 56 else rest.ljust(64, b"\0") + first + bytes(56)
    crypto, state = ctypes.CDLL("libcrypto.so.3"), ctypes.create_string_buffer(128)
    crypto.MD5_Init(state)
    crypto.MD5_Update(state, whole + tail + last, ctypes.c_size_t(len(whole + tail + last)))
    return state.raw[:16]
