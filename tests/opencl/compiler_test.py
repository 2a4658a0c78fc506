"""The corpus, as Kernel SPIR-V, gives PoCL's results through our compiler on every device."""

import tempfile
import unittest

import corpus

FRONT_END_PROGRAMS = sorted((corpus.HERE / "front_end").glob("*.cl"))


class Comparison(unittest.TestCase):
    maxDiff = None

    def expect_pocls_results(self, programs, target, producer, level, **environment):
        faults = [fault for program in programs for launch in corpus.chosen(program)
                  for fault in corpus.simulate(launch, corpus.spirv(program, producer, level), "--target", target,
                                               environment=environment)]
        self.assertEqual("\n".join(faults), "")


class HostTest(Comparison):
    """What differs between the producers is all in the front end, so only this device runs them all."""

    def check(self, producer, level):
        self.expect_pocls_results(corpus.PROGRAMS + FRONT_END_PROGRAMS, "host", producer, level,
                                  TACHYLITE_DEBUG="validate")

    def test_clang_15(self):
        self.check("clang-15", "-O2")

    def test_clang_15_unoptimised(self):
        self.check("clang-15", "-O0")

    def test_clang_22(self):
        self.check("clang-22", "-O2")

    def test_clang_22_unoptimised(self):
        self.check("clang-22", "-O0")


class SimulatedDevicesTest(Comparison):
    def check(self, target):
        self.expect_pocls_results(corpus.PROGRAMS + FRONT_END_PROGRAMS, target, "clang-15", "-O2")

    def test_libresoc(self):
        self.check("libresoc")

    def test_rdna2(self):
        self.check("rdna2")

    def test_gen9(self):
        self.check("gen9")

    def test_gen9_from_our_own_zebin(self):
        self.check_own_file("gen9")

    def test_rdna2_from_our_own_code_object(self):
        self.check_own_file("rdna2")

    def check_own_file(self, target):
        faults = []
        for program in corpus.PROGRAMS + FRONT_END_PROGRAMS:
            for launch in corpus.chosen(program):
                with tempfile.NamedTemporaryFile() as file:
                    corpus.translate(launch, "--target", target, "--emit", "binary", "-o", file.name)
                    faults += corpus.simulate(launch, file.name)
        self.assertEqual("\n".join(faults), "")


if __name__ == "__main__":
    unittest.main()
