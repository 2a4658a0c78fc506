"""Runs the demo and the benchmark's workloads on the simulated devices, and compares their results with the host's."""

import os
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

PROGRAMS = Path(os.environ["BUILD_FOLDER"]) / "bin"
TARGETS = ("host", "libresoc")


def samples_of(png):
    """The bytes of the pixels of a PNG file with eight bits for each of three or four channels."""
    width, height, _, colour = struct.unpack_from(">IIBB", png, 16)
    step, data, at = {2: 3, 6: 4}[colour], b"", 8
    while at < len(png):
        size, kind = struct.unpack_from(">I4s", png, at)
        data += png[at + 8:at + 8 + size] * (kind == b"IDAT")
        at += size + 12
    filtered, rows = iter(zlib.decompress(data)), [[0] * (width + 1) * step]
    for _ in range(height):
        method, row = next(filtered), [0] * step
        for corner, above in zip(rows[-1], rows[-1][step:]):
            left = row[-step]
            nearest = min(left, above, corner, key=lambda each: abs(left + above - corner - each))
            row.append((next(filtered) + (0, left, above, (left + above) // 2, nearest)[method]) % 256)
        rows.append(row)
    return [sample for row in rows[1:] for sample in row[step:]]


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

    def check_workloads(self, target, name):
        # Its elementary functions are the hardware's, so the references and their tolerances judge it.
        output, _ = self.run_on(target, "tachylite-bench", "--small", "--only", "tachylite",
                                "compute", "raster", "stages", "ray")
        self.assertIn(name, output)

    def test_workloads_on_rdna2(self):
        self.check_workloads("rdna2", "RDNA2")

    def test_workloads_on_gen9(self):
        self.check_workloads("gen9", "Gen9")

    def test_demo_on_gen9(self):
        # A last bit sends a few paths another way.
        arguments = "--size", "96x54", "--frames", "1", "-o", "demo.png"
        expected, actual = (samples_of(self.run_on(target, "tachylite-demo", *arguments)[1]["demo.png"])
                            for target in ("host", "gen9"))
        self.assertGreater(len(set(expected)), 100)
        self.assertLess(sum(abs(a - b) > 1 for a, b in zip(expected, actual, strict=True)), len(expected) // 100)


if __name__ == "__main__":
    unittest.main()
