"""debugPrintfEXT, and following one invocation."""

import unittest

from harness import InspectTest


class PrintfTest(InspectTest):
    def test_conversions_are_those_of_c(self):
        expected = ["-7 4294967289 ff|   12|0.50|1.000000e+03|100%", "vectors 1.5, 2.5, 3.5 and -1, 2",
                    "wide 4294967296 100000000 0.25", "left alone %s %d", " ".join(str(number) for number in range(30))]
        for tier in ("interpreter", "jit"):
            result = self.run_guest([], self.compile("printf.comp"), tier=tier)
            self.assertEqual(result.stderr.splitlines(), expected)
            self.assertIn("messenger: vectors 1.5", result.stdout)

    def test_padding_and_helpers_print_nothing(self):
        vertices = self.run_guest([], self.compile("printf.vert"))
        self.assertEqual(vertices.stderr.splitlines(), ["vertex 0", "vertex 1", "vertex 2"])
        lines = self.run_guest([], self.compile("printf.frag")).stderr.splitlines()
        self.assertEqual(sorted(lines), sorted(f"{x} {y}" for x in range(32) for y in range(32) if (x + y) % 2 == 0))


class FollowTest(InspectTest):
    def test_an_invocation_shows_its_values_line_by_line(self):
        result = self.run_guest(["--follow", "invocation:70"], ["groups=2", *self.compile("followed.comp")])
        first, *lines = result.stderr.splitlines()
        self.assertRegex(first, r'invocation \(70, 0, 0\).* runs compute shader "main" of pipeline 1 "under test"')
        self.assertEqual([line.strip().removeprefix("followed.comp:") for line in lines], [
            "7: gl_GlobalInvocationID.x is 70", "7: i = 70", "8: body.place = (35, -1)", "9: body.charge = -70",
            "10: k = 0", "10: body.place[0] = 70", "10: k = 1", "10: body.place[1] = -2", "10: k = 2",
            "11: words[70] = 68"])

    def test_a_pixel_and_a_vertex(self):
        modules = self.compile("plain.frag")
        pixel = self.run_guest(["--follow", "pixel:3,5"], modules).stderr
        self.assertEqual(pixel.count(" runs "), 1)
        self.assertIn("pixel (3, 5) runs fragment shader", pixel)
        self.assertIn("colour = (1, 0.5, 0.25, 1)", pixel)
        self.assertIn("gl_Position = (3, -1, 0, 1)", self.run_guest(["--follow", "vertex:1"], modules).stderr)

    def test_a_launch_shows_its_rays_and_the_shaders_that_they_call(self):
        arguments = ["rays", *self.compile("plain.rgen")]
        self.assertRegex(self.run_guest(["--follow", "launch:1,1"], arguments).stderr,
                         r"(?s)runs ray generation.*traces a ray from \(1.25, 1.25, 0\) along \(0, 0, 1\)"
                         r".*runs closest.hit.*: instance 0, geometry 0, primitive 0, t = 2\n.*words\[9\] = 2\n$")
        self.assertRegex(self.run_guest(["--follow", "launch:7,7"], arguments).stderr,
                         r"(?s)runs miss.*answer = 7\n.*words\[63\] = 7\n$")

    def test_a_ray_query_shows_its_candidates(self):
        arguments = ["rays", *self.compile("query.comp")]
        self.assertRegex(self.run_guest(["--follow", "invocation:1,1"], arguments).stderr,
                         r"(?s)candidate: instance 0, geometry 0, triangle 0, t = 2\n.*the query ends at .*t = 2\n$")
        self.assertIn("the query hits nothing", self.run_guest(["--follow", "invocation:7,7"], arguments).stderr)

    def test_a_wrong_choice_is_refused(self):
        for choice in ("pixel", "pixel:1,2,3", "pixel:-1,2", "texel:1"):
            result = self.tachylite("run", "--follow", choice, "--", "true")
            self.assertEqual(result.returncode, 1)
            self.assertIn("pixel:X,Y", result.stderr)


if __name__ == "__main__":
    unittest.main()
