"""`tachylite compile --target dxil`, judged by LLVM's tools and by the host device. See README.md."""

import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import dxil
from dxil import BUILD, COMMAND, HERE, Container, run

sys.path.append(str(HERE.parent / "opencl"))
import corpus  # noqa: E402

UNPLACED = 0xffffffff


def chosen(paths):
    names = os.environ.get("SHADERS")
    return [path for path in sorted(paths) if path.suffix != ".glsl" and (not names or path.stem in names.split(","))]


class InFolder(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(os.environ.get("KEEP_IN", folder.name))

    @classmethod
    def subfolder(cls, name):
        (cls.folder / name).mkdir(parents=True, exist_ok=True)
        return cls.folder / name


class Containers(InFolder):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.stages = {path.name: Container(path, cls.subfolder(path.name)) for path in chosen(HERE.glob("stages/*"))}

    def test_the_bitcode_is_of_llvm_3_7(self):
        records = run("llvm-bcanalyzer-14", "-dump", self.stages["mesh.vert"].bitcode)
        self.assertIn("<VERSION op0=1/>", records)
        self.assertNotRegex(records, "IDENTIFICATION|STRTAB|Unknown")

    def test_the_listing_is_the_bitcode(self):
        def tidy(text):
            code = run("opt-14", "-mtriple=x86_64-linux-gnu", "-passes=strip", "-S", input=text)
            return [line for line in code.splitlines() if not line.startswith((";", "source_filename"))]
        for name in "texels.frag", "narrow.frag":
            listing = run(COMMAND, "compile", "--target", "dxil", HERE / "stages" / name, "--emit", "asm")
            self.assertEqual(tidy(listing), tidy(self.stages[name].text))

    def test_the_digest(self):
        for container in self.stages.values():
            self.assertEqual(container.bytes[4:20], dxil.digest(container.bytes[20:]))

    def test_stages_that_are_compiled_apart_match(self):
        vertex, pixel = self.stages["mesh.vert"], self.stages["inputs.frag"]
        self.assertEqual(vertex.signature("ISG1"), [
            ("TEXCOORD", 0, "Float32", 0, 7), ("TEXCOORD", 1, "SInt32", 1, 3), ("TEXCOORD", 3, "UInt32", 3, 15),
            ("SV_VertexID", 0, "UInt32", 4, 1), ("SV_InstanceID", 0, "UInt32", 5, 1)])
        self.assertEqual(vertex.signature("OSG1")[5:], [
            ("SV_ClipDistance", 0, "Float32", 29, 7), ("SV_CullDistance", 0, "Float32", 29, 8),
            ("SV_CullDistance", 1, "Float32", 30, 1), ("SV_Position", 0, "Float32", 31, 15)])
        written = {element[:4]: element[4] for element in vertex.signature("OSG1")}
        made_up = []
        for *place, mask in pixel.signature("ISG1"):
            if tuple(place) in written:
                self.assertEqual(mask & ~written[tuple(place)], 0, place)
            else:
                made_up.append(place[0])
        self.assertEqual(made_up, ["SV_PrimitiveID", "SV_IsFrontFace"])
        self.assertEqual(re.findall(r"Interpolation: (\w+)", pixel.yaml)[:5],
                         ["Linear", "Linear", "Constant", "LinearNoperspective", "LinearCentroid"])

    def test_pixel_outputs(self):
        self.assertEqual(self.stages["inputs.frag"].signature("OSG1")[2:],
                         [("SV_Target", 2, "SInt32", 2, 15), ("SV_Depth", 0, "Float32", UNPLACED, 1)])
        self.assertEqual([element[:2] for element in self.stages["attachments.frag"].signature("OSG1")],
                         [("SV_Target", 0), ("SV_Target", 1), ("SV_StencilRef", 0)])
        self.assertIn("DepthOutput: 1 SampleFrequency: 0", self.stages["inputs.frag"].yaml)
        self.assertIn("DepthOutput: 0 SampleFrequency: 1", self.stages["per_sample.frag"].yaml)

    def test_only_a_pixel_output_is_moved_by_its_index(self):
        source = self.subfolder("index") / "shader.tir"
        source.write_text("shader vertex\nfunc @main() {\n%x = load_input f32 location=1 index=16777217\n"
                          "store_output %x location=0\nreturn\n}\n")
        self.assertEqual([element[1] for element in Container(source, source.parent).signature("ISG1")], [1])

    def test_an_index_past_the_render_targets_is_refused(self):
        source = self.subfolder("far_index") / "shader.tir"
        source.write_text("shader fragment\nfunc @main() {\n%x = const f32 1\n"
                          "store_output %x location=0 index=9\nreturn\n}\n")
        with self.assertRaisesRegex(AssertionError, "8 render targets, and none at 9"):
            Container(source, source.parent)

    def test_ir_that_was_printed_for_another_target_keeps_every_component(self):
        source = self.subfolder("printed") / "shader.vert"
        source.write_text("#version 450\nlayout(location = 0) in vec3 a;\nlayout(location = 0) out vec3 b;\n"
                          "void main() { b = a; }\n")
        printed = source.with_suffix(".tir")
        run(COMMAND, "compile", source, "--emit", "ir", "-o", printed)
        text = Container(printed, source.parent).text
        self.assertEqual(len(re.findall(r"call float @dx.op.loadInput", text)), 3)
        self.assertEqual(len(re.findall(r"call void @dx.op.storeOutput.f32\(.*, float %", text)), 3)

    def test_registers(self):
        self.assertCountEqual(self.stages["mesh.vert"].resources(),
                              [("CBV", 0, 0, 0), ("CBV", 30, 0, 0), ("UAVRaw", 0, 1, 1)])
        self.assertEqual(self.stages["draw_parameters.vert"].resources(), [("CBV", 31, 0, 0)])
        arrays = self.stages["texture_arrays.frag"]
        self.assertCountEqual(arrays.resources(), [
            ("CBV", 30, 0, 0), ("Sampler", 1, 1, 1), ("SRVTyped", 1, 2, 2), ("SRVTyped", 101, 0, 2),
            ("Sampler", 2, 0, UNPLACED), ("SRVTyped", 2, 0, UNPLACED)])
        self.assertEqual(re.findall(r"createHandle\(.*%\w+, i1 (\w+)", arrays.text), ["false", "true", "true"])

    def test_features_and_shader_models(self):
        wanted = {"mesh.vert": {"UAVsAtEveryStage"}, "narrow.frag": {"NativeLowPrecision"},
                  "draw_parameters.vert": {"ViewportAndRTArrayIndexFromAnyShaderFeedingRasterizer"},
                  "attachments.frag": {"StencilRef"}, "wave_loop.comp": {"WaveOps"},
                  "images.comp": {"TypedUAVLoadAdditionalFormats"}}
        for name, container in self.stages.items():
            self.assertEqual(container.features(), wanted.get(name, set()), name)
            self.assertIn(f"MajorVersion: 6 MinorVersion: {2 if name == 'narrow.frag' else 0}", container.yaml)

    def test_wave_operations_before_a_break_stay_in_their_loop(self):
        loops = run("opt-14", "-mtriple=x86_64-linux-gnu", "-passes=print<loops>", "-disable-output",
                    self.stages["wave_loop.comp"].bitcode, stderr=subprocess.STDOUT)
        before_sum = self.stages["wave_loop.comp"].text.split("@dx.op.waveActiveOp")[0]
        self.assertIn("%" + re.findall(r"^(\d+):", before_sum, re.MULTILINE)[-1], re.findall(r"%\d+", loops))

    def fragment_shader(self, name, code):
        source = self.subfolder(name) / "shader.frag"
        source.write_text("#version 460\n#extension GL_EXT_nonuniform_qualifier : require\n"
                          "layout(binding = 0) buffer B { uint n; }; layout(binding = 5) uniform sampler2D images[];\n"
                          f"layout(location = 0) out vec4 color;\nvoid main() {{ {code} }}\n")
        return Container(source, source.parent)

    def test_only_an_endless_loop_is_given_a_way_out(self):
        for code, is_endless in [("for (;;) ++n;", True), ("while (n < 9) if (++n == 3) for (;;) ++n;", True),
                                 ("while (n < 9) ++n;", False), ("for (;;) if (++n == 9) discard;", False)]:
            container = self.fragment_shader("loop", code)
            self.assertEqual("dx.break.cond" in container.text, is_endless, code)
            loops = run("opt-14", "-mtriple=x86_64-linux-gnu", "-passes=print<loops>", "-disable-output",
                        container.bitcode, stderr=subprocess.STDOUT)
            self.assertEqual({"<exiting>" in line for line in loops.splitlines() if "Loop at" in line}, {True}, code)

    def test_no_logarithm_or_derivative_is_of_a_constant_infinity(self):
        text = self.fragment_shader("infinity", "float z = 0; color = vec4(log2(1 / z), dFdx(1 / z), 0, 0);").text
        self.assertIn("float 0x7FF0000000000000", text)
        self.assertNotRegex(text, r"unary\.f32\(i32 (23|8[3-6]),")

    def test_a_stray_constant_index_stays_in_its_range(self):
        code = "int i = -1; color = texture(images[i], vec2(0)) + texture(images[n], vec2(0));"
        registers = re.findall(r"createHandle\(i32 57, i8 [03], i32 0, i32 (-?\d+)",
                               self.fragment_shader("stray", code).text)
        self.assertEqual(registers, ["-1", "-1"])

    def test_options(self):
        source = HERE / "stages/mesh.vert"
        container = Container(source, self.subfolder("options"), "--option", "draw_parameters,flip_y")
        self.assertIn(("CBV", 31, 0, 0), container.resources())
        negated = re.search(r"(%\w+) = fsub float -0\.0", container.text)[1]
        self.assertIn(f"i8 1, float {negated})", container.text)
        statistics = run(COMMAND, "compile", "--target", "dxil", source, "--emit", "stats")
        self.assertIn("shader_model: vs_6_0\n", statistics)
        self.assertIn(f"binary_bytes: {len(self.stages['mesh.vert'].bytes)}\n", statistics)


class Refusals(InFolder):
    EXTENSIONS = ["buffer_reference", "ray_query", "shader_atomic_int64", "shader_explicit_arithmetic_types"]
    CASES = [
        ("comp", "layout(buffer_reference) buffer R { uint x; }; layout(push_constant) uniform P { R r; };", "r.x = 1;",
         "buffer device addresses"),
        ("comp", "layout(binding = 0) uniform accelerationStructureEXT s;",
         "rayQueryEXT q; rayQueryInitializeEXT(q, s, 0, 1, vec3(0), 0, vec3(1), 1); rayQueryProceedEXT(q);",
         "no ray queries"),
        ("comp", "layout(binding = 0) buffer B { uint64_t x; };", "atomicAdd(x, 1);", "no 64-bit atomics"),
        ("comp", "shared uint s[8193]; layout(binding = 0) buffer B { uint x; };", "s[x] = 1; barrier(); x = s[x + 1];",
         "32772 bytes of shared memory"),
        ("comp", "layout(binding = 0, r32f) uniform image2DMS i;", "imageStore(i, ivec2(0), 0, vec4(1));",
         "multisampled storage images"),
        ("geom", "layout(points) in; layout(points, max_vertices = 1) out;", "", "the geometry stage"),
        ("frag", "layout(location = 0) out vec2 o;", "o = gl_PointCoord;", "the built-in point_coord"),
        ("frag", "layout(binding = 0) uniform sampler2DShadow s; layout(location = 0) out float o;",
         "o = textureLod(s, vec3(0), 1);", "compare depths at an explicit level"),
        ("vert", "layout(location = 31) out float o;", "o = 1; gl_Position = vec4(1);", "that of location 31"),
    ]

    def expect_refusal(self, source, message, *options):
        output = self.folder / "refused.dxil"
        done = subprocess.run([COMMAND, "compile", "--target", "dxil", source, "-o", output, *options],
                              capture_output=True, text=True)
        with self.subTest(message):
            self.assertIn(message, done.stderr)
            self.assertEqual(done.returncode, 1)
            self.assertFalse(output.exists())

    def test_what_dxil_lacks_is_named_and_no_file_is_left(self):
        for stage, declarations, code, message in self.CASES:
            source = self.folder / f"refused.{stage}"
            extensions = "".join(f"#extension GL_EXT_{name} : require\n" for name in self.EXTENSIONS)
            source.write_text(f"#version 460\n{extensions}{declarations}\nvoid main() {{ {code} }}\n")
            self.expect_refusal(source, message)

    def test_kernel_pointers_that_are_no_index_and_offset(self):
        for kernel in "from_integer", "from_memory":
            self.expect_refusal(corpus.spirv(HERE / "escaping.cl"), "not a buffer's index and an offset",
                                "--kernel", kernel, "--local-size", "8")


class Shaders(InFolder):
    EXACT_WORDS, NEAR_FLOATS = 1024 + 128 * 48, 128 * 24
    PLACES = {"inputs": ("UAVRaw", 0, 0), "outputs": ("UAVRaw", 0, 1), "uniforms": ("CBV", 0, 2),
              "table_0": ("UAVRaw", 0, 3), "table_1": ("UAVRaw", 0, 4), "table_2": ("UAVRaw", 0, 5),
              "push": ("CBV", 30, 0), "runtime_data": ("CBV", 31, 0)}
    # These could easily ask more of a device than they need.
    FEATURES = {"packing": set(), "division": set(), "carries": set(), "storage_8": set(), "int8": set(),
                "storage_16": {"NativeLowPrecision"}, "buffer_layouts": {"Doubles"}}

    def prepare(self, source):
        folder = self.subfolder(source.stem)
        generator = random.Random(source.stem)
        numbers = struct.pack("<1024f", *(generator.uniform(-4, 4) for _ in range(1024)))
        contents = {"inputs": generator.randbytes(4096) + numbers, "uniforms": numbers[:1024], "push": numbers[-128:],
                    "outputs": bytes(4 * (self.EXACT_WORDS + self.NEAR_FLOATS)),
                    "runtime_data": struct.pack("<8I", 2, 2, 1, 0, 0, 0, 0, 0),
                    **{f"table_{index}": generator.randbytes(512 + 64 * index) for index in range(3)}}
        for name, data in contents.items():
            (folder / name).write_bytes(data)
        return Container(dxil.to_spirv(source, folder / "shader.spv"), folder)

    def compare(self, folder):
        layout = f"<{self.EXACT_WORDS}I{self.NEAR_FLOATS}f"
        actual, expected = (struct.unpack(layout, (folder / name).read_bytes()) for name in ("outputs", "expected"))
        self.assertTrue(any(expected))
        wrong = [(index, got, wanted) for index, (got, wanted) in enumerate(zip(actual, expected))
                 if got != wanted and (index < self.EXACT_WORDS or not abs(got - wanted) <= 2e-5 * max(abs(wanted), 1))]
        self.assertEqual(wrong[:4], [], f"{len(wrong)} words differ from the host device's")

    def test_they_give_the_host_devices_results(self):
        containers = [self.prepare(source) for source in chosen(HERE.glob("compute/*"))]
        self.assertTrue(len(containers) >= 30 or "SHADERS" in os.environ)
        run(BUILD / "tests/dxil_reference", *(each.folder for each in containers),
            env={**os.environ, "VK_DRIVER_FILES": str(BUILD / "tachylite_icd.json"), "TACHYLITE_CACHE": "off",
                 "TACHYLITE_TARGET": "host", "TACHYLITE_SUBGROUP_SIZE": "8"})
        shims = dxil.build_shims(containers, self.folder)
        for container in containers:
            with self.subTest(container.folder.name):
                container.dispatch(shims, (2, 2, 1),
                                   {place: container.folder / name for name, place in self.PLACES.items()})
                self.compare(container.folder)
                features = container.features()
                self.assertEqual(features, self.FEATURES.get(container.folder.name, features))


class Kernels(InFolder):
    # Each value is at its own alignment, which for a vector is its size. A launch does not say which are structures.
    STRUCTURES = {("by_value", 1)}
    # It needs shader model 6.6.
    REFUSED = "long_atomics"

    def compile(self, launch):
        local_bytes = [str(len(each.data)) for each in launch.arguments if each.kind == "local"]
        return Container(corpus.spirv(launch.program), self.subfolder(launch.name), "--kernel", launch.name,
                         "--local-size", ",".join(map(str, launch.local_size)),
                         *(["--local-bytes", ",".join(local_bytes)] if local_bytes else []))

    def dispatch(self, launch, container, shims):
        """Gives the outputs' contents."""
        groups = [whole // part for whole, part in zip(launch.global_size, launch.local_size)] + [1, 1]
        work = struct.pack("<12I", *groups[:3], len(launch.global_size), *[*launch.offset, 0, 0][:3], *[0] * 5)
        values, buffers = b"", {}
        for index, argument in enumerate(launch.arguments):
            if argument.is_buffer:
                buffers["UAVRaw", 0, 2 + index] = argument.data
            elif argument.kind == "value":
                is_structure = (launch.name, index) in self.STRUCTURES
                values += bytes(-len(values) % (int(argument.type[1:]) // 8 if is_structure else len(argument.data)))
                values += argument.data
        files = {}
        for place, data in {("CBV", 0, 0): work, ("CBV", 0, 1): values, **buffers}.items():
            files[place] = container.folder / f"binding_{place[2]}"
            files[place].write_bytes(data + bytes(-len(data) % 4))
        container.dispatch(shims, groups[:3], files)
        return [files["UAVRaw", 0, 2 + index].read_bytes()[:len(argument.data)]
                for index, argument in enumerate(launch.arguments) if argument.is_output]

    def test_they_give_the_host_devices_results(self):
        launches = [launch for program in corpus.PROGRAMS for launch in corpus.chosen(program)
                    if launch.name != self.REFUSED]
        containers = [self.compile(launch) for launch in launches]
        shims = dxil.build_shims(containers, self.folder)
        for launch, container in zip(launches, containers):
            options, outputs = corpus.sim_options(launch, container.folder)
            with self.subTest(launch.name):
                run(COMMAND, "sim", corpus.spirv(launch.program), "--target", "host", *options,
                    env={**os.environ, "TACHYLITE_CACHE": "off"})
                results = self.dispatch(launch, container, shims)
                for result, path in zip(results, outputs, strict=True):
                    self.assertTrue(result == path.read_bytes(), f"{path.name} differs")


if __name__ == "__main__":
    unittest.main()
