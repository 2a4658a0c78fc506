"""Compares the hashes of pictures that are made in different circumstances. BUILD_FOLDER names the build folder."""

import os
import resource
import shutil
import subprocess
import tempfile
import time
import unittest
from functools import cache
from pathlib import Path

BUILD = Path(os.environ["BUILD_FOLDER"]).resolve()
FULL_SIZE = "FULL_SIZE" in os.environ
# These keep every bit of their floats. Naming none gives the demo and the benchmark's pictures as well.
EXACT = ("numbers", "floats", "hits", "one-triangle")
EVERY = ()
CHOSEN = EVERY if FULL_SIZE else EXACT
# The demo and the benchmark make their input with the C library, whose sines depend on whether it uses FMA.
ENVIRONMENT = {"PATH": os.environ["PATH"], "VK_DRIVER_FILES": str(BUILD / "tachylite_icd.json"),
               "TACHYLITE_CACHE": "off", "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2,-AVX"}
MIB = 1 << 20


def start(scenes, before=(), limits=None, preload="", **settings):
    def set_limits():
        for kind, size in (limits or {}).items():
            resource.setrlimit(kind, (size, size))

    environment = ENVIRONMENT | {f"TACHYLITE_{name.upper()}": str(value) for name, value in settings.items()}
    environment["LD_PRELOAD"] = preload
    return subprocess.Popen([*before, BUILD / "tests/hash-pictures", *scenes], env=environment,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=set_limits)


@cache
def reference(scenes):
    process = start(scenes, tier="interpreter", threads=1)
    output, messages = process.communicate()
    assert process.returncode == 0, messages
    return output


class Pictures(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def finish(self, process, scenes):
        """Gives the driver's messages."""
        output, messages = process.communicate()
        self.assertEqual(process.returncode, 0, messages)
        self.assertEqual(output, reference(scenes))
        return messages

    def expect_same(self, scenes, **circumstances):
        return self.finish(start(scenes, **circumstances), scenes)


class SameBits(Pictures):
    def test_no_picture_is_blank(self):
        rows = [line.split() for line in reference(EVERY).splitlines()]
        self.assertGreaterEqual(len(rows), 18)
        for name, different_words, _ in rows:
            self.assertGreater(int(different_words), 100, name)

    def test_tiers_threads_and_caches(self):
        cold = self.expect_same(EVERY, tier="jit", threads=3, cache=self.folder, debug="timing")
        self.assertIn("compiled in", cold)
        warm = self.expect_same(EVERY, threads=16, cache=self.folder, debug="timing")
        self.assertIn("found in a cache", warm)
        self.assertNotIn("compiled in", warm)

    def test_direct_code(self):
        self.expect_same(EVERY, tier="direct", threads=5)

    def test_tiers_that_change_on_the_way(self):
        self.expect_same(CHOSEN, threads=2)

    def test_sse2(self):
        self.expect_same(EVERY, tier="jit", instruction_set="sse2")
        self.assertNotIn("%ymm", self.expect_same(("numbers",), tier="jit", instruction_set="sse2", debug="llvm"))

    @unittest.skipUnless("avx512f" in Path("/proc/cpuinfo").read_text(), "this CPU has no AVX-512 to leave out")
    def test_avx2_where_the_others_use_avx512(self):
        self.expect_same(EVERY, tier="jit", instruction_set="avx2")


class OlderCpu(Pictures):
    def test_code_for_sse2_runs_on_the_first_x86_64(self):
        # LLVM is slow under emulation, so the code is made beforehand.
        settings = {"instruction_set": "sse2", "tier": "jit", "cache": self.folder, "threads": 1}
        self.expect_same(EXACT, **settings)
        self.expect_same(EXACT, before=("qemu-x86_64", "-cpu", "Opteron_G1"), **settings)

    def test_the_driver_sees_what_the_cpu_lacks(self):
        for cpu in ("core2duo", "Nehalem", "SandyBridge") if FULL_SIZE else ("Nehalem",):
            with self.subTest(cpu):
                self.expect_same(EXACT if FULL_SIZE else ("one-triangle",), before=("qemu-x86_64", "-cpu", cpu),
                                 tier="jit", threads=1)
                self.expect_same(("numbers",), before=("qemu-x86_64", "-cpu", cpu), threads=1)


class MemoryCap(Pictures):
    def test_any_cap_gives_the_picture_or_an_error(self):
        for kind, least, most in ((resource.RLIMIT_AS, 40, 400), (resource.RLIMIT_DATA, 4, 130)):
            statuses = []
            steps = 60 if FULL_SIZE else 8
            for step in range(steps + 1):
                cap = int(least * (most / least) ** (step / steps) * MIB)
                process = start(EXACT[:3], limits={kind: cap}, threads=2, tier="jit" if step % 4 == 2 else "auto")
                output, messages = process.communicate()
                self.assertIn(process.returncode, (0, 1), f"{cap} bytes: {messages}")
                self.assertTrue(reference(EXACT).startswith(output))
                statuses.append(process.returncode)
            self.assertEqual((statuses[0], statuses[-1]), (1, 0))


class SharedCache(Pictures):
    SCENES = ("numbers", "one-triangle")

    def test_processes_share_it_while_some_are_killed(self):
        for turn in range(20 if FULL_SIZE else 2):
            folder = self.folder / str(turn)
            processes = [start(self.SCENES, tier="jit", cache=folder) for _ in range(4)]
            while not any(folder.glob("*/*")) and processes[0].poll() is None:
                time.sleep(0.001)
            for victim in processes[2:]:
                victim.kill()
                victim.communicate()
            for survivor in processes[:2]:
                self.assertEqual(self.finish(survivor, self.SCENES), "")
            self.assertNotIn("compiled in", self.expect_same(self.SCENES, tier="jit", cache=folder, debug="timing"))

    def test_a_limit_on_the_size_of_files(self):
        # ThreadSanitizer starts by writing a temporary file, if it can.
        self.assertEqual(self.expect_same(self.SCENES, before=("env", "TMPDIR=/dev/null"), tier="jit",
                                          cache=self.folder, limits={resource.RLIMIT_FSIZE: 0}), "")
        self.assertEqual(list(self.folder.glob("*/*")), [])

    def test_a_disk_that_is_full_or_read_only(self):
        if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
            self.skipTest("this system lets no process have mounts of its own")
        for options in ("size=4k", "ro"):
            with self.subTest(options):
                mounted = ("unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {options} none "$0" && exec "$@"',
                           self.folder)
                self.assertEqual(self.expect_same(self.SCENES, before=mounted, tier="jit", cache=self.folder), "")


class OtherLibraries(Pictures):
    def test_another_llvm_and_cxx_runtime_come_first(self):
        folder = Path("/usr/lib/x86_64-linux-gnu")
        libraries = sorted({path.resolve() for pattern in ("libLLVM-[0-9]*.so*", "libc++.so.1", "libstdc++.so.6")
                            for path in folder.glob(pattern)})
        self.assertTrue(any("LLVM" in path.name for path in libraries))
        for library in libraries:
            with self.subTest(library.name):
                self.assertEqual(self.expect_same(("numbers",), tier="jit", preload=str(library)), "")


if __name__ == "__main__":
    unittest.main()
