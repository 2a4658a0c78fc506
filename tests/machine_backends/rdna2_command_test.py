"""What `tachylite compile --target rdna2` gives, and what becomes of it in `tachylite sim`."""

import array
import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ["BUILD_FOLDER"]) / "bin/tachylite"
RADV = Path("/usr/share/vulkan/icd.d/radeon_icd.x86_64.json")

# It has shared memory, scratch memory, a table and push constants, and asks how large the dispatch and a buffer are.
EVERYTHING = """#version 450
layout(local_size_x = 16, local_size_y = 4) in;
layout(set = 1, binding = 0) writeonly buffer Results { uint results[]; };
layout(binding = 3) readonly buffer Values { uint values[]; };
layout(push_constant) uniform Parameters { uint unused; uint scale; };
const uint kPrimes[12] = uint[](2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37);
shared uint tile[64];
void main() {
  uint lane = gl_LocalInvocationIndex, i = gl_WorkGroupID.x * 64 + lane;
  uint multiples[40];
  for (uint k = 0; k < values.length() / 3; ++k) multiples[k] = k * values[i];
  tile[lane] = multiples[lane % 40];
  barrier();
  results[i] = tile[63 - lane] * scale + kPrimes[lane % 12] + gl_NumWorkGroups.x;
}
"""
PRIMES = 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37


class Command(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def tachylite(self, *arguments):
        done = subprocess.run([COMMAND, *arguments], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def statistics(self, source, *options):
        (self.folder / "shader.comp").write_text(source)
        text = self.tachylite("compile", "shader.comp", "--target", "rdna2", "--emit", "stats", *options)
        return dict(line.split(": ") for line in text.splitlines())

    def test_a_compute_shader_runs_as_a_code_object(self):
        (self.folder / "shader.comp").write_text(EVERYTHING)
        values = range(100, 228)
        (self.folder / "values").write_bytes(array.array("I", values))
        # The size that is given cuts the last eight values off.
        seen = [*values[:120], *[0] * 8]
        expected = [(63 - i % 64) % 40 * seen[i ^ 63] * 7 + PRIMES[i % 64 % 12] + 2 for i in range(128)]
        for size in 32, 64:
            with self.subTest(size=size):
                self.tachylite("compile", "shader.comp", "--target", "rdna2", "--emit", "binary", "-o", "shader.o",
                               "--option", f"subgroup_size={size}")
                self.tachylite("sim", "shader.o", "--global-size", "128", "--local-size", "64", "--arg", "in:values",
                               "--arg", "u32:480", "--arg", "out:512:results", "--arg", "u32:512", "--arg", "u32:0,7")
                self.assertEqual(list(array.array("I", (self.folder / "results").read_bytes())), expected)

    def test_every_stage_can_be_an_object(self):
        for name in "blur.comp", "object.vert", "terrain.frag":
            with self.subTest(name):
                self.tachylite("compile", ROOT / "bench/shaders" / name, "--target", "rdna2", "--emit", "binary",
                               "-o", "shader.o")
                self.assertEqual(struct.unpack_from("<4s14xH", (self.folder / "shader.o").read_bytes()),
                                 (b"\x7fELF", 224))

    def test_occupancy_falls_as_workgroups_take_more_lds(self):
        self.assertEqual(self.statistics(EVERYTHING)["occupancy"], "16")
        # A processor's 128 KiB hold four such workgroups: eight waves on four SIMDs.
        self.assertEqual(self.statistics(EVERYTHING.replace("tile[64]", "tile[8192]"))["occupancy"], "2")

    @unittest.skipUnless(RADV.exists(), "RADV is in Debian's mesa-vulkan-drivers")
    def test_the_code_is_near_acos(self):
        done = subprocess.run([sys.executable, "-B", ROOT / "bench/against_aco.py", "--tool", COMMAND, "--at-most",
                               "1.25"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


if __name__ == "__main__":
    unittest.main()
