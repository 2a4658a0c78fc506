"""The corpus, compiled by clang for gfx1030, on the RDNA2 simulator."""

import json
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import corpus

CLANG = "clang-19 -target amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib -cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt"
LIBCLC = "-Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/amdgcn--amdhsa.bc"


def code_object(program, options="-O2", links=False):
    command = f"{CLANG} {options} {LIBCLC} -include {corpus.HERE}/amdhsa.h -c {{source}} -o"
    if links:
        return corpus.compiled(program, "hsaco", command + " {middle}", "ld.lld-19 -shared {middle} -o {output}")
    return corpus.compiled(program, "o", command + " {output}")


class Rdna2(unittest.TestCase):
    def check(self, *options, **more):
        for program in corpus.PROGRAMS:
            for launch in corpus.chosen(program):
                with self.subTest(launch.name):
                    self.assertEqual(corpus.simulate(launch, code_object(program, *options, **more)), [])

    def test_results_are_pocls(self):
        self.check()

    def test_linked_code_for_waves_of_64_with_scratch_instructions(self):
        self.check("-O3 -mwavefrontsize64 -Xclang -target-feature -Xclang +enable-flat-scratch", links=True)

    def test_unoptimised_code_with_calls_and_a_stack(self):
        self.check("-O0")


if __name__ == "__main__":
    unittest.main()
