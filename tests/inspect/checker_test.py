"""Each shader in shaders/faults names its fault's kind and marks its lines, and is correct when FIXED is defined."""

import json
import re
import unittest
from array import array

from harness import GUEST, SHADERS, InspectTest, marked_lines, numbers

FOUND = 3


def header(path, key):
    found = re.search(rf"^// {key}: (.*)$", path.read_text(), re.MULTILINE)
    return found.group(1).split() if found else []


class FaultsTest(InspectTest):
    def examine(self, path, **settings):
        name = str(path.relative_to(SHADERS))
        options = ["--check", "--nan"]
        result, findings = self.check([*header(path, "guest"), *self.compile(name)], options, **settings)
        self.assertEqual(result.returncode, FOUND, result.stderr)
        self.assertEqual({finding["kind"] for finding in findings}, set(header(path, "kind")), result.stderr)
        accesses = [access for finding in findings for access in finding["accesses"]]
        self.assertEqual({access["line"] for access in accesses}, marked_lines(path, "// fault"), result.stderr)
        for access in accesses:
            self.assertIn(f"{name}:{access['line']}", result.stderr)
            self.assertTrue(access["source"].endswith("// fault"))

        result, findings = self.check([*header(path, "guest"), *self.compile(name, "-DFIXED")], options, **settings)
        self.assertEqual((result.returncode, result.stderr, findings), (0, "", []))

    def test_each_fault_is_found_at_its_lines_and_not_once_it_is_fixed(self):
        paths = sorted((SHADERS / "faults").iterdir())
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.examine(path)

    def test_other_tiers_sizes_and_targets_find_the_same(self):
        for name, settings in [("missing_barrier.comp", {"tier": "jit"}), ("buffer_bounds.frag", {"tier": "jit"}),
                               ("missing_barrier.comp", {"subgroup_size": 64}),
                               ("reuse_without_barrier.comp", {"target": "libresoc"}),
                               ("divergent_barrier.comp", {"target": "libresoc"}),
                               ("buffer_bounds.frag", {"target": "libresoc"}),
                               ("divergent_barrier.comp", {"target": "rdna2"}),
                               ("buffer_bounds.frag", {"target": "rdna2"}),
                               ("divergent_barrier.comp", {"target": "gen9"}),
                               ("buffer_bounds.frag", {"target": "gen9"}),
                               ("divergent_barrier.comp", {"subgroup_size": 64}),
                               ("reuse_without_barrier.comp", {"subgroup_size": 4})]:
            with self.subTest(name, **settings):
                self.examine(SHADERS / "faults" / name, **settings)

    def test_correct_idioms_are_not_reported_and_keep_their_results(self):
        for path in sorted((SHADERS / "correct").iterdir()):
            with self.subTest(path.name):
                arguments = [*header(path, "guest"), *self.compile(str(path.relative_to(SHADERS)))]
                result, findings = self.check(arguments)
                self.assertEqual((result.returncode, result.stderr, findings), (0, "", []))
                self.assertEqual(result.stdout, self.run_guest([], arguments).stdout)


