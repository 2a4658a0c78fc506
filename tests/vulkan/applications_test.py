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
# The areas of vkcube's colours, in pixels.
CUBE = {"background": (160_000, 185_000), "grey": (35_000, 60_000), "teal": (15_000, 35_000), "red": (0, 0),
        "green": (0, 0)}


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
        server = self.start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-nocursor", "-noreset",
                            "-screen", "0", f"{SCREEN}x{SCREEN}x24", "-fbdir", self.folder,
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
        self.expect_picture(self.start("vkcube"), CUBE,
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

    def test_gfxreconstruct_replays_what_vkcube_showed(self):
        capture = self.folder / "cube.gfxr"
        self.output_of("env", "VK_INSTANCE_LAYERS=VK_LAYER_LUNARG_gfxreconstruct", f"GFXRECON_CAPTURE_FILE={capture}",
                       "GFXRECON_CAPTURE_FILE_TIMESTAMP=false", "vkcube", "--c", "3")
        self.output_of("gfxrecon-replay", "-m", "rebind", "--wsi", "xcb", "--screenshots", "2", "--screenshot-dir",
                       self.folder, capture)
        pixels = (self.folder / "screenshot_frame_2.bmp").read_bytes()[-4 * 500 * 500:]
        counts = Counter(colour_name(red, green, blue) for blue, green, red in struct.iter_unpack("BBBx", pixels))
        for name, (low, high) in CUBE.items():
            self.assertTrue(low <= counts[name] <= high, counts)

    def test_opengl_through_zink(self):
        self.environment.update(LIBGL_ALWAYS_SOFTWARE="1", GALLIUM_DRIVER="zink", MESA_LOADER_DRIVER_OVERRIDE="zink",
                                MESA_SHADER_CACHE_DISABLE="true")
        self.assertRegex(self.output_of("glxinfo", "-B"), r"zink \(Tachylite(.|\n)*core profile version string: 4\.6")
        output = self.output_of("glmark2", "--validate")
        self.assertNotIn("Failure", output)
        self.assertGreaterEqual(output.count("Validation: Success"), 25, output)

    def test_webgl2_in_chromium(self):
        # Chromium's sandbox refuses to run as root.
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        output = self.output_of("chromium", "--headless", *sandbox, f"--user-data-dir={self.folder / 'profile'}",
                                "--disable-background-networking", "--disable-component-update",
                                "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-gpu", "--ignore-gpu-blocklist",
                                "--use-angle=vulkan", "--disable-gpu-watchdog", "--dump-dom",
                                Path(__file__).resolve().with_name("webgl2.html").as_uri())
        self.assertRegex(output, r"Tachylite.*: 255,0,0,255 191,64,0,255 64,191,0,255 0,255,0,255")


if __name__ == "__main__":
    unittest.main()
