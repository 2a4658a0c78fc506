"""Checks the driver as a library in someone else's process. BUILD_FOLDER names the build folder."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_FOLDER"])
LIBRARY = BUILD / "lib/libvulkan_tachylite.so"


def output_of(*command, **environment):
    done = subprocess.run(command, env=dict(os.environ, **environment), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def dispatch_once(manifest, **environment):
    return output_of(BUILD / "tests/vulkan_test", "--gtest_filter=BadInput.GoodInputPrintsNothing",
                     VK_DRIVER_FILES=str(manifest), **environment)


class Package(unittest.TestCase):
    def test_only_the_loaders_entry_points_are_exported(self):
        self.assertEqual(output_of("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY).split(), [
            "vk_icdGetInstanceProcAddr", "vk_icdGetPhysicalDeviceProcAddr", "vk_icdNegotiateLoaderICDInterfaceVersion"])

    def test_only_the_c_library_is_needed(self):
        needed = set(re.findall(r"\(NEEDED\).*\[(.+?)\.so", output_of("readelf", "--dynamic", LIBRARY)))
        self.assertIn("libc", needed)
        self.assertLessEqual(needed, {"libc", "libm", "ld-linux-x86-64"})

    def test_installed_driver_works_even_when_moved(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
        prefix = (folder / "first").rename(folder / "second place")
        manifest = prefix / "share/vulkan/icd.d/tachylite_icd.json"
        library = manifest.parent / json.loads(manifest.read_text())["ICD"]["library_path"]
        self.assertTrue(library.resolve().is_relative_to(prefix))
        self.assertIn("[  PASSED  ] 1 test", dispatch_once(manifest))

    def test_leak_sanitizer_finds_nothing(self):
        for tier in ("jit", "interpreter"):
            with self.subTest(tier):
                self.assertIn("[  PASSED  ] 1 test", dispatch_once(
                    BUILD / "tachylite_icd.json", LD_PRELOAD="liblsan.so.0", TACHYLITE_TIER=tier))


if __name__ == "__main__":
    unittest.main()
