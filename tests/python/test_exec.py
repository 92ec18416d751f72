"""`rules exec` around real PyTorch jobs, and on a terminal."""

import fcntl
import json
import os
import pty
import select
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

RULES = os.environ["TRAINRULES_BIN"]
TRAIN = Path(__file__).resolve().parents[2] / "examples/exec/train.py"

# The defaults take minutes.
HANG = "{use: hang, params: {min_seconds: 2}}"
LEAK = "{use: host_memory_leak, params: {fast_window: 5s, fast_block: 1s, notice_hours: 100}}"


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """For each fault: the exit status, the output, and the alerts that fired."""
    started = {}
    for fault in ("none", "nan", "leak", "hang"):
        folder = tmp_path_factory.mktemp(fault)
        rule = HANG if fault == "hang" else LEAK
        (folder / "c.yaml").write_text(f"rules: [{rule}]\noutputs: [file: alerts.jsonl]")
        steps = "1600" if fault == "nan" else "200"
        options = ["-c", "c.yaml", "--stop-on", "critical", "--sample-every", "200ms"]
        command = [RULES, "exec", *options, "--", sys.executable, TRAIN, fault, "--steps", steps]
        started[fault] = folder, subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE)
    results = {}
    try:
        for fault, (folder, process) in started.items():
            output = process.communicate(timeout=300)[0].decode()
            log = folder / "alerts.jsonl"
            lines = log.read_text().splitlines() if log.exists() else []
            fired = {one["rule"]: one for one in map(json.loads, lines) if one["state"] == "firing"}
            results[fault] = process.returncode, output, fired
    finally:
        for _, process in started.values():
            process.terminate()
    return results


def test_a_healthy_job_passes(jobs):
    status, output, fired = jobs["none"]
    assert (status, fired) == (0, {})
    assert output.endswith("finished\n")


@pytest.mark.parametrize(
    ("fault", "rule", "step"), [("nan", "non_finite", 40), ("hang", "hang", 39)]
)
def test_a_broken_job_is_stopped(jobs, fault, rule, step):
    status, output, fired = jobs[fault]
    assert status == 1
    assert "finished" not in output
    assert fired[rule]["step"] == step


def test_a_leak_is_reported_with_its_step(jobs):
    _, output, fired = jobs["leak"]
    assert output.endswith("finished\n")
    assert list(fired) == ["host_memory_leak"]
    assert 0 < fired["host_memory_leak"]["context"]["loss"]["step"] < 200


ON_A_TERMINAL = """
import os, signal, sys, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("terminals", [os.isatty(n) for n in range(3)], os.get_terminal_size().columns)
print("got", input("name? "))
for _ in range(2000):
    if os.get_terminal_size().columns == 91:
        break
    time.sleep(0.01)
print("resized", os.get_terminal_size().columns)
signal.sigtimedwait([signal.SIGINT], 20)
print("second interrupt", signal.sigtimedwait([signal.SIGINT], 0.5))
sys.exit(5)
"""


def test_a_terminal_stays_one_and_ctrl_c_arrives_once():
    ours, theirs = pty.openpty()

    def resize(columns):
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    def expect(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 1)

    resize(77)
    # A shell that runs the tests in the background makes them ignore SIGINT.
    command = ["env", "--default-signal", "setsid", "--ctty", RULES, "exec", "--"]
    command += [sys.executable, "-c", ON_A_TERMINAL]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            expect(b"terminals [True, True, True] 77\r\nname? ")
            os.write(ours, b"me\n")
            expect(b"got me\r\n")
            resize(91)
            expect(b"resized 91")
            os.write(ours, b"\x03")
            expect(b"second interrupt None")
            expect(b"NOT JUDGED")
            assert process.wait(60) == 5
        finally:
            process.terminate()
    os.close(ours)
    os.close(theirs)
