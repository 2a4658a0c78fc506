"""What the Gen9 back end emits, against iga64: its text and ours must both assemble, unwarned, to the same bytes."""

import itertools
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_FOLDER"])
COMMAND = BUILD / "bin/tachylite"
CORPUS = sorted((Path(__file__).resolve().parents[2] / "bench/corpus").glob("*.comp"))


class Assembly(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def quietly(self, *words):
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr[:2000]), (0, ""))
        return done.stdout

    def assemble(self, text):
        (self.folder / "in.asm").write_text(text)
        self.quietly("iga64", "-a", "-Wall", "-p=9", "in.asm", "-o", "out.krn")
        return (self.folder / "out.krn").read_bytes()

    def check(self, listings):
        self.assertTrue(listings)
        text = "".join(re.sub(r"\bL(?=\d)", f"K{index}_", listing) for index, listing in enumerate(listings))
        code = bytes.fromhex("".join(re.findall(r"// 0x\w+: (\w+)", text)))
        self.assertNotIn("illegal", text)
        self.assertTrue(self.assemble(text) == code, "our listing gives other bytes")
        (self.folder / "in.krn").write_bytes(code)
        theirs = self.quietly("iga64", "-d", "-p=9", "-Xprint-hex-floats", "in.krn")
        self.assertTrue(self.assemble(theirs) == code, "iga64's listing gives other bytes")

    def check_program(self, program, *arguments):
        settings = dict(TACHYLITE_TARGET="gen9", TACHYLITE_DEBUG="llvm")
        done = subprocess.run([BUILD / program, *arguments], env={**os.environ, **settings}, cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode, 0, done.stdout[-2000:])
        self.check(re.findall(r"// code of .*\n((?:.+\n)+)", done.stdout))

    def test_every_stage_of_the_demo(self):
        self.check_program("bin/tachylite-demo", "--size", "32x18", "--frames", "1", "-o", "demo.png")

    def test_workloads(self):
        self.check_program("bin/tachylite-bench", "--small", "--only", "tachylite", "compute", "raster", "ray")

    def test_zebin_files_of_the_corpus(self):
        listings = []
        for shader, size in itertools.product(CORPUS, (8, 16)):
            self.quietly(COMMAND, "compile", shader, "--target", "gen9", "--emit", "binary",
                         "--option", f"subgroup_size={size}", "-o", "main.zebin")
            listings.append(self.quietly(COMMAND, "sim", "main.zebin", "--list"))
        self.check(listings)


if __name__ == "__main__":
    unittest.main()
