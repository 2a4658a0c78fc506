"""The capture layer, and compiling what it saved."""

import json
import re
import unittest

from harness import COMMAND, GUEST, InspectTest


class CaptureTest(InspectTest):
    def capture(self, modules):
        result = self.tachylite("capture", "saved", "--", COMMAND, "run", "--", GUEST, *modules)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(result.stdout, self.run_guest([], modules).stdout)

    def test_modules_and_state_are_saved_once(self):
        modules = self.compile("branchy.frag")
        self.capture(modules)
        self.capture(modules)
        [path] = (self.folder / "saved").glob("*.json")
        pipeline = json.loads(path.read_text())
        saved = [(stage["stage"], (path.parent / stage["module"]).read_bytes()) for stage in pipeline["stages"]]
        self.assertEqual(saved, [("vertex", modules[0].read_bytes()), ("fragment", modules[1].read_bytes())])
        self.assertEqual(pipeline["state"]["color_formats"], [37])  # VK_FORMAT_R8G8B8A8_UNORM
        self.assertEqual([binding["count"] for binding in pipeline["layout"]["sets"][1]], [2, 2, 2])

    def test_statistics_and_their_difference(self):
        self.capture(self.compile("correct/reduction.comp"))
        table = self.tachylite("compile", "saved", "--save", "before.json")
        self.assertEqual(table.returncode, 0, table.stderr)
        self.assertRegex(table.stdout, r"(?m)^\w{8} compute +\w+\.spv +\d+ +256 ")
        self.assertEqual(re.findall(r"Target (\w+)", table.stdout),
                         re.findall(r"(?m)^[* ] (\w+) .*subgroups of", self.tachylite("info").stdout))
        again = ["compile", "saved", "--target", "host", "--against", "before.json"]
        self.assertNotIn("%", self.tachylite(*again).stdout)
        changed = self.tachylite(*again, "--option", "buffer_format=global64").stdout
        self.assertRegex(changed, r"compute +IR +\d+ +\d+ +[-+]\d+ \(")
        self.assertIn("1 in both runs, 0 only before, 0 only after", changed)

    def test_a_damaged_module_is_named_and_the_rest_compile(self):
        self.capture(self.compile("branchy.frag"))
        damaged = min((self.folder / "saved").glob("*.spv"))
        damaged.write_bytes(damaged.read_bytes()[:300])
        result = self.tachylite("compile", "saved", "--target", "host")
        self.assertEqual((result.returncode, result.stdout.count(".spv")), (1, 1))
        self.assertIn("1 of 2 compilations failed", result.stderr)

    def test_other_folders_and_versions_are_refused(self):
        self.assertIn("holds no pipelines", self.tachylite("compile", ".").stderr)
        (self.folder / "pipeline-0.json").write_text('{"format": "tachylite-pipeline", "version": 2}')
        self.assertIn("is of version 2", self.tachylite("compile", ".").stderr)
        self.assertEqual(self.tachylite("compile", ".", "--emit", "asm").returncode, 2)


if __name__ == "__main__":
    unittest.main()
