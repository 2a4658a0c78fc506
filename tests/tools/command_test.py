"""Runs the `tachylite` command as a user would."""

import array
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ.get("COMMAND_UNDER_TEST", str(ROOT / "build/release/bin/tachylite"))

COMPUTE = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float values[]; };
float scaled(float x) { return x * 2.5 + 1.0; }
void main() { values[gl_GlobalInvocationID.x] = scaled(values[gl_GlobalInvocationID.x]); }
"""
VERTEX = """#version 450
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 place;
void main() { gl_Position = position; place = position.xy; }
"""
FRAGMENT = """#version 450
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;
void main() { colour = texture(picture, place); }
"""
ASSEMBLY = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %1 "first"
OpEntryPoint GLCompute %2 "second"
OpExecutionMode %1 LocalSize 2 1 1
OpExecutionMode %2 LocalSize 3 1 1
%void = OpTypeVoid
%type = OpTypeFunction %void
%1 = OpFunction %void None %type
%3 = OpLabel
OpReturn
OpFunctionEnd
%2 = OpFunction %void None %type
%4 = OpLabel
OpReturn
OpFunctionEnd
"""
TEXT_IR = """func @twice(%x: u32) -> u32 {
  %two = const u32 2
  %y = imul %x, %two
  return %y
}
"""


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        for name, text in {"a.comp": COMPUTE, "a.vert": VERTEX, "a.frag": FRAGMENT, "a.spvasm": ASSEMBLY,
                           "a.tir": TEXT_IR}.items():
            self.write(name, text)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def call(self, *arguments, stdin="", **variables):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TACHYLITE_")}
        return subprocess.run([COMMAND, *arguments], cwd=self.folder, input=stdin, capture_output=True, text=True,
                              env=environment | variables, check=False)

    def output(self, *arguments, **options):
        result = self.call(*arguments, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_fails(self, arguments, message, status=1, **options):
        result = self.call(*arguments, **options)
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertIn(message, result.stderr)

    def spirv(self):
        subprocess.run(["glslangValidator", "--target-env", "vulkan1.3", "a.comp", "-o", "a.spv"], cwd=self.folder,
                       check=True, capture_output=True)
        return (self.folder / "a.spv").read_bytes()

    def test_glsl_is_inlined_lowered_and_fused(self):
        text = self.output("compile", "a.comp")
        self.assertTrue(text.startswith("shader compute workgroup_size=64,1,1\n"))
        self.assertEqual([text.count(word) for word in ("func @", "ffma", "load_buffer", "deref")], [1, 1, 1, 0])

    def test_every_form_of_a_shader_reads_the_same(self):
        expected = self.output("compile", "a.comp")
        swapped = array.array("I", self.spirv())
        swapped.byteswap()
        assembly = subprocess.check_output(["spirv-dis", "a.spv"], cwd=self.folder, text=True)
        as_read = self.output("compile", "a.comp", "--passes", "none")
        names = ["a.spv", self.write("big endian", swapped.tobytes()), self.write("no_extension", assembly)]
        for name, text in (("w.comp.glsl", COMPUTE), ("w.spvasm", assembly), ("w.tir", as_read)):
            names.append(self.write(name, "\ufeff" + text.replace("\n", "\r\n")))
            names.append(self.write(name.upper(), text.replace("\n", "\r")))
        for name in names:
            with self.subTest(name):
                self.assertEqual(self.output("compile", name), expected)
        self.assertEqual(self.output("compile", "-", "--stage", "comp", stdin=COMPUTE), expected)

    def test_an_id_may_be_named_zero(self):
        zero, named = (self.output("compile", self.write("a.spvasm", text), "--entry", "first")
                       for text in (ASSEMBLY.replace("%void", "%0"), ASSEMBLY))
        self.assertEqual(zero, named)

    def test_a_clip_distance_variable_needs_no_capability(self):
        text = """OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %main "main" %distances
            OpDecorate %distances BuiltIn ClipDistance
            %void = OpTypeVoid
            %action = OpTypeFunction %void
            %float = OpTypeFloat 32
            %uint = OpTypeInt 32 0
            %two = OpConstant %uint 2
            %array = OpTypeArray %float %two
            %pointer = OpTypePointer Output %array
            %distances = OpVariable %pointer Output
            %main = OpFunction %void None %action
            %start = OpLabel
            OpReturn
            OpFunctionEnd"""
        self.assertIn("clip_distance_count=2", self.output("compile", self.write("slang.spvasm", text)))

    def test_includes_are_found_beside_the_file(self):
        (self.folder / "sub").mkdir()
        first, rest = COMPUTE.split("\n", 1)
        self.write("sub/rest.h", rest)
        self.write("sub/b.comp", first + '\n#extension GL_GOOGLE_include_directive : require\n#include "rest.h"\n')
        self.assertEqual(self.output("compile", "sub/b.comp"), self.output("compile", "a.comp"))

    def test_entry_points_are_chosen(self):
        self.assert_fails(["compile", "a.spvasm"], "--entry and --stage: first (compute), second (compute)")
        self.assertIn("workgroup_size=3,1,1", self.output("compile", "a.spvasm", "--entry", "second"))

    def test_only_the_named_passes_run(self):
        self.assertEqual(self.output("compile", "--passes", "none", "a.tir"), TEXT_IR)
        result = self.call("compile", "a.tir", "--passes", "opt_algebraic,opt_dead_code", "--print-after",
                           "opt_algebraic")
        self.assertIn("ishl", result.stdout)
        self.assertNotIn("%two", result.stdout)
        self.assertRegex(result.stderr, r"^; after opt_algebraic\nfunc @twice.*\n  %two")

    def test_options_reach_the_passes(self):
        self.assertNotIn("load_buffer", self.output("compile", "a.comp", "--option", "buffer_format=global64"))

    def test_each_listed_pass_runs_or_explains(self):
        listed = dict(line.split(maxsplit=1) for line in self.output("compile", "--list-passes").splitlines())
        self.assertLessEqual({"lower_vars_to_ssa", "copy_prop", "optimize"}, set(listed))
        for name in listed:
            for file in ("a.comp", "a.frag"):
                with self.subTest(name=name, file=file):
                    result = self.call("compile", file, "--passes", name)
                    self.assertTrue(result.returncode == 0 or result.stderr.startswith(f"tachylite: {file}: "))
                    self.assertNotIn("invalid IR", result.stderr)

    def test_each_stage_reaches_machine_code(self):
        for file in ("a.comp", "a.vert", "a.frag"):
            with self.subTest(file):
                self.assertIn("invocation_index", self.output("compile", file, "--emit", "kernel"))
                self.assertRegex(self.output("compile", file, "--emit", "asm", "--target", "host"), r"\n\s+ret")
                self.assertEqual(self.output("compile", file, "--emit", "binary", "-o", "out.o"), "")
                binary = (self.folder / "out.o").read_bytes()
                self.assertEqual(binary[:4], b"\x7fELF")
                statistics = dict(re.findall(r"(\w+): (.*)", self.output("compile", file, "--emit", "stats")))
                self.assertEqual(int(statistics["binary_bytes"]), len(binary))

    def test_errors_give_the_file_and_position(self):
        for name, content, message in (
                ("b.comp", COMPUTE.replace("x * 2.5", "y * 2.5"), "b.comp:4: 'y' : undeclared identifier"),
                ("b.spvasm", ASSEMBLY.replace("OpTypeVoid", "OpTypeNothing"), "b.spvasm:7:9: Invalid Opcode name"),
                ("b.tir", TEXT_IR.replace("%two\n", "%three\n"), "b.tir:3:17: %three is not defined"),
                ("c.tir", TEXT_IR.replace("u32 2", "f32 2"), "c.tir:3: imul cannot have a f32 as its source"),
                ("b.spv", self.spirv()[:300], "at word"),
                ("c.spv", self.spirv()[:301], "c.spv: it ends at byte 301"),
                ("d.comp", COMPUTE.encode("utf-16"), "d.comp: it is UTF-16"),
                ("e.comp", "", "e.comp: it is empty"),
                ("b.glsl", COMPUTE, "b.glsl: give its stage"),
                ("notes.txt", "hello", "notes.txt: it is not SPIR-V")):
            with self.subTest(name):
                self.assert_fails(["compile", self.write(name, content)], message)

    def test_wrong_arguments_are_named(self):
        self.assert_fails(["compile", "missing.spv"], "cannot read missing.spv: No such file")
        self.assert_fails(["compile", "."], ". holds no pipelines")
        self.assert_fails(["compile", "a.comp", "-o", "missing/out"], "cannot write missing/out")
        self.assert_fails(["compile", "a.comp", "--passes", "polish"], "there is no pass 'polish'")
        self.assert_fails(["compile", "a.comp", "--print-after", "polish"], "there is no pass 'polish'")
        self.assert_fails(["compile", "a.comp", "--target", "abacus"], "host")
        self.assert_fails(["compile", "a.comp", "--stage", "pixel"], "fragment")
        self.assert_fails(["compile", "a.tir", "--emit", "asm"], "@twice has parameters")
        self.assert_fails(["compile", "a.comp", "--emit", "poetry"], "asm", status=2)
        self.assert_fails(["compile"], "FILE is required", status=2)
        self.assert_fails([], "compile", status=2)

    def test_no_file_is_lost(self):
        self.assert_fails(["compile", "a.comp", "-o", "./a.comp"], "is the input")
        self.assert_fails(["compile", self.write("bad.tir", "nonsense"), "-o", "a.comp"], "bad.tir:1:1")
        self.assertEqual((self.folder / "a.comp").read_text(), COMPUTE)

    def test_info_shows_the_settings_in_force(self):
        text = self.output("info", TACHYLITE_THREADS="3")
        self.assertRegex(text, r"Threads: 3\n[\s\S]*\* host ")
        self.assertIn("TACHYLITE_TIER", text)
        self.assert_fails(["info"], "interpreter", TACHYLITE_TIER="warp")

    def test_output_that_cannot_be_written_is_a_failure(self):
        for verb in ("info", "completion"):
            with self.subTest(verb), open("/dev/full", "w") as full:
                result = subprocess.run([COMMAND, verb], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
                self.assertEqual(result.returncode, 1)
                self.assertIn("cannot write to standard output", result.stderr)

    def test_run_hands_over_to_the_program(self):
        script = 'echo "$TACHYLITE_TARGET|$1|$VK_DRIVER_FILES"; exit 7'
        result = self.call("run", "--target", "host", "--", "sh", "-c", script, "sh", "--target a,b")
        target, argument, manifest = result.stdout.strip().split("|")
        self.assertEqual((result.returncode, target, argument), (7, "host", "--target a,b"))
        self.assertIn("tachylite", json.loads(Path(manifest).read_text())["ICD"]["library_path"])
        self.assertEqual(self.output("run", "--", "echo", "[a,b]", "", "--", "info"), "[a,b]  -- info\n")

    def test_run_refuses_before_the_program_starts(self):
        self.assert_fails(["run", "--target", "abacus", "--", "echo", "ran"], "abacus")
        self.assert_fails(["run", "--", "./missing"], "cannot run ./missing", status=127)
        self.assert_fails(["run"], "PROGRAM is required", status=2)


if __name__ == "__main__":
    unittest.main()
