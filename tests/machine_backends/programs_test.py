"""Runs the demo and the benchmark's workloads on the simulated devices, and compares their results with the host's."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAMS = Path(os.environ["BUILD_FOLDER"]) / "bin"
TARGETS = ("host", "libresoc")


class Programs(unittest.TestCase):
    def run_on(self, target, program, *arguments):
        """Returns what the program printed, and the files that it left in its folder."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        done = subprocess.run([PROGRAMS / program, *arguments], env=dict(os.environ, TACHYLITE_TARGET=target),
                              cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout, {path.name: path.read_bytes() for path in folder.iterdir()}

    def expect_the_hosts_pictures(self, *command):
        (_, expected), (output, actual) = (self.run_on(target, *command) for target in TARGETS)
        self.assertTrue(expected)
        self.assertEqual([name for name in expected if actual.get(name) != expected[name]], [])
        return output

    def test_demo(self):
        arguments = "--size", "96x54", "--frames", "1", "-o", "demo.png"
        self.assertIn("Libre-SOC", self.expect_the_hosts_pictures("tachylite-demo", *arguments))

    def test_workloads(self):
        # The benchmark itself checks each result against its reference.
        self.expect_the_hosts_pictures("tachylite-bench", "--small", "--only", "tachylite", "--pictures", ".",
                                       "compute", "raster", "ray")

    def test_workloads_on_rdna2(self):
        # Its elementary functions are the hardware's, so the references and their tolerances judge it.
        output, _ = self.run_on("rdna2", "tachylite-bench", "--small", "--only", "tachylite",
                                "compute", "raster", "stages", "ray")
        self.assertIn("RDNA2", output)


if __name__ == "__main__":
    unittest.main()
