"""Runs `tachylite sim` as a user would."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ.get("COMMAND_UNDER_TEST", str(ROOT / "build/release/bin/tachylite"))
# Results of Libre-SOC's own simulator. They are not part of this repository.
VECTORS = Path(os.environ.get("SVP64_VECTORS", ROOT.parent / "shared/svp64/vectors.jsonl"))

SQUARES = """
        setvl 0,0,4,0,1,1
        sv.svstep *8,0,6,1
        sv.mulld *8,*8,*8
        lis 5,squares@ha
        sv.stb *8,squares@l(5)
        .data
squares: .space 4
"""


def sim(*arguments, text=""):
    return subprocess.run([COMMAND, "sim", "--target", "libresoc", *map(str, arguments)], input=text,
                          capture_output=True, text=True, timeout=120)


def run_states(*cases):
    result = sim("--states", "-", text="\n".join(case if isinstance(case, str) else json.dumps(case) for case in cases))
    return result, [json.loads(line) for line in result.stdout.splitlines()]


class ProgramTest(unittest.TestCase):
    def test_prints_the_final_state(self):
        state = json.loads(sim("-", text=SQUARES).stdout)
        self.assertEqual(state["gpr"]["11"], "0000000000000009")
        self.assertEqual(state["mem"], {"20000000": "00010409"})

    def test_trace_shows_what_changed(self):
        lines = sim("-", "--trace", text=SQUARES).stdout.splitlines()
        self.assertEqual(lines[2].split(), ["1000000c:", "sv.mulld", "*r8,*r8,*r8", "r10=0x4", "r11=0x9"])
        self.assertIn("[0x20000003]=0x09", lines[4])

    def test_an_elf_file_runs_as_its_source_does(self):
        with tempfile.TemporaryDirectory() as folder:
            elf = Path(folder, "squares")
            self.assertEqual(sim("-", "-o", elf, text=SQUARES).returncode, 0)
            self.assertEqual(sim(elf).stdout, sim("-", text=SQUARES).stdout)
            self.assertIn("sv.mulld *r8,*r8,*r8", sim(elf, "--list").stdout)
            self.assertIn("would be written over", sim(elf, "-o", elf).stderr)

    def test_write_and_exit(self):
        result = sim("-", text='li 0,4; li 3,1; lis 4,s@ha; li 5,3; sc; li 0,1; li 3,7; sc; .data; s: .ascii "hi\\n"')
        self.assertEqual((result.returncode, result.stdout), (7, "hi\n"))

    def test_timing(self):
        with tempfile.TemporaryDirectory() as folder:
            machine, report = Path(folder, "machine.json"), Path(folder, "report.json")
            machine.write_text('{"lanes": 2}')
            sim("-", "--timing", machine, "--report", report, text=SQUARES)
            counts = json.loads(report.read_text())
            self.assertEqual((counts["total"]["instructions"], counts["total"]["element_operations"]), (5, 14))
            self.assertEqual(counts["machine"]["lanes"], 2)
            machine.write_text(json.dumps(counts["machine"]))
            self.assertEqual(json.loads(sim("-", "--timing", machine, text=SQUARES).stderr), counts)

    def test_failures(self):
        for arguments, text, message in [
            ([], "", "standard input is empty"),
            ([], "nop\nfrob 1", "standard input:2: there is no instruction frob"),
            ([], "nop; .long 0", "an illegal instruction, at 0x10000004: .long 0x00000000"),
            ([], "lwz 3,16(0)", "load from 0x10, which is outside memory, at 0x10000000: lwz r3,16(0)"),
            ([], "sc 5", "at 0x10000000: sc 5"),
            (["--budget", 1000], "b .", "the instruction budget is spent, at 0x10000000: b 0"),
            (["--timing", "/nowhere.json"], "nop", "cannot read the timing model /nowhere.json"),
        ]:
            with self.subTest(text):
                result = sim("-", *arguments, text=text)
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(message, result.stderr)
        self.assertEqual(sim().returncode, 2)


class StatesTest(unittest.TestCase):
    def test_memory_that_is_not_given_is_zero(self):
        _, [line] = run_states({"name": "n", "asm": ["lwz 3,0x1002(0)", "sth 3,0x3ff(0)", "stb 4,0x1000(0)"],
                                "initial": {"mem": {"1000": "aabbccdd"}}})
        self.assertEqual(line, {"name": "n", "final": {
            "gpr": {"3": "000000000000ddcc"}, "fpr": {}, "cr": {}, "ctr": "0" * 16, "svstate": "0" * 16, "vl": 0,
            "maxvl": 0, "mem": {"1000": "00bbccdd", "3ff": "ccdd"}}})

    def test_assumptions_move_the_cr_bases(self):
        case = {"name": "n", "asm": ["sv.neg./m=eq *8,5"], "initial": {"vl": 2, "cr": {"4": "2", "33": "2"}}}
        _, lines = run_states(case, {**case, "assumes": ["cr_pred_base=4", "rc_base=0"]})
        self.assertEqual([set(line["final"]["cr"]) - {"4", "33"} for line in lines], [{"9"}, {"0"}])

    def test_a_deeply_nested_line_is_refused(self):
        result, _ = run_states('{"name": ' + "[" * 200000 + "]" * 200000 + ', "words": [], "a": 1, "b": 2}')
        self.assertEqual(result.returncode, 1)
        self.assertIn("standard input:1: it is nested too deeply", result.stderr)

    def test_a_bad_line_does_not_stop_the_rest(self):
        result, lines = run_states("{", {"name": "a", "words": ["00000000"]}, "",
                                   {"name": "b", "words": [], "initial": {"gpr": {"128": "0"}}},
                                   {"name": "c", "words": ["38600001"]})
        self.assertEqual(result.returncode, 1)
        self.assertEqual([(line["name"], "error" in line) for line in lines],
                         [(None, True), ("a", True), ("b", True), ("c", False)])
        self.assertIn("standard input:4: a key of gpr must be a number from 0 to 127", result.stderr)


@unittest.skipUnless(VECTORS.exists(), "SVP64_VECTORS names no file")
class ReferenceTest(unittest.TestCase):
    def setUp(self):
        self.vectors = [json.loads(line) for line in VECTORS.read_text().splitlines()]

    def test_final_states_match(self):
        lines = [json.loads(line) for line in sim("--states", VECTORS).stdout.splitlines()]
        self.assertEqual([line["name"] for line in lines], [vector["name"] for vector in self.vectors])
        for vector, line in zip(self.vectors, lines):
            with self.subTest(vector["name"]):
                ours, theirs = line["final"], vector["final"]
                if tolerance := vector.get("tolerance"):
                    limit = tolerance["ulp"] << (29 if tolerance["format"] == "f32" else 0)
                    for number, bits in theirs["fpr"].items():
                        if abs(int(ours["fpr"].get(number, "0"), 16) - int(bits, 16)) <= limit:
                            ours["fpr"][number] = bits
                self.assertEqual(ours, theirs)

    def test_text_assembles_to_the_words(self):
        listing = sim("-", "--list", text="\n".join(line for vector in self.vectors for line in vector["asm"]))
        self.assertEqual([word for line in listing.stdout.splitlines() for word in line[11:28].split()],
                         [word for vector in self.vectors for word in vector["words"]], listing.stderr)


if __name__ == "__main__":
    unittest.main()