class ReportTest(InspectTest):
    def test_a_report_names_everything_and_counts_repeats(self):
        result, [finding] = self.check(self.compile("faults/buffer_bounds.comp"))
        self.assertEqual({key: finding[key] for key in ("pipeline", "resource", "command", "command_buffer", "labels",
                                                        "stage", "count")},
                         {"pipeline": "under test", "resource": "results", "command": "vkCmdDispatch",
                          "command_buffer": "frame", "labels": "under test", "stage": "compute", "count": 4})
        self.assertEqual(finding["accesses"][0]["invocation"], [60, 0, 0])
        self.assertEqual(result.stderr.count("tachylite: out-of-bounds-buffer"), 1)
        self.assertRegex(result.stderr, r"\b4 x out-of-bounds-buffer")
        self.assertIn("messenger: out-of-bounds-buffer: write of 4 bytes at offset 4096 of 'words[]'", result.stdout)

    def test_each_stage_before_the_rasteriser_names_its_invocation(self):
        for name, invocation in [("buffer_bounds.geom", "invocation 1 of primitive 2"),
                                 ("buffer_bounds.tesc", "invocation 2 of patch 2"),
                                 ("buffer_bounds.tese", "a vertex of patch 2"),
                                 ("output_bounds.mesh", "invocation (3, 0, 0), index 3 of workgroup (0, 0, 0),")]:
            with self.subTest(name):
                result, [finding] = self.check(["vertices=9", *self.compile("faults/" + name)])
                self.assertIn(f" by {invocation} at faults/{name}", result.stderr)
                self.assertEqual(finding["pipeline"], "under test")
                self.assertRegex(finding["command"], "vkCmdDraw")
                self.assertEqual(finding["count"], 3 if name.endswith("geom") else 1)

    def test_both_kinds_of_debug_information_or_else_the_instruction(self):
        name = "faults/buffer_bounds.comp"
        _, [finding] = self.check(self.compile(name, debug="-gVS"))
        self.assertEqual({finding["accesses"][0]["line"]}, marked_lines(SHADERS / name, "// fault"))
        self.assertIn("// fault", finding["accesses"][0]["source"])
        modules = self.compile(name, debug="-g0")
        result, [finding] = self.check(modules)
        self.assertIn("the OpStore at byte 0x", result.stderr)
        self.assertEqual(modules[0].read_bytes()[finding["accesses"][0]["byte"]], 62)  # OpStore

    def test_robust_accesses_are_not_errors(self):
        for name in ("buffer_bounds.comp", "image_bounds.comp"):
            result, findings = self.check(["robust", *self.compile("faults/" + name)])
            self.assertEqual((result.returncode, findings), (0, []))

    def test_nan_is_reported_only_on_request(self):
        self.assertEqual(self.check(self.compile("faults/nan.frag"))[1], [])

    def test_a_wild_address_loses_the_device_too(self):
        result, _ = self.check(self.compile("faults/wild_address.comp"))
        self.assertIn("device lost", result.stdout)
        self.assertRegex(result.stderr, r"the device is lost: .* pipeline 1 .*0x10\b")

    def test_findings_outlive_a_program_that_never_destroys_its_device(self):
        result = self.run_guest(["--check"], ["abandon", *self.compile("faults/missing_barrier.comp")])
        self.assertEqual(result.returncode, FOUND)

    def test_processes_share_one_file(self):
        [module] = self.compile("faults/buffer_bounds.comp")
        twice = ["sh", "-c", '"$0" "$1"; "$0" "$1"', GUEST, module]
        self.tachylite("run", "--check", "--report", "all.json", "--", *twice)
        self.assertEqual(len(json.loads((self.folder / "all.json").read_text())["findings"]), 2)

    def test_another_file_is_not_overwritten(self):
        (self.folder / "notes").write_text("mine")
        modules = self.compile("faults/buffer_bounds.comp")
        for result in (self.run_guest([], modules, check=1, check_report="notes"),
                       self.run_guest(["--check", "--report", "notes"], modules)):
            self.assertIn("notes is not a file of findings", result.stderr)
        self.assertEqual((self.folder / "notes").read_text(), "mine")

    def test_findings_nested_past_any_stack_are_refused(self):
        text = '{"format": "tachylite-findings", "version": 1, "findings": ' + "[" * 500000 + "]" * 500000 + "}"
        (self.folder / "deep").write_text(text)
        result = self.run_guest([], self.compile("faults/buffer_bounds.comp"), check=1, check_report="deep")
        self.assertIn("deep is not a file of findings", result.stderr)
        self.assertEqual((self.folder / "deep").read_text(), text)

    def test_the_programs_own_failure_comes_first(self):
        self.assertEqual(self.tachylite("run", "--check", "--", "sh", "-c", "exit 7").returncode, 7)
        self.assertEqual(self.tachylite("run", "--check", "--", "sh", "-c", "kill -TERM $$").returncode, 128 + 15)
        self.assertEqual(self.tachylite("run", "--check", "--", "./absent").returncode, 127)

    def test_nothing_is_said_unless_asked(self):
        result = self.run_guest([], self.compile("faults/missing_barrier.comp"))
        self.assertEqual((result.returncode, result.stderr), (0, ""))


