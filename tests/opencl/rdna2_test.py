"""OpenCL C, compiled by clang for gfx1030, on the RDNA2 simulator."""

import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import corpus
import expressions

TARGET = "-target amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib -cl-fp32-correctly-rounded-divide-sqrt"
LIBCLC = "-Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/amdgcn--amdhsa.bc"


def code_object(program, options="-O2", links=False):
    command = f"clang-19 {TARGET} {options} {LIBCLC} -include {corpus.HERE}/amdhsa.h -c {{source}} -o"
    if links:
        return corpus.compiled(program, "hsaco", command + " {middle}", "ld.lld-19 -shared {middle} -o {output}")
    return corpus.compiled(program, "o", command + " {output}")


def call(*words):
    return subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=60)


class Rdna2ResultsTest(unittest.TestCase):
    def check(self, programs, *options, **more):
        for program in programs:
            for launch in corpus.chosen(program):
                with self.subTest(launch.name):
                    file = code_object(program, *options, **more)
                    self.assertEqual(corpus.simulate(launch, file, "--target", "rdna2"), [])

    def test_results_are_pocls(self):
        self.check(corpus.PROGRAMS)

    def test_linked_code_for_waves_of_64_with_scratch_instructions(self):
        self.check(corpus.PROGRAMS, "-O3 -mwavefrontsize64 -Xclang -target-feature -Xclang +enable-flat-scratch",
                   links=True)

    def test_unoptimised_code_with_calls_and_a_stack(self):
        self.check(corpus.PROGRAMS, "-O0")

    def test_random_expressions(self):
        self.check([expressions.program(int(os.environ.get("SEED", 1)), 16)])


class Rdna2CommandTest(unittest.TestCase):
    KERNEL = """
        constant int steps[4] = {3, 5, 7, 11};
        kernel void fill(global int* out, int shift) {
          int i = __builtin_amdgcn_workitem_id_x();
          out[i + shift] = steps[i % 4];
        }"""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def build(self, *options, source=KERNEL, compiler="clang-19"):
        (self.folder / "k.cl").write_text(source)
        done = call(compiler, *TARGET.split(), "-O2", *options, "-c", self.folder / "k.cl", "-o", self.folder / "k.o")
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.folder / "k.o"

    def fill(self, file, *options, shift=0):
        return call(corpus.COMMAND, "sim", file, "--global-size", "4", "--arg", f"out:16:{self.folder}/out",
                    "--arg", f"i32:{shift}", *options)

    def assert_refused(self, done, pattern):
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, pattern)

    def test_each_version_of_code_object_runs(self):
        for version in 4, 5:
            self.assertEqual(self.fill(self.build(f"-mcode-object-version={version}")).stderr, "")
            self.assertEqual(corpus.unpack("i32", (self.folder / "out").read_bytes()), [3, 5, 7, 11])

    def test_generic_pointers_reach_each_space(self):
        source = """
            __attribute__((noinline)) void add(int* to, int value) { *to += value; }
            kernel void fill(global int* out, int shift) {
              local int shared[4];
              int i = __builtin_amdgcn_workitem_id_x(), own[2] = {100, 200};
              shared[i] = 10 * i;
              add(&shared[i], 1);
              add(&own[i % 2], shared[i]);
              add(&out[i], own[0] + own[1]);
            }"""
        for compiler in "clang-15", "clang-19", "clang-22":
            self.assertEqual(self.fill(self.build("-cl-std=CL2.0", source=source, compiler=compiler)).stderr, "")
            self.assertEqual(corpus.unpack("i32", (self.folder / "out").read_bytes()), [301, 311, 321, 331])

    def test_trace_and_timing_count_the_same_instructions(self):
        done = self.fill(self.build(), "--trace", "--timing", "default")
        self.assertRegex(done.stdout, r"global_load_dword .*=\[0x3,0x5,0x7,0xb\]")
        self.assertEqual(json.loads(done.stderr)["kernels"]["fill"]["instructions"], done.stdout.count(":  "))

    def test_a_fault_names_its_instruction(self):
        file = self.build()
        self.assert_refused(self.fill(file, shift=1), r"outside memory, at 0x[0-9a-f]+: global_store_dword")
        self.assert_refused(self.fill(file, "--budget", "3"), r"budget is spent, at 0x[0-9a-f]+: \w+.*--budget is 3")
        self.assertFalse((self.folder / "out").exists())

    def test_what_cannot_run_is_named(self):
        self.assert_refused(self.fill(self.build("-mcpu=gfx1100")), "not RDNA2")
        self.assert_refused(self.fill(self.build(), "--target", "gen9"), "machine code for rdna2")
        self.assert_refused(self.fill(self.build(source="kernel void k(global int* p) { *p = get_global_id(0); }")),
                            "get_global_id.*does not define")

    def test_a_damaged_file_runs_or_is_refused(self):
        whole, generator = self.build().read_bytes(), random.Random(1)
        for _ in range(int(os.environ.get("ROUNDS", 150))):
            damaged = bytearray(whole)
            for _ in range(6):
                damaged[generator.randrange(20, len(damaged))] = generator.choice([0, 255, generator.randrange(256)])
            (self.folder / "damaged.o").write_bytes(damaged)
            self.assertIn(self.fill(self.folder / "damaged.o", "--budget", "9999").returncode, (0, 1))

    def test_a_listing_of_clangs_code_assembles_to_its_bytes(self):
        def text_of(file):
            self.assertEqual(call("llvm-objcopy-19", f"--dump-section=.text={self.folder}/text", file,
                                  self.folder / "copy").stderr, "")
            return (self.folder / "text").read_bytes()

        for program in corpus.PROGRAMS:
            file = code_object(program, links=True)
            listing = call(corpus.COMMAND, "sim", file, "--list").stdout
            self.assertNotRegex(listing, r"\.long 0x(?!00000000)(?!.* is )")
            (self.folder / "k.s").write_text(listing)
            self.assertEqual(call("llvm-mc-19", "-triple=amdgcn", "-mcpu=gfx1030", "-filetype=obj", self.folder / "k.s",
                                  "-o", self.folder / "k.o").stderr, "")
            self.assertEqual(text_of(self.folder / "k.o"), text_of(file))


if __name__ == "__main__":
    unittest.main()
