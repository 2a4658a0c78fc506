"""Runs cts/run as a user would, on a fake deqp-vk."""

import os
import pty
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUN = HERE.parents[1] / "cts/run"


class RunnerTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.driver = self.write("driver.json", "{}")
        self.environment = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}",
                            "DEQP_VK": str(HERE / "fake_deqp_vk.py"), "FAKE_STARTS": str(self.folder / "starts"),
                            "XDG_CACHE_HOME": str(self.folder / "cache")}

    def write(self, name, text, encoding="utf-8"):
        (self.folder / name).write_bytes(text.encode(encoding))
        return str(self.folder / name)

    def command(self, *arguments):
        return [sys.executable, RUN, "--driver", self.driver, "-o", self.folder / "out", "-j", "1", *arguments]

    def run_cts(self, *arguments, status=0, stderr=subprocess.PIPE):
        done = subprocess.run(self.command(*arguments), env=self.environment, stdout=subprocess.PIPE, stderr=stderr,
                              text=True)
        self.assertEqual(done.returncode, status, f"{done.stdout}{done.stderr}")
        return done

    def listed(self, *arguments):
        return self.run_cts("--list", *arguments).stdout.split()

    def rows(self):
        return [line.split("\t") for line in (self.folder / "out/results.tsv").read_text().splitlines()[3:]]

    def starts(self):
        return [line for line in (self.folder / "starts").read_text().splitlines() if "caselist-file" in line]

    def test_summary_by_group(self):
        output = self.run_cts("api", "odd.unsupported", "odd.warning", "--depth", "2").stdout
        self.assertRegex(output, r"api.smoke +20 +0 +0 ")
        self.assertRegex(output, r"Total +41 +0 +1 ")
        self.assertEqual(len(self.starts()), 1)
        self.assertTrue((self.folder / "out/results.tsv").read_text().startswith("# tachylite-cts-results 1\n"))

    def test_each_fault_costs_only_its_own_case(self):
        self.run_cts("odd", "--timeout", "3", status=1)
        self.assertEqual({row[0].split(".")[-1]: row[1] for row in self.rows()}, {
            "a_pass": "Pass", "crash": "Crash", "d_pass": "Pass", "device_lost": "Fail", "e_pass": "Pass",
            "fail": "Fail", "hang": "Timeout", "i_pass": "Pass", "resource_error": "ResourceError", "s_pass": "Pass",
            "unsupported": "NotSupported", "warning": "QualityWarning"})

    def test_failures_keep_their_logs_and_messages(self):
        output = self.run_cts("odd.*_pass", "odd.crash", "odd.fail", status=1).stdout
        self.assertIn("odd.fail: Fail: tachylite: message of fail | got 1 expected <2>", output)
        self.assertIn("odd.crash: Crash: tachylite: message of crash | signal 9", output)
        logs = {log.name: log.read_text() for log in (self.folder / "out/logs").iterdir()}
        self.assertEqual(sorted(logs), ["dEQP-VK.odd.crash.log", "dEQP-VK.odd.fail.log"])
        self.assertIn("about crash", logs["dEQP-VK.odd.crash.log"])
        self.assertNotIn("pass", logs["dEQP-VK.odd.fail.log"])

    def test_parallel_batches_run_each_case_once(self):
        self.run_cts("--exclude", "odd", "-j", "3", "--batch-size", "15")
        self.assertEqual(sorted(row[0] for row in self.rows()), self.listed("api", "compute"))
        self.assertEqual(len(self.starts()), 4)

    def test_unknown_case_is_missing(self):
        self.run_cts("--cases", self.write("list", "dEQP-VK.gone\ndEQP-VK.odd.a_pass\n"), status=1)
        self.assertEqual([row[1] for row in self.rows()], ["Pass", "Missing"])

    def test_failure_to_start_stops_the_run(self):
        self.environment["FAKE_FAULT"] = "start"
        self.assertIn("VK_ERROR_INCOMPATIBLE_DRIVER", self.run_cts("api", status=2).stderr)
        self.assertEqual(self.rows(), [])

    def test_crash_at_exit_fails_the_run(self):
        self.environment["FAKE_FAULT"] = "exit"
        self.assertIn("outside any case", self.run_cts("api", status=1).stdout)

    def test_driver_tier_and_options_reach_deqp(self):
        self.run_cts("api.smoke", "--tier", "jit", "--", "--deqp-log-images=enable")
        self.assertRegex(self.starts()[0], f"^{self.driver} jit .* --deqp-log-images=enable$")

    def test_case_lists_read_the_same_in_every_form(self):
        names = ["dEQP-VK.a.x", "dEQP-VK.b.y"]
        for text, encoding in [("dEQP-VK.b.y\ndEQP-VK.a.x\ndEQP-VK.b.y", "utf-8"),
                               ("dEQP-VK.a.x\r\n\r\n# note\r\n dEQP-VK.b.y \r\n", "utf-8-sig"),
                               ("peer\tcase\nPass\tdEQP-VK.a.x\nFail\tdEQP-VK.b.y\n", "utf-8"),
                               ("\tdEQP-VK.a.x\n\tdEQP-VK.b.y\n", "utf-8"),
                               ("Detail\tCase\tPeer\n\tdEQP-VK.a.x\tPass\n\tdEQP-VK.b.y\tFail\n", "utf-8"),
                               ("case\tpeer\r\ndEQP-VK.a.x\tPass\r\ndEQP-VK.b.y\tFail\r\n", "utf-16")]:
            self.assertEqual(self.listed("--cases", self.write("list", text, encoding)), names)
        self.assertEqual(self.listed("--cases", str(self.folder / "list"), "--where", "Peer=fail,Crash"), names[1:])

    def test_bad_input_is_named(self):
        table = self.write("table", "case\tpeer\ndEQP-VK.a.x\tPass\n")
        for arguments, message in [
                (["--cases", self.write("list", "dEQP-VK.a.x\nnot a.case\n")], 'list:2: "not a.case"'),
                (["--cases", table, "--where", "other=Pass"], "it has case, peer"),
                (["--cases", "absent.txt"], "absent.txt"),
                (["api", "api.smok"], 'no case matches "api.smok"'),
                (["--shard", "0/4"], "I from 1 to N"),
                (["--fraction", "2"], "more than 1"),
                (["--deqp", "absent-program"], "absent-program is not a program"),
                (["--driver", "absent.json"], "no manifest at absent.json"),
                (["--known-failures", self.write("known", "dEQP-VK.a.x\n")], "known:1: dEQP-VK.a.x needs a reason")]:
            self.assertIn(message, self.run_cts(*arguments, status=2).stderr)

    def test_samples_follow_their_seed(self):
        sample = self.listed("--count", "18", "--seed", "5")
        self.assertEqual(len(sample), 18)
        self.assertEqual(self.listed("--fraction", "0.25", "--seed", "5"), sample)
        self.assertNotEqual(self.listed("--count", "18", "--seed", "6"), sample)
        self.assertLess(set(sample), set(self.listed("--count", "30", "--seed", "5")))
        self.assertEqual((self.folder / "starts").read_text().count("stdout-caselist"), 1)

    def test_shards_divide_the_cases(self):
        shards = [self.listed("--shard", f"{i}/3") for i in (1, 2, 3)]
        self.assertEqual([len(shard) for shard in shards], [24, 24, 24])
        self.assertEqual(sorted(sum(shards, [])), self.listed())

    def test_resume_runs_only_the_rest(self):
        self.run_cts("api.smoke")
        with (self.folder / "out/results.tsv").open("a") as table:
            table.write("dEQP-VK.api.info.pass_00\tFa")
        self.assertIn("--resume or --overwrite", self.run_cts("api", status=2).stderr)
        self.assertIn("TACHYLITE_TIER=jit", self.run_cts("api", "--resume", "--tier", "jit", status=2).stderr)
        self.assertRegex(self.run_cts("api", "--resume").stdout, r"Total +40 +0 +0 ")
        self.assertEqual(len(self.rows()), 40)
        self.run_cts("compute", "--overwrite")
        self.assertEqual(len(self.rows()), 20)

    def test_stopping_keeps_the_results_so_far(self):
        with subprocess.Popen(self.command("odd.a_pass", "odd.hang"), env=self.environment, stderr=subprocess.PIPE,
                              text=True) as process:
            while process.poll() is None and not ((self.folder / "out/results.tsv").exists() and self.rows()):
                time.sleep(0.02)
            process.send_signal(signal.SIGTERM)
            self.assertIn("--resume", process.communicate(timeout=60)[1])
        self.assertEqual([row[1] for row in self.rows()], ["Pass"])

    def test_known_failures(self):
        known = self.write("known", "dEQP-VK.odd.f*  a reason\r\ndEQP-VK.odd.a_pass\tmended since\r\n", "utf-8-sig")
        output = self.run_cts("odd.fail", "odd.a_pass", "--known-failures", known).stdout
        self.assertIn("dEQP-VK.odd.f* (1): a reason", output)
        self.assertIn("but passed:\n  dEQP-VK.odd.a_pass", output)
        self.run_cts("odd.fail", "odd.crash", "--known-failures", known, "--overwrite", status=1)

    def test_progress_is_drawn_only_on_a_terminal(self):
        self.listed()
        self.assertEqual(self.run_cts("api").stderr, "")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.run_cts("api", "--overwrite", stderr=terminal)
        self.assertIn(b"] 40/40, 0 failed", os.read(screen, 65536))


if __name__ == "__main__":
    unittest.main()
