"""The profiler's files, and its page as a browser shows it."""

import json
import os
import shutil
import subprocess
import unittest
from html.parser import HTMLParser

from harness import InspectTest

MARKUP = '<img src=x onerror="document.title=1"></script><!-- /*DATA*/ & "'


class Page(HTMLParser):
    """The tags of a document, and the text of its tables' cells, row by row."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.rows, self.text, self.inside = [], [], "", None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        if tag == "tr":
            self.rows.append([])
        if tag == "td":
            self.rows[-1].append("")
        if tag in ("td", "script", "style"):
            self.inside = tag

    def handle_endtag(self, tag):
        if tag == self.inside:
            self.inside = None

    def handle_data(self, data):
        if self.inside == "td":
            self.rows[-1][-1] += data
        if self.inside in (None, "td"):
            self.text += data

    def row(self, text):
        return next(row for row in self.rows if any(text in cell for cell in row))


class ProfileTest(InspectTest):
    def profile(self, *options, debug="-g"):
        arguments = ["vertices=9", f"name={MARKUP}", *self.compile("branchy.frag", debug=debug)]
        result = self.run_guest(["--profile", "out", *options], arguments)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(result.stdout, self.run_guest([], arguments).stdout)
        return json.loads((self.folder / "out/profile.json").read_text())

    def open_page(self):
        result = self.tachylite("report", "out")
        self.assertEqual((result.returncode, result.stdout), (0, "out/report.html\n"), result.stderr)
        if not shutil.which("chromium"):
            self.skipTest("chromium is not installed")
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []  # It refuses root otherwise.
        # The resolver's rule keeps the browser itself off the network.
        shown = subprocess.run(["chromium", "--headless", *sandbox, "--disable-gpu",
                                "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                                f"--user-data-dir={self.folder}/browser", "--dump-dom",
                                (self.folder / "out/report.html").as_uri()],
                               capture_output=True, text=True, timeout=200, check=True)
        return Page(shown.stdout)

    def test_the_trace_has_commands_shaders_and_compilations(self):
        self.profile()
        events = json.loads((self.folder / "out/trace.json").read_text())["traceEvents"]
        spans = {event["name"]: event for event in events if event["ph"] == "X"}
        self.assertEqual({span["cat"] for span in spans.values()}, {"command", "label", "shader", "compilation"})
        self.assertIn("vkCreateGraphicsPipelines", spans)
        fragment = next(span for name, span in spans.items() if name.startswith("fragment shader"))
        rendering = spans["vkCmdBeginRendering"]
        for outer, inner in [(spans[MARKUP], rendering), (rendering, spans["vkCmdDraw"]), (rendering, fragment)]:
            self.assertLessEqual(outer["ts"], inner["ts"])
            self.assertLessEqual(inner["ts"] + inner["dur"], outer["ts"] + outer["dur"] + 0.002)
        named = {event["tid"] for event in events if event["name"] == "thread_name"}
        self.assertEqual({event["tid"] for event in events if event["ph"] == "X"}, named)

    def test_each_thread_of_the_trace_nests_its_spans_as_perfetto_requires(self):
        for arguments in (["vertices=90", "size=200", *self.compile("branchy.frag")],
                          ["rays", *self.compile("plain.rgen")]):
            self.run_guest(["--profile", "out"], arguments, threads=3)
            events = json.loads((self.folder / "out/trace.json").read_text())["traceEvents"]
            spans = sorted((event["tid"], round(event["ts"] * 1000), -round(event["dur"] * 1000))
                           for event in events if event["ph"] == "X")
            self.assertGreater(len(spans), 5)
            ends = []
            for thread, start, negative_duration in spans:
                ends = [end for end in ends if end > (thread, start)]
                ends.append((thread, start - negative_duration))
                self.assertEqual(ends[-1], min(ends))

    def test_counts_and_heat_follow_from_the_scene_and_markup_stays_text(self):
        [heat] = [command["heat"] for command in self.profile("--counts")["commands"] if command["heat"]]
        self.assertEqual(heat["sums"]["overdraw"], [3] * 32 * 32)
        self.assertGreater(heat["sums"]["cost"][32], 3 * heat["sums"]["cost"][33])

        page = self.open_page()
        self.assertEqual(page.row("// every pixel")[:2], ["3,072", "100%"])
        # One column is two lanes of each block of eight.
        self.assertEqual(page.row("// one column")[:2], [str(3 * 32 * 5), "25%"])
        self.assertIn(f"frame > {MARKUP}", page.row("vkCmdDraw"))
        self.assertEqual([page.tags.count(tag) for tag in ("img", "script", "canvas")], [0, 2, 2])
        for text in ("Tachylite profile", "func @main", "retq"):
            self.assertIn(text, page.text)
        self.assertNotIn("unit=probe", page.text)

    def test_without_source_or_counts_the_page_shows_spirv(self):
        self.profile(debug="-g0")
        page = self.open_page()
        # The page opens on the busiest shader, which in so small a draw may be either.
        self.assertTrue(page.row("OpStore"))
        self.assertIn("--counts", page.text)

    def test_rays_that_hit_take_more_steps(self):
        for shader in ("plain.rgen", "query.comp"):
            self.run_guest(["--profile", "out", "--counts"], ["rays", *self.compile(shader)])
            commands = json.loads((self.folder / "out/profile.json").read_text())["commands"]
            [steps] = [command["heat"]["sums"]["bvh_steps"] for command in commands if command["heat"]]
            self.assertGreater(steps[0], steps[63])

    def test_a_simulated_device_shows_its_counters_and_code(self):
        for target, instruction in ("libresoc", "sv."), ("rdna2", "s_waitcnt"), ("gen9", "{EOT}"):
            with self.subTest(target):
                self.run_guest(["--profile", "out", "--target", target], self.compile("followed.comp"),
                               timing="default", timing_report="timing.json")
                timed = json.loads((self.folder / "timing.json").read_text())["total"]
                self.assertEqual(self.tachylite("report", "out").returncode, 0)
                [kernel] = [each for each in json.loads((self.folder / "out/profile.json").read_text())["kernels"]
                            if each["shader"]]
                self.assertEqual(dict(kernel["counters"])["busy_cycles"], timed["busy_cycles"])
                self.assertIn(instruction, (self.folder / "out/report.html").read_text())

    def test_a_new_run_replaces_the_last_and_nothing_else(self):
        self.profile()
        (self.folder / "out/notes.json").write_text("mine")
        self.run_guest(["--profile", "out"], ["abandon", *self.compile("followed.comp")])
        self.assertEqual(sorted(path.name for path in (self.folder / "out").iterdir()),
                         ["notes.json", "profile.json", "trace.json"])
        self.assertNotIn("vkCmdDraw", (self.folder / "out/profile.json").read_text())

    def test_a_bad_profile_is_named(self):
        self.assertIn("holds no profile.json", self.tachylite("report", ".").stderr)
        for text, message in [('{"format": "tachylite-profile", "version": 99}', "version 99"), ("{", "parse error"),
                              ('{"format": "tachylite-profile", "version": 1}', "shaders")]:
            (self.folder / "profile.json").write_text(text)
            result = self.tachylite("report", ".")
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, f"profile.json: .*{message}")


if __name__ == "__main__":
    unittest.main()
