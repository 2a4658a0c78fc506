"""The corpus, compiled by Intel's ocloc, on the Gen9 simulator."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import corpus


def zebin(program, device="skl", options=""):
    return corpus.compiled(program, "zebin", f"ocloc compile -q -file {{source}} -device {device} --format zebin "
                           f"-output kernels -output_no_suffix {options}", "mv kernels {output}")


def sim(*words):
    return subprocess.run([corpus.COMMAND, "sim", *words], capture_output=True, text=True)


def find(name):
    return next(launch for program in corpus.PROGRAMS for launch in corpus.launches(program) if launch.name == name)


class Gen9(unittest.TestCase):
    def test_results_are_pocls(self):
        for program in corpus.PROGRAMS:
            for launch in corpus.chosen(program):
                with self.subTest(launch.name):
                    self.assertEqual(corpus.simulate(launch, zebin(program), "--target", "gen9"), [])
