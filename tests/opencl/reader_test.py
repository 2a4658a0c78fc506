"""What PoCL cannot judge: random control flow, OpenCL 2, the command line, and what is refused."""

import itertools
import os
import random
import unittest
import unittest.mock

import corpus
from sources import PRODUCERS, SourceCase

MASK = 0xffffffff


class Graph:
    """Blocks that each change two numbers, and then go to any block. `fuel` runs out, so it ends."""

    def __init__(self, seed):
        generator = random.Random(seed)
        count = generator.randint(3, 10)
        self.name = f"graph{seed}"
        self.blocks = [(generator.randrange(3, 99, 2), generator.choices(range(count + 1), k=generator.randint(1, 4)))
                       for _ in range(count)]

    def source(self):
        lines = []
        for index, (factor, targets) in enumerate(self.blocks):
            cases = " ".join(f"case {case}: goto b{target};" for case, target in enumerate(targets[1:], 1))
            spend = f"if (fuel-- == 0) goto b{len(self.blocks)};" if min(targets) <= index else ""
            lines.append(f"b{index}: {{ uint old = x; x = x * {factor} + y; y = old ^ io[x % 32 + 32]; }} {spend}"
                         f"switch (x >> 7 & 3) {{ {cases} default: goto b{targets[0]}; }}")
        return f"""kernel void {self.name}(global uint* io) {{
            local uint shared[32];
            uint i = get_local_id(0), x = io[i], y = i, fuel = 20;
            {" ".join(lines)}
            b{len(self.blocks)}: shared[i] = x - y;
            barrier(CLK_LOCAL_MEM_FENCE);
            io[i] = shared[31 - i];
        }}\n"""

    def result(self, numbers, item):
        x, y, fuel, index = numbers[item], item, 20, 0
        while index < len(self.blocks):
            factor, targets = self.blocks[index]
            old, x = x, (x * factor + y) & MASK
            y = old ^ numbers[x % 32 + 32]
            if min(targets) <= index:
                if fuel == 0:
                    break
                fuel -= 1
            case = x >> 7 & 3
            index = targets[case if case < len(targets) else 0]
        return (x - y) & MASK


class ControlFlowTest(SourceCase):
    def test_random_graphs(self):
        graphs = [Graph(seed) for seed in range(int(os.environ.get("GRAPHS", 16)))]
        numbers = corpus.random_numbers(random.Random(0), "u32", 64, "")
        for producer, level in ("clang-15", "-O0"), ("clang-22", "-O2"):
            file = self.spirv("".join(graph.source() for graph in graphs), producer, level)
            for graph in graphs:
                with self.subTest(graph=graph.name, producer=producer):
                    self.assertEqual(self.results(file, graph.name, 32, 32, ("u32", numbers))[0][:32],
                                     [graph.result(numbers, 31 - item) for item in range(32)])


VERSION_2 = """// options: -cl-std=CL2.0
static int bump(int* cell) { return *cell += 100; }

kernel void generic_pointers(global int* io) {
  local int shared[12];
  int i = get_global_linear_id(), own = 1;
  shared[i] = 2;
  int* cell = i % 3 == 0 ? &own : i % 3 == 1 ? (int*)&shared[i] : (int*)&io[i];
  int space = (to_private(cell) != 0) + 2 * (to_local(cell) != 0) + 4 * (to_global(cell) != 0);
  io[i] = bump(cell) + 1000 * space;
}

kernel void groups(global int* io) {
  int i = get_local_id(0), x = io[i];
  io[i] = work_group_reduce_max(x);
  io[20 + i] = work_group_scan_exclusive_add(x);
  io[40 + i] = work_group_scan_inclusive_min(x);
  io[60 + i] = work_group_broadcast(x, 13) + 1000 * work_group_any(x == 7) + 2000 * work_group_all(x > 0);
  io[80 + i] = sub_group_reduce_add(1) == get_sub_group_size();
}

kernel void atomics(global atomic_int* cells) {
  int i = get_global_id(0);
  atomic_fetch_add(&cells[0], i);
  atomic_fetch_min(&cells[1], 3 - i);
  atomic_fetch_max((global atomic_uint*)&cells[2], i - 1u);
  if (i == 2) atomic_store(&cells[3], atomic_exchange(&cells[4], 9) + atomic_load(&cells[5]));
}
"""


