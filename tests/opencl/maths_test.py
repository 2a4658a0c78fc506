"""OpenCL.std's functions of floats and doubles keep within OpenCL's bounds, measured against the C library."""

import ctypes
import math
import os
import random
import struct
import unittest

from sources import SourceCase

LIBM = ctypes.CDLL("libm.so.6")
COUNT = int(os.environ.get("MATHS_INPUTS", 1024))


def c(name):
    function = getattr(LIBM, name)
    function.restype = ctypes.c_double
    return lambda *numbers: function(*map(ctypes.c_double, numbers))


def half_turns(quarters):
    """The sine of pi x and so many quarter turns, reduced exactly."""
    def function(x):
        if not math.isfinite(x):
            return math.nan
        within = math.remainder(x, 2)
        nearest = round(within * 2)
        rest = (within - nearest / 2) * math.pi
        return (math.sin(rest), math.cos(rest), -math.sin(rest), -math.cos(rest))[(nearest + quarters) % 4]
    return function


def small_integer(y):
    return int(y) if abs(y) < 99 else 7


# An expression of x and y, OpenCL's bound in ULP, and the reference.
FUNCTIONS = {f"{name}(x)": (bound, lambda x, y, function=c(name): function(x)) for name, bound in dict(
    acos=4, acosh=4, asin=4, asinh=4, atan=5, atanh=5, cbrt=2, cos=4, cosh=4, erf=16, erfc=16, exp=3, exp2=3, exp10=3,
    expm1=3, log=3, log2=3, log10=3, log1p=2, logb=0, round=0, rint=0, sin=4, sinh=4, sqrt=0, tan=5, tanh=5,
    tgamma=16).items()}
FUNCTIONS |= {f"{name}(x, y)": (bound, c(name)) for name, bound in dict(
    atan2=6, copysign=0, fdim=0, fmod=0, hypot=4, pow=16, remainder=0).items()}
FUNCTIONS |= {
    "sinpi(x)": (4, lambda x, y: half_turns(0)(x)),
    "cospi(x)": (4, lambda x, y: half_turns(1)(x)),
    "atanpi(x)": (5, lambda x, y: math.atan(x) / math.pi),
    "rsqrt(fabs(x))": (2, lambda x, y: 1 / math.sqrt(abs(x)) if x != 0 else math.inf),
    "pown(x, fabs(y) < 99 ? (int)y : 7)": (16, lambda x, y: c("pow")(x, small_integer(y))),
    "rootn(x, -4)": (16, lambda x, y: math.nan if x < 0 else c("pow")(x, -0.25)),
    "fmax(x, y) + 0": (0, lambda x, y: c("fmax")(x, y) + 0),
    # OpenCL sets no bound on it, and near its zeros only its absolute error is small.
    "fmax(fabs(lgamma(x)), (real)16)": (16, lambda x, y: c("fmax")(abs(c("lgamma")(x)), 16)),
}

TYPES = {"float": ("f32", 24, 128), "double": ("f64", 53, 1024)}


def rounded(kind, number):
    return ctypes.c_float(number).value if kind == "f32" else number


def inputs(kind, largest_exponent):
    generator = random.Random(kind)
    least = 2.0 ** (-149 if kind == "f32" else -1074)
    edges = [0.0, 1.0, 0.5, 2.0, 3.0, math.inf, least, 2.0 ** (largest_exponent - 1), math.pi / 2]
    edges += [-edge for edge in edges] + [math.nan]

    def draw():
        exponent = generator.choice([0, 1, 3, 7, generator.randint(-30, 30),
                                     generator.randint(-largest_exponent - 20, largest_exponent - 1)])
        return math.ldexp(generator.uniform(-1, 1), exponent)
    pairs = [(x, y) for x in edges for y in edges]
    pairs += [(draw(), draw()) for _ in range(COUNT - len(pairs))]
    return [[rounded(kind, pair[side]) for pair in pairs] for side in (0, 1)]


def error_in_ulp(actual, exact, kind, digits, largest_exponent):
    nearest = rounded(kind, exact)
    if math.isnan(actual) or math.isnan(exact):
        return 0 if math.isnan(actual) and math.isnan(exact) else math.inf
    if actual == nearest:
        return 0
    exponent = max(math.frexp(exact)[1] if exact != 0 else -9999, 3 - largest_exponent)
    return abs(actual - exact) / math.ldexp(1, exponent - digits) if math.isfinite(actual - exact) else math.inf


class MathsTest(SourceCase):
    maxDiff = None

    def check(self, type_name):
        kind, *form = TYPES[type_name]
        lines = [f"out[{index} * {COUNT} + i] = {expression};" for index, expression in enumerate(FUNCTIONS)]
        file = self.spirv(f"""typedef {type_name} real;
        kernel void all_of(global real* out, global real* a, global real* b) {{
            size_t i = get_global_id(0);
            real x = a[i], y = b[i];
            {" ".join(lines)}
        }}""")
        xs, ys = inputs(kind, form[1])
        results = self.results(file, "all_of", COUNT, 64, (kind, [0] * COUNT * len(lines)), (kind, xs), (kind, ys))[0]
        faults = []
        for index, (expression, (bound, reference)) in enumerate(FUNCTIONS.items()):
            cases = [(actual, reference(x, y), x, y) for actual, x, y in zip(results[index * COUNT:], xs, ys)]
            error, *case = max((error_in_ulp(*case[:2], kind, *form), *case) for case in cases)
            if "MATHS_INPUTS" in os.environ:
                print(f"{type_name} {expression}: {error:.1f}")
            # The C library's doubles have errors of their own.
            if error > bound + (kind == "f64" and bound != 0):
                faults.append("{}: {:.1f} ULP: {!r}, not {!r}, at {!r}, {!r}".format(expression, error, *case))
            signs = [case for case in cases if case[0] == case[1] == 0 and "pi(" not in expression
                     and struct.pack("d", case[0]) != struct.pack("d", case[1])]
            faults += ["{}: {!r}, not {!r}, at {!r}, {!r}".format(expression, *case) for case in signs[:1]]
        self.assertEqual("\n".join(faults), "")

    def test_floats(self):
        self.check("float")

    def test_doubles(self):
        self.check("double")

    def test_normalize_keeps_zeros_and_follows_infinities(self):
        file = self.spirv("kernel void k(global float4* v) { v[get_global_id(0)] = normalize(v[get_global_id(0)]); }")
        inf = math.inf
        vectors = [0, 0, 0, 0] + [5, -inf, 1e38, 0] + [inf, -inf, inf, inf] + [inf, math.nan, 1, 0]
        [results] = self.results(file, "k", 4, 4, ("f32", vectors))
        self.assertEqual(results[:12], [0, 0, 0, 0] + [0, -1, 0, 0] + [0.5, -0.5, 0.5, 0.5])
        self.assertTrue(all(map(math.isnan, results[12:])))


if __name__ == "__main__":
    unittest.main()
