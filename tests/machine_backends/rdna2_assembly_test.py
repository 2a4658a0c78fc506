"""What the RDNA2 back end emits, against llvm-mc: LLVM's text and ours must both assemble to the same bytes."""

import os
import re
import struct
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

    def quietly(self, *words, text=None):
        done = subprocess.run(words, input=text, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr[:2000]), (0, ""))
        return done.stdout

    def llvm_mc(self, wave_size, text, *options):
        return self.quietly("llvm-mc-19", "-triple=amdgcn", "-mcpu=gfx1030", f"-mattr=+wavefrontsize{wave_size}",
                            *options, text=text)

    def assemble(self, wave_size, text):
        self.llvm_mc(wave_size, text, "-filetype=obj", "-o", "code.o")
        self.quietly("llvm-objcopy-19", "--dump-section=.text=code", "code.o")
        return (self.folder / "code").read_bytes()

    def check(self, wave_size, listings):
        self.assertTrue(listings)
        text = "".join(listing.replace(".L", f".L{index}_") for index, listing in enumerate(listings))
        words = [int(word, 16) for line in re.findall(r"; \w+:((?: [0-9a-f]{8})+)", text) for word in line.split()]
        code = struct.pack(f"<{len(words)}I", *words)
        self.assertEqual(re.findall(r".*\.long.*", text)[:5], [])
        self.assertTrue(self.assemble(wave_size, text) == code, "our listing gives other bytes")
        theirs = self.llvm_mc(wave_size, " ".join(map(str, code)), "-disassemble")
        self.assertTrue(self.assemble(wave_size, theirs) == code, "LLVM's listing gives other bytes")

    def check_program(self, program, *arguments):
        settings = dict(TACHYLITE_TARGET="rdna2", TACHYLITE_DEBUG="llvm")
        done = subprocess.run([BUILD / program, *arguments], env={**os.environ, **settings}, cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode, 0, done.stdout[-2000:])
        found = re.findall(r"; code of .*, wave(\d+)\n((?:.+\n)+)", done.stdout)
        for size in {"32", *(size for size, _ in found)}:
            self.check(size, [listing for own, listing in found if own == size])

    def test_every_stage_of_the_demo(self):
        self.check_program("bin/tachylite-demo", "--size", "32x18", "--frames", "1", "-o", "demo.png")

    def test_workloads(self):
        self.check_program("bin/tachylite-bench", "--small", "--only", "tachylite", "compute", "raster", "ray")

    def test_code_objects_of_the_corpus(self):
        for wave_size in 32, 64:
            listings = []
            for shader in CORPUS if wave_size == 32 else CORPUS[::4]:
                self.quietly(COMMAND, "compile", shader, "--target", "rdna2", "--emit", "binary",
                             "--option", f"subgroup_size={wave_size}", "-o", "main.hsaco")
                listings.append(self.quietly(COMMAND, "sim", "main.hsaco", "--list", "--kernel", "main"))
            self.check(wave_size, listings)
            self.assertRegex(self.quietly("llvm-readelf-19", "--notes", "main.hsaco"), rf"wavefront_size: +{wave_size}")


if __name__ == "__main__":
    unittest.main()