class Version2Test(SourceCase):
    def run_all(self, name, size, numbers):
        files = [self.spirv(VERSION_2, producer) for producer in PRODUCERS]
        return [self.results(file, name, size, size, ("i32", numbers))[0] for file in files]

    def test_a_generic_pointer_finds_its_space(self):
        self.assertEqual(self.run_all("generic_pointers", 12, [3] * 12), [[1101, 2102, 4103] * 4] * 2)

    def test_workgroups_reduce_scan_and_broadcast(self):
        xs = [(7 * index) % 23 - 4 * (index == 11) for index in range(1, 21)]
        expected = [max(xs)] * 20 + [0, *itertools.accumulate(xs[:-1]), *itertools.accumulate(xs, min)]
        expected += [xs[13] + 1000 + 2000 * (min(xs) > 0)] * 20 + [1] * 20
        self.assertEqual(self.run_all("groups", 20, xs + [0] * 80), [expected] * 2)

    def test_atomics(self):
        self.assertEqual(self.run_all("atomics", 10, [0, 0, 0, 0, 4, 5]), [[45, -6, -1, 9, 9, 5]] * 2)


KERNELS = """
kernel void scale(global float* out, global const float* in, float3 factors, char shift) {
  size_t i = get_global_id(0);
  out[i] = in == 0 ? shift : in[i] * factors.z + get_local_size(0);
}
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fixed(local int* cells, global int* out) {
  cells[get_local_id(0)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  *out = cells[1];
}
kernel void from_integer(ulong address) { *(global int*)address = 1; }
kernel void endless(volatile global int* flag) { while (*flag == 0); }
kernel void picture(read_only image2d_t image, global int* out) { *out = get_image_width(image); }
kernel void talks(char small) {
  int i = get_global_id(0);
  printf("%d%%: %-4s|%5.2f|%v2hhd|%lx|%c\\n", -i, i ? "yes" : "no", i + 0.5f, (char2)(small, 7), 1ul << 40, 'a' + i);
}
kernel void racy(global int* out, local int* cells) {
  cells[get_local_id(0)] = get_local_id(0);
  out[get_local_id(0)] = cells[get_local_id(0) ^ 1];
}
int elsewhere(int);
kernel void unlinked(global int* out) { *out = elsewhere(1); }
"""


