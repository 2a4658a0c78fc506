"""Compiles and runs OpenCL C that a test writes, where the expected results do not come from PoCL."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import corpus

PRODUCERS = ("clang-15", "clang-22")


class SourceCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def spirv(self, source, producer="clang-15", level="-O2"):
        program = self.folder / "source.cl"
        program.write_text(source)
        return corpus.spirv(program, producer, level)

    def command(self, *arguments):
        return subprocess.run([corpus.COMMAND, *map(str, arguments)], cwd=self.folder, capture_output=True, text=True,
                              timeout=120)

    def results(self, file, name, size, local_size, *buffers, target="host"):
        """Runs a kernel on buffers, each a type's name and a list, and returns the lists afterwards."""
        arguments = [corpus.Argument("inout", kind, corpus.pack(kind, numbers)) for kind, numbers in buffers]
        options, outputs = corpus.sim_options(corpus.Launch(file, name, (size,), (local_size,), (0,), 0, arguments),
                                              self.folder)
        done = self.command("sim", file, "--target", target, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [corpus.unpack(kind, path.read_bytes()) for (kind, _), path in zip(buffers, outputs)]