class TimeLimitTest(InspectTest):
    def test_an_endless_shader_loses_the_device(self):
        for tier in ("interpreter", "jit"):
            result = self.run_guest(["--time-limit", "0.2"], ["groups=4", *self.compile("endless.comp")], tier=tier)
            self.assertIn("device lost", result.stdout)
            self.assertRegex(result.stderr, r'the device is lost: compute shader .* "under test" ran for longer than '
                                            r"the time limit of 0\.2 s")

    def test_so_do_rays_without_end(self):
        result = self.run_guest(["--time-limit", "0.2"], ["rays", *self.compile("plain.rgen", "-DENDLESS")])
        self.assertRegex(result.stderr, r'the device is lost: ray generation shader .* "under test" ran for longer')

    def test_with_checks_it_is_a_finding(self):
        result, [finding] = self.check(self.compile("endless.comp"), time_limit=0.2)
        self.assertEqual((result.returncode, finding["kind"], finding["command"]),
                         (FOUND, "time-limit", "vkCmdDispatch"))


class SubgroupSizeTest(InspectTest):
    def test_compute_sees_the_size(self):
        modules = self.compile("subgroups.comp")
        for size, tier in [(4, "jit"), (16, "interpreter"), (32, "jit"), (64, "interpreter"), (64, "jit")]:
            with self.subTest(size=size, tier=tier):
                words = numbers(self.run_guest([], modules, subgroup_size=size, tier=tier), "words")
                for index in range(100):
                    members = range(index - index % size, min(index - index % size + size, 100))
                    self.assertEqual(words[4 * index:4 * index + 4],
                                     [size, sum(members), len(members), sum(range(members[0], index + 1))])

    def test_overlapping_triangles_blend_alike(self):
        arguments = ["vertices=300", *self.compile("scattered.vert")]
        expected = numbers(self.run_guest([], arguments), "pixels")
        self.assertGreater(len(set(expected)), 20)
        for size, tier in [(4, "interpreter"), (16, "interpreter"), (32, "jit"), (64, "interpreter"), (64, "jit")]:
            with self.subTest(size=size, tier=tier):
                result = self.run_guest([], arguments, subgroup_size=size, tier=tier)
                self.assertEqual(numbers(result, "pixels"), expected)

    def test_a_wrong_size_is_refused(self):
        result = self.tachylite("run", "--", "true", subgroup_size=12)
        self.assertEqual(result.returncode, 1)
        self.assertIn("4, 8, 16, 32 or 64", result.stderr)


class TessellationTest(InspectTest):
    def test_the_evaluation_shader_alone_may_give_the_patch_size(self):
        modules = self.compile("plain.tesc")
        expected = numbers(self.run_guest([], modules), "pixels")
        self.assertNotIn(0, expected)

        # GLSL cannot say this, so the instruction is moved.
        def find(words, opcode, mode=None):
            at = 5
            while words[at] & 0xffff != opcode or mode not in (None, words[at + 2]):
                at += words[at] >> 16
            return at

        execution_mode, output_vertices = 16, 26
        control, evaluation = (array("I", module.read_bytes()) for module in modules[1:3])
        source, target = find(control, execution_mode, output_vertices), find(evaluation, execution_mode)
        moved = control[source:source + 4]
        moved[1] = evaluation[target + 1]
        del control[source:source + 4]
        evaluation[target:target] = moved
        modules[1].write_bytes(control)
        modules[2].write_bytes(evaluation)
        self.assertEqual(numbers(self.run_guest([], modules), "pixels"), expected)


if __name__ == "__main__":
    unittest.main()
