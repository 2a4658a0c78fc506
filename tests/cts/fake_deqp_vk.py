#!/usr/bin/env python3
"""Stands in for deqp-vk. The last part of a case's name says how it ends."""

import os
import signal
import sys
import time

CASES = [f"dEQP-VK.{group}.pass_{i:02}" for group in ("api.smoke", "api.info", "compute.basic") for i in range(20)]
CASES += [f"dEQP-VK.odd.{name}" for name in (
    "a_pass", "crash", "d_pass", "device_lost", "e_pass", "fail", "hang", "i_pass", "resource_error", "s_pass",
    "unsupported", "warning")]
VERDICTS = {
    "fail": ("Fail", "got 1\n\texpected &lt;2&gt;"),
    "unsupported": ("NotSupported", "needs more"),
    "warning": ("QualityWarning", "slow"),
    "resource_error": ("ResourceError", "out of memory"),
    "device_lost": ("Fail", "vkQueueSubmit: VK_ERROR_DEVICE_LOST"),
}


def run_cases(wanted, log):
    device_lost = False
    for case in filter(wanted.__contains__, CASES):
        name = case.split(".")[-1]
        log.write(f"\n#beginTestCaseResult {case}\n<TestCaseResult>\n<Text>about {name}</Text>\n")
        if name in ("crash", "fail"):
            print(f"tachylite: message of {name}", file=sys.stderr)
        if name == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if name == "hang":
            time.sleep(600)
        device_lost |= name == "device_lost"
        status, detail = VERDICTS.get("device_lost" if device_lost else name, ("Pass", "Passed"))
        log.write(f'<Result StatusCode="{status}">{detail}</Result>\n</TestCaseResult>\n\n#endTestCaseResult\n')
        if status == "ResourceError":
            return


def main():
    options = dict(argument.split("=", 1) for argument in sys.argv[1:])
    if len(options) != len(sys.argv) - 1:
        sys.exit("an option was given twice")
    with open(os.environ["FAKE_STARTS"], "a") as starts:
        print(os.environ["VK_DRIVER_FILES"], os.environ.get("TACHYLITE_TIER"), *sys.argv[1:], file=starts)
    if options.get("--deqp-runmode") == "stdout-caselist":
        print("GROUP: dEQP-VK.api", *(f"TEST: {case}" for case in CASES), sep="\n")
        return
    if os.environ.get("FAKE_FAULT") == "start":
        sys.exit("FATAL ERROR: VK_ERROR_INCOMPATIBLE_DRIVER")
    with open(options["--deqp-caselist-file"]) as file, open(options["--deqp-log-filename"], "w", buffering=1) as log:
        log.write("#beginSession\n")
        run_cases(set(file.read().split()), log)
        log.write("\n#endSession\n")
    if os.environ.get("FAKE_FAULT") == "exit":
        os.kill(os.getpid(), signal.SIGKILL)


main()
