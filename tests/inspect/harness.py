"""Runs shaders in the guest program, through the `tachylite` command."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHADERS = HERE / "shaders"
BUILD = Path(os.environ.get("BUILD_FOLDER", HERE.parents[1] / "build/release"))
COMMAND = BUILD / "bin/tachylite"
GUEST = BUILD / "tests/inspect_guest"


def numbers(result, title):
    line = next(line for line in result.stdout.splitlines() if line.startswith(title + ":"))
    return [int(word) for word in line.split()[1:]]


def marked_lines(path, mark):
    return {number for number, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(mark)}


class InspectTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def compile(self, name, *flags, debug="-g"):
        """Gives the modules to run: the other stages of a pipeline are plain ones."""
        names = {".frag": ["plain.vert", name], ".vert": [name, "plain.frag"],
                 ".geom": ["plain.vert", name, "plain.frag"],
                 ".tesc": ["plain.vert", name, "plain.tese", "plain.frag"],
                 ".tese": ["plain.vert", "plain.tesc", name, "plain.frag"],
                 ".task": [name, "plain.mesh", "plain.frag"], ".mesh": [name, "plain.frag"],
                 ".rgen": [name, "plain.rmiss", "plain.rchit"],
                 ".rchit": ["plain.rgen", "plain.rmiss", name]}.get(Path(name).suffix, [name])
        modules = []
        for each in names:
            modules.append(self.folder / f"{Path(each).name}.spv")
            subprocess.run(["glslangValidator", "--quiet", "--target-env", "vulkan1.3", *debug.split(), *flags,
                            "-o", modules[-1], each], cwd=SHADERS, check=True)
        return modules

    def tachylite(self, *arguments, **settings):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("TACHYLITE_")}
        environment.update({"TACHYLITE_CACHE": "off", "TACHYLITE_DEBUG": "validate"})
        environment.update({f"TACHYLITE_{key.upper()}": str(value) for key, value in settings.items()})
        return subprocess.run([COMMAND, *arguments], env=environment, capture_output=True, text=True, timeout=120,
                              cwd=self.folder, check=False)

    def run_guest(self, options, arguments, **settings):
        return self.tachylite("run", *options, "--", GUEST, *arguments, **settings)

    def check(self, arguments, options=("--check",), **settings):
        report = self.folder / "findings.json"
        result = self.run_guest([*options, "--report", report], arguments, **settings)
        return result, json.loads(report.read_text())["findings"]
