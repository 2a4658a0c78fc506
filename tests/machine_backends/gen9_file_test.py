"""The zebin files that `tachylite compile --target gen9` writes, as `tachylite sim` takes them."""

import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

COMMAND = Path(os.environ["BUILD_FOLDER"]) / "bin/tachylite"
SCALE = """#version 450
layout(local_size_x = 24) in;
layout(set = 1, binding = 0) buffer Out { uint results[]; };
layout(binding = 3) uniform In { uint addend; };
layout(push_constant) uniform Push { uint factor; };
const uint kTable[5] = {3, 1, 4, 1, 5};
void main() {
  uint id = gl_GlobalInvocationID.x;
  results[id] = id * factor + addend + kTable[id % 5] * gl_NumWorkGroups.x;
}
"""


class Files(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "in").write_bytes(struct.pack("<I", 1000))

    def tachylite(self, *words):
        return subprocess.run([COMMAND, *words], cwd=self.folder, capture_output=True, text=True, errors="replace")

    def compile(self, name, source):
        (self.folder / name).write_text(source)
        done = self.tachylite("compile", name, "--target", "gen9", "--emit", "binary", "-o", "kernel")
        self.assertEqual(done.returncode, 0, done.stderr)
        return (self.folder / "kernel").read_bytes()

    def simulate(self):
        return self.tachylite("sim", "kernel", "--global-size", "48", "--budget", "100000",
                              "--arg", "in:in", "--arg", "out:192:out", "--arg", "u32:7")

    def test_a_shaders_arguments_are_its_buffers_and_push_constants(self):
        self.compile("scale.comp", SCALE)
        done = self.simulate()
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(list(struct.unpack("<48I", (self.folder / "out").read_bytes())),
                         [7 * each + 1000 + 2 * (3, 1, 4, 1, 5)[each % 5] for each in range(48)])

    def test_another_stage_can_only_be_listed(self):
        self.compile("plain.vert", "#version 450\nvoid main() { gl_Position = vec4(1); }")
        self.assertIn("{EOT}", self.tachylite("sim", "kernel", "--list").stdout)
        self.assertIn("not a compute shader", self.simulate().stderr)

    def test_a_damaged_call_is_refused_or_harmless(self):
        whole = self.compile("scale.comp", SCALE)
        subprocess.run(["llvm-objcopy-19", "--dump-section=.tachylite_call=call", "kernel", "copy"], cwd=self.folder,
                       check=True)
        section = (self.folder / "call").read_bytes()
        start = whole.index(section)
        for at in range(start, start + len(section), 8):
            (self.folder / "kernel").write_bytes(whole[:at] + b"\xf0\xff\xff\xff" + whole[at + 4:])
            done = self.simulate()
            self.assertIn(done.returncode, (0, 1), at - start)
            if at == start:
                self.assertIn("only 1 can be read", done.stderr)


if __name__ == "__main__":
    unittest.main()