class CommandTest(SourceCase):
    SCALE = "--kernel scale --global-size 2 --arg out:8:out --arg in:in --arg f32:0,0,2.5 --arg i8:-3"

    def setUp(self):
        super().setUp()
        self.file = self.spirv(KERNELS)
        (self.folder / "in").write_bytes(corpus.pack("f32", [1, 2]))

    def scaled(self, options):
        done = self.command("sim", self.file, *options.split())
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return corpus.unpack("f32", (self.folder / "out").read_bytes())

    def expect_refusal(self, verb, options, message):
        with self.subTest(options):
            done = self.command(verb, self.file, *options.split())
            self.assertEqual(done.returncode, 1, done.stderr)
            self.assertIn(message, done.stderr)
            self.assertFalse((self.folder / "out").exists())

    def test_arguments(self):
        self.assertEqual(self.scaled(self.SCALE), [4.5, 7])
        self.assertEqual(self.scaled(self.SCALE + " --local-size 1 --target libresoc"), [3.5, 6])
        self.assertEqual(self.scaled(self.SCALE.replace("in:in", "null")), [-3, -3])

    def test_a_launch_that_does_not_suit_is_refused(self):
        for old, new, message in [
                ("--kernel scale", "", "choose one of its kernels with --kernel: scale, fixed"),
                ("scale", "skale", "it has no kernel 'skale'"),
                ("--arg i8:-3", "", "the kernel takes 4: a buffer, a buffer, a value of 16 bytes, a value of 1 bytes"),
                ("i8:-3", "i32:-3", "--arg i32:-3 is a value of 4 bytes, but the kernel's argument 3 is a value of 1"),
                ("i8:-3", "i8:128", "'128' is not an i8"),
                ("i8:-3", "char:3", "an argument is in:FILE"),
                ("2.5", "2.5x", "'2.5x' is not an f32"),
                ("in:in", "in:absent", "cannot read absent"),
                ("in:in", "local:4", "is local memory"),
                ("in:in", "inout:in:./out", "two buffers would be written to"),
                ("size 2", "size 2,0", "'0' is not a whole number from 1"),
                ("size 2", "size 2 --local-size 3", "is not a multiple of the local size 3,1,1"),
                ("size 2", "size 2 --global-offset 4294967295", "would not fit 32 bits"),
                ("size 2", "size 2 --target vax", 'there is no target "vax"'),
                ("out:8", "out:7", "accessed 4 bytes at offset 4 of its argument 0, which has 7")]:
            self.expect_refusal("sim", self.SCALE.replace(old, new), message)
        self.expect_refusal("sim", "--kernel fixed --global-size 8 --local-size 8 --arg local:16 --arg out:4:out",
                            "--local-size is 8,1,1, but the kernel requires 4,1,1")

    def test_printf_writes_to_standard_output(self):
        for producer, target in zip(PRODUCERS, ("host", "gen9")):
            done = self.command("sim", self.spirv(KERNELS, producer), "--target", target,
                                *"--kernel talks --global-size 2 --arg i8:-3".split())
            self.assertEqual((done.stdout, done.stderr),
                             ("0%: no  | 0.50|-3,7|10000000000|a\n-1%: yes | 1.50|-3,7|10000000000|b\n", ""))

    def test_the_checker_finds_a_missing_barrier(self):
        with unittest.mock.patch.dict(os.environ, TACHYLITE_CHECK="1"):
            self.expect_refusal("sim", "--kernel racy --global-size 4 --arg out:16:out --arg local:16", "race")
            self.assertEqual(self.scaled(self.SCALE), [4.5, 7])

    def test_faults_are_reported(self):
        self.expect_refusal("sim", "--kernel racy --global-size 4 --arg out:16:out --arg local:8",
                            "of 'argument1', which has 8")
        for target in "host", "libresoc":
            self.expect_refusal("sim", f"--kernel from_integer --global-size 1 --arg u64:0x1000 --target {target}",
                                "address 0x1000")
        self.expect_refusal("sim", "--kernel endless --global-size 1 --arg out:4:out --target libresoc --budget 999",
                            "999 instructions")

    def test_what_is_not_supported_is_refused_by_name(self):
        self.expect_refusal("compile", "--kernel picture -o out", "images, samplers, pipes and queues")
        self.expect_refusal("compile", "--kernel unlinked -o out", "it calls 'elsewhere'")
        self.expect_refusal("compile", "--kernel from_integer --option buffer_format=index_offset -o out",
                            "made from an integer")

    def test_compile_takes_the_sizes_that_a_launch_would_give(self):
        self.assertIn("workgroup_size=8,2,1", self.command("compile", self.file, "--kernel", "scale", "--local-size",
                                                           "8,2").stdout)
        done = self.command("compile", self.file, "--kernel", "fixed", "--local-bytes", "96", "--emit", "stats")
        self.assertIn("shared_bytes: 96", done.stdout)
        self.assertEqual(done.stderr, "")
        self.assertIn("--local-size chooses", self.command("compile", self.file, "--kernel", "scale").stderr)


class DamagedModuleTest(SourceCase):
    def test_a_changed_word_gives_an_error_or_a_kernel(self):
        generator = random.Random(1)
        words = corpus.unpack("u32", self.spirv(VERSION_2).read_bytes())
        statuses = set()
        for _ in range(int(os.environ.get("MUTANTS", 100))):
            changed = list(words)
            changed[generator.randrange(len(words) // 3, len(words))] += generator.choice([-3, -1, 1, 2])
            (self.folder / "changed.spv").write_bytes(corpus.pack("u32", [word & MASK for word in changed]))
            name = generator.choice(["generic_pointers", "groups", "atomics"])
            statuses.add(self.command("compile", "changed.spv", "--kernel", name, "--emit", "kernel").returncode)
        self.assertEqual(statuses, {0, 1})

    def test_a_constant_address_with_no_operation_is_refused(self):
        source = """constant int table[4] = {1, 2, 3, 4};
            constant int* constant ends[2] = {&table[1], &table[3]};
            kernel void pick(global int* io) { *io = *ends[*io]; }"""
        words = corpus.unpack("u32", self.spirv(source, level="-O0").read_bytes())
        at, spec_constant_op = 5, 52
        while at < len(words):
            if words[at] & 0xffff == spec_constant_op:
                words[at + 3] = MASK
            at += words[at] >> 16
        (self.folder / "changed.spv").write_bytes(corpus.pack("u32", words))
        self.assertIn(f"there is no opcode {MASK}", self.command("compile", "changed.spv").stderr)


if __name__ == "__main__":
    unittest.main()
