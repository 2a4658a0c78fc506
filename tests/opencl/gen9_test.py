"""OpenCL C, compiled by Intel's ocloc, on the Gen9 simulator."""

import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import corpus

OWN_PROGRAM = corpus.HERE / "gen9/eu.cl"


def zebin(program, device="skl", options="", container="zebin"):
    return corpus.compiled(program, "zebin", f"ocloc compile -q -file {{source}} -device {device} "
                           f"--format {container} -output kernels -output_no_suffix {options}", "mv kernels {output}")


def run(*words):
    return subprocess.run(words, capture_output=True, text=True)


def find(name):
    return next(launch for program in corpus.PROGRAMS for launch in corpus.launches(program) if launch.name == name)


class Gen9Test(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check_results(self, programs, options=""):
        for program in programs:
            for launch in corpus.chosen(program):
                with self.subTest(launch.name):
                    self.assertEqual(corpus.simulate(launch, zebin(program, options=options), "--target", "gen9"), [])

    def simulate(self, name, *options):
        launch = find(name)
        own, _ = corpus.sim_options(launch, self.folder)
        return run(corpus.COMMAND, "sim", zebin(launch.program), *own, *options)

    def test_results_are_pocls(self):
        self.check_results([*corpus.PROGRAMS, OWN_PROGRAM])

    def test_unoptimised_code_with_stack_calls_gives_them_too(self):
        self.check_results([find("reduce_sum").program, OWN_PROGRAM], "-options -cl-opt-disable")

    def test_our_listing_is_iga64s(self):
        """Both listings of ocloc's code assemble to the same bytes."""
        def assembled(text):
            (self.folder / "in.asm").write_text(text)
            done = run("iga64", "-a", "-p=9", self.folder / "in.asm", "-o", self.folder / "out.krn")
            self.assertEqual(done.returncode, 0, done.stderr[-2000:])
            return (self.folder / "out.krn").read_bytes().rstrip(b"\0")  # Kernels end in padding.

        for launch in [*corpus.launches(OWN_PROGRAM), find("float_parts"), find("nested_exits"), find("histogram")]:
            with self.subTest(launch.name):
                file, code = zebin(launch.program), self.folder / "in.krn"
                run("llvm-objcopy-19", f"--dump-section=.text.{launch.name}={code}", file, self.folder / "copy")
                ours = run(corpus.COMMAND, "sim", file, "--list", "--kernel", launch.name).stdout
                theirs = run("iga64", "-d", "-p=9", "-Xprint-hex-floats", code).stdout
                self.assertGreater(len(assembled(ours)), 100)
                self.assertEqual(assembled(ours), assembled(theirs))

    def test_trace_and_timing_count_the_same_instructions(self):
        report = self.folder / "report.json"
        done = self.simulate("reduce_sum", "--trace", "--timing", "default", "--report", report)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"\(W\) wait n0.0")
        self.assertEqual(json.loads(report.read_text())["total"]["instructions"], len(done.stdout.splitlines()))

    def test_a_fault_names_its_thread_and_instruction(self):
        launch = find("global_atomics")
        own, _ = corpus.sim_options(launch, self.folder)
        own = [re.sub(r"^(out|inout):.*", "null", word) for word in own]
        done = run(corpus.COMMAND, "sim", zebin(launch.program), *own)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"thread 0 of workgroup 0,0,0: a write .* out of reach, at pc 0x\w+: .*send")

    def test_the_budget_stops_a_kernel(self):
        self.assertIn("--budget is 20", self.simulate("reduce_sum", "--budget", "20").stderr)

    def test_other_generations_and_containers_are_refused(self):
        source = self.folder / "one.cl"
        source.write_text("kernel void one(global int* out) { *out = 1; }")
        for file, words in (zebin(source, "tgllp"), "not Gen9"), (zebin(source, container="patchtokens"), "--format"):
            done = run(corpus.COMMAND, "sim", file, "--list")
            self.assertEqual(done.returncode, 1)
            self.assertIn(words, done.stderr)


if __name__ == "__main__":
    unittest.main()
