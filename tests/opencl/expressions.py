"""Random expressions, which bring out what the corpus seldom needs: packed math, parts of registers, halves."""

import random

import corpus

INTEGERS = dict(char="i8", uchar="u8", short="i16", ushort="u16", int="i32", uint="u32", long="i64", ulong="u64")
ON_INTEGERS = """
    U(A)+U(B) U(A)-U(B) U(A)*U(B) U(A)*U(B)+U(C) A&B A|~B A^B^C (A&B)|(~A&C) U(A)<<U(B) A>>B A>>(T)3 U(A)<<(V)5
    (A>>(T)4)&(T)7 min(A,B) max(A,B) min(min(A,B),C) max(max(A,B),C) clamp(A,(T)3,(T)99) add_sat(A,B) sub_sat(A,B)
    hadd(A,B) abs(A) abs_diff(A,B) mul_hi(A,B) clz(A) popcount(A) rotate(A,B) A/(T)7 A%((B&(T)63)+(T)1)
    (A<B?C:A) (A>=B?B:C) (A==B?A:C) (A!=(T)0?B:C)""".split()
ON_FLOATS = """
    A+B A-B A*B -A*B A*(T)0.5 A+(T)3.25 __builtin_elementwise_abs(A)-B __builtin_elementwise_min(A,B)
    __builtin_elementwise_max(A,-B) __builtin_elementwise_floor(A) __builtin_elementwise_trunc(A)
    __builtin_elementwise_ceil(A) __builtin_elementwise_roundeven(A) (A<B?C:A) (!(A>=B)?B:C) (A!=B?B:C)""".split()
RESULTS = 12

# PoCL has no arithmetic on halves. A single has enough bits that rounding its result again gives the same half.
PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#ifdef __AMDGCN__
typedef _Float16 small;
#define ROUND(width, x) (x)
#else
typedef float small;
#define ROUND(width, x) ({ \\
  float##width exact = (x); \\
  float##width big = as_float##width(as_uint##width(clamp(fabs(exact), 0x1p-14f, 0x1p16f)) & 0x7f800000); \\
  float##width near = (exact + big * 0x1.8p13f) - big * 0x1.8p13f; \\
  fabs(near) > 65504 ? near * INFINITY : near; })
#endif"""


class Kernel:
    """Each statement takes earlier values of any type, and every value reaches the output."""

    def __init__(self, generator, width, is_uniform):
        self.random, self.width, self.is_uniform = generator, width, is_uniform
        self.lines, self.values = [], []
        self.types = generator.sample(list(INTEGERS), 2) + [generator.choice(["float", "double", "small"])]

    def vector(self, element):
        return f"{element}_{self.width}"

    def convert(self, name, source, element):
        if source == element:
            return name
        if source not in INTEGERS and element in INTEGERS:
            name = f"__builtin_elementwise_min(__builtin_elementwise_abs({name}), ({self.vector(source)})100)"
        if source in INTEGERS and element not in INTEGERS:
            name = f"({name} & ({self.vector(source)})31)"
        if element == "small":
            name = f"__builtin_convertvector({name}, float_{self.width})"
        return f"__builtin_convertvector({name}, {self.vector(element)})"

    def define(self, element, text):
        text = f"ROUND({self.width}, {text})" if element == "small" else text
        name = f"x{len(self.lines)}"
        self.lines.append(f"  {self.vector(element)} {name} = {text};")
        return name

    def operand(self, element):
        name, source = self.random.choice(self.values[-6:])
        order = "".join(self.random.choices("0123"[:self.width], k=self.width))
        return self.define(element, self.convert(name, source, element) + self.random.choice(["", "", f".s{order}"]))

    def step(self):
        element = self.random.choice(self.types)
        text = self.random.choice(ON_INTEGERS if element in INTEGERS else ON_FLOATS)
        unsigned = "u" + element.lstrip("u")
        words = dict(T=self.vector(element), U=f"as_{unsigned}{self.width}", V=self.vector(unsigned))
        text = "".join(self.operand(element) if each in "ABC" else words.get(each, each) for each in text)
        return self.define(element, f"as_{element}{self.width}({text})" if element in INTEGERS else text), element

    def text(self, name):
        for index, element in enumerate(self.types[:2] * 2):
            place = f"{'get_group_id(0)' if self.is_uniform else 'i'} + {index}"
            self.values.append((self.define(element, f"((global const {self.vector(element)}*)in)[{place}]"), element))
        for index in range(RESULTS):
            value, element = self.step()
            self.values.append((value, element))
            if element == "small":
                value, element = self.convert(value, element, "float"), "float"
            # Adding 0 hides the sign of a zero, which `min` and `max` may choose.
            result = value if element in INTEGERS else f"{value} + ({self.vector(element)})0"
            self.lines.append(f"  *(global {self.vector(element)}*)(out + (i * {RESULTS} + {index}) * 4) = {result};")
        return (f"// run: global=64 local=32 out:u64*{64 * RESULTS * 4} in:u64*272\n"
                f"kernel void {name}(global ulong* out, global const ulong* in) {{\n  size_t i = get_global_id(0);\n"
                + "\n".join(self.lines) + "\n}\n")


def program(seed, count):
    """The path of a program of `count` kernels, which the corpus's functions take."""
    generator = random.Random(seed)
    lines = [PRELUDE]
    lines += [f"typedef {element} {element}_{width} __attribute__((ext_vector_type({width})));"
              for element in [*INTEGERS, "float", "double", "small"] for width in (2, 4)]
    lines += [Kernel(generator, generator.choice([2, 4]), n % 4 == 3).text(f"random{n}") for n in range(count)]
    path = corpus.CACHE / f"expressions{seed}.cl"
    corpus.CACHE.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines))
    return path
