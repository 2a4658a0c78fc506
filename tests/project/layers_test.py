"""Checks that each layer includes only those that it is built on."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["base", "hw", "compiler", "runtime", "icd", "vk_layer_json"]
USERS = ["tools", "samples", "bench", "tests"]
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)


def faults(layer, text):
    forbidden = LAYERS[LAYERS.index(layer) + 1:] + USERS + [".."]
    for bracket, name in INCLUDE.findall(text):
        parts = name.split("/")
        if parts[0] in forbidden or (bracket == '"' and ".." in parts):
            yield name
        elif layer == "base" and parts[0] in ("vulkan", "spirv"):
            yield name


class LayersTest(unittest.TestCase):
    def test_includes_point_upwards(self):
        files = [(layer, path) for layer in LAYERS for path in sorted((ROOT / layer).rglob("*"))
                 if path.suffix in (".cpp", ".h", ".inc")]
        self.assertTrue(files)
        found = [f"{path.relative_to(ROOT)} includes {name}" for layer, path in files
                 for name in faults(layer, path.read_text())]
        self.assertFalse(found, "\n".join(found))

    def test_faults_are_seen(self):
        text = '#include "base/a.h"\n#include "icd/b.h"\n# include "hw/../runtime/c.h"\n#include <vulkan/vulkan.h>\n'
        self.assertEqual(list(faults("hw", text)), ["icd/b.h", "hw/../runtime/c.h"])
        self.assertIn("vulkan/vulkan.h", faults("base", text))


if __name__ == "__main__":
    unittest.main()
