"""Runs Debian's Vulkan programs on the driver that VK_DRIVER_FILES names, and looks at their windows."""

import os
import struct
import subprocess
import tempfile
import time
import unittest
from collections import Counter
from pathlib import Path

SCREEN = 600
PATIENCE_SECONDS = 90


def colour_name(red, green, blue):
    if red == green == blue:
        return {0: "black", 51: "background"}.get(red, "grey")
    if red > 3 * max(green, blue):
        return "red"
    if green > 3 * max(red, blue):
        return "green"
    if blue > 3 * max(red, green):
        return "blue"
    return "teal" if min(green, blue) > 2 * red else "other"


class Applications(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = dict(os.environ, XDG_RUNTIME_DIR=str(self.folder))
        self.environment.pop("WAYLAND_DISPLAY", None)
        server = self.start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-extension", "GLX", "-nocursor",
                            "-noreset", "-screen", "0", f"{SCREEN}x{SCREEN}x24", "-fbdir", self.folder,
                            stdout=subprocess.PIPE)
        self.environment["DISPLAY"] = f":{int(server.stdout.readline())}"

    def start(self, *command, **options):
        process = self.enterContext(subprocess.Popen(command, env=self.environment, **options))
        self.addCleanup(process.terminate)
        return process

    def output_of(self, *command):
        done = subprocess.run(command, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, timeout=PATIENCE_SECONDS)
        self.assertEqual(done.returncode, 0, done.stdout[-4000:])
        self.assertNotRegex(done.stdout, r"(?m)^tachylite: |^ERROR|Validation (Error|Warning)")
        return done.stdout

    def screen(self):
        """Names the colour of each pixel. Xvfb keeps its screen in an XWD file, which ends with the pixels."""
        pixels = (self.folder / "Xvfb_screen0").read_bytes()[-4 * SCREEN * SCREEN:]
        return [colour_name(red, green, blue) for blue, green, red in struct.iter_unpack("BBBx", pixels)]

    def expect_picture(self, program, areas, points):
        """The programs animate, so the ranges of each colour's area, in pixels, hold at any angle."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            names = self.screen()
            counts, seen = Counter(names), {(x, y): names[y * SCREEN + x] for x, y in points}
            if seen == points and all(low <= counts[name] <= high for name, (low, high) in areas.items()):
                return
            self.assertIsNone(program.poll(), "the program ended")
            self.assertLess(time.monotonic(), deadline, f"{counts} {seen}")
            time.sleep(0.1)

    def test_vulkaninfo(self):
        output = self.output_of("vulkaninfo", "--show-formats")
        for expected in ("Tachylite", "PHYSICAL_DEVICE_TYPE_CPU", "PRESENT_MODE_FIFO_KHR", "FORMAT_D32_SFLOAT"):
            self.assertTrue(expected in output, expected)

    def test_vkcube(self):
        self.output_of("vkcube", "--validate", "--c", "10")
        # A grey cube with teal labels, on a dark background in a window of 500 by 500 at (100, 100).
        self.expect_picture(self.start("vkcube"),
                            {"background": (160_000, 185_000), "grey": (35_000, 60_000), "teal": (15_000, 35_000),
                             "red": (0, 0), "green": (0, 0)},
                            {(100, 100): "background", (599, 599): "background", (99, 100): "black"})

    def test_vkcube_on_wayland(self):
        # The compositor shows its one window in the middle of an X window that fills the screen.
        compositor = self.start("weston", "--backend=x11-backend.so", "--use-pixman", "--no-config",
                                "--shell=kiosk-shell.so", "--socket=wayland", f"--width={SCREEN}", f"--height={SCREEN}",
                                f"--log={self.folder / 'weston.log'}")
        while not (self.folder / "wayland").exists():
            self.assertIsNone(compositor.poll(), "the compositor ended")
            time.sleep(0.05)
        self.environment["WAYLAND_DISPLAY"] = "wayland"
        self.output_of("vkcube-wayland", "--validate", "--c", "10")
        self.expect_picture(self.start("vkcube-wayland"),
                            {"background": (160_000, 270_000), "grey": (35_000, 90_000), "teal": (15_000, 50_000),
                             "red": (0, 0), "green": (0, 0)},
                            {(60, 60): "background", (540, 540): "background"})

    def test_vkd3d_gears(self):
        self.expect_picture(self.start("vkd3d-gears"),
                            {"red": (14_000, 18_500), "green": (3_500, 5_500), "blue": (3_000, 5_000), "other": (0, 0)},
                            {(70, 200): "red", (225, 180): "green", (68, 80): "blue", (98, 80): "black"})


if __name__ == "__main__":
    unittest.main()
