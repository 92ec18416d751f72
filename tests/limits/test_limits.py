"""Tries each stated limit just past its edge, with the real program under a cap on memory and CPU.

A log with a NaN lies beside each input, and must still be judged.
"""

import gzip
import json
import os
import resource
import struct
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

RULES = os.environ.get("TRAINRULES_BIN", Path(__file__).resolve().parents[2] / "build/bin/rules")
MOST_CPU_SECONDS = 20
ROWS = b"".join(b'{"step": %d, "loss": 1.5}\n' % step for step in range(20))


def npy(shape, content=b"\0" * 64):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + content


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def bomb(start, filler):
    """Unpacks to a gibibyte."""
    return gzip.compress(start) + gzip.compress(filler * (4 << 20)) * 256


class Limits(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.most_bytes = 512 << 20
        self.write("good/metrics.csv", b"step,loss\n0,2\n1,1\n2,nan\n")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def cap(self):
        resource.setrlimit(resource.RLIMIT_DATA, (self.most_bytes, self.most_bytes))
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))

    def rules(self, *words):
        return subprocess.run(
            [RULES, *words], capture_output=True, text=True, preexec_fn=self.cap, timeout=300
        )

    def judge(self, *more):
        result = self.rules("run", self.root, "--format=json", "--jobs=2", *more)
        self.assertEqual(result.returncode, 1, result.stderr)
        report = json.loads(result.stdout)
        self.assertIn(("non_finite", "good"), [(a["rule"], a["run"]) for a in report["alerts"]])
        return report

    def refuses(self, name, content, words, *more):
        path = self.write(f"bad/{name}", content)
        problems = [p["message"] for p in self.judge(*more)["problems"] if p["path"] == str(path)]
        self.assertIn(words, " ".join(problems))

    def refuses_names(self, name, content):
        self.most_bytes = 2 << 30  # The 100,000 losses within the limit are judged.
        self.refuses(name, content, "over 100,000")

    def refuses_config(self, text, words):
        config = self.write("c.yaml", text.encode())
        result = self.rules("run", self.root, "--config", config)
        self.assertEqual(result.returncode, 2, result.stderr[:1000])
        self.assertIn("c.yaml", result.stderr)
        self.assertIn(words, result.stderr)

    def test_declared_size_of_a_record(self):
        length = struct.pack("<Q", 1 << 50)
        self.refuses(
            "events.out.tfevents.1", length + masked_crc(length) + b"x" * 99, "length is corrupt"
        )

    def test_declared_size_of_a_header(self):
        self.refuses(
            "step_1.safetensors", struct.pack("<Q", 1 << 50) + b'{"a":1}', "does not start as"
        )

    def test_declared_size_of_an_array(self):
        self.refuses("weights_step_1.npy", npy((1 << 31, 1 << 31)), "impossible shape")

    def test_declared_size_of_a_pickled_string(self):
        with zipfile.ZipFile(self.root / "a.zip", "w") as archive:
            archive.writestr("a/data.pkl", b"\x80\x04\x8d" + struct.pack("<Q", 1 << 50) + b"x.")
        self.refuses("step_1.pt", (self.root / "a.zip").read_bytes(), "pickle")

    def test_compressed_line_without_end(self):
        self.refuses("metrics.jsonl.gz", bomb(ROWS, b"7"), "16 MiB")

    def test_compressed_trace_event_without_end(self):
        start = b'{"schemaVersion": 1, "traceEvents": [{"ph": "X", "name": "'
        self.refuses("a.pt.trace.json.gz", bomb(start, b"a"), "skipped 1 event")

    def test_deep_json(self):
        line = b'{"step": 20, "a":' + b'{"a":' * 100_000 + b"1" + b"}" * 100_001 + b"\n"
        self.refuses("metrics.jsonl", ROWS + line, "64 levels")

    def test_a_new_name_at_every_step_in_json(self):
        rows = b"".join(b'{"step": %d, "loss_%d": 1}\n' % (i, i) for i in range(20, 200_000))
        self.refuses_names("metrics.jsonl", ROWS + rows)

    def test_a_new_name_at_every_step_in_a_table(self):
        rows = b"".join(b"%d,loss_%d,1\n" % (i, i) for i in range(200_000))
        self.refuses_names("metrics.csv", b"step,name,value\n" + rows)

    def test_a_new_name_at_every_step_on_the_console(self):
        rows = b"".join(b"step: %d loss: 1 loss_%d: 1\n" % (i, i) for i in range(200_000))
        self.refuses_names("train.log", rows)

    def test_runaway_pattern_for_lines(self):
        pattern = "(?:(a+)+b)?step (?<step>\\d+) loss (?<loss>\\S+)"
        lines = b"step 1 loss 1\n" + (b"a" * 200 + b" step 2 loss 1\n") * 10_000
        self.refuses("train.log", lines, "too long", "--pattern", pattern)

    def test_links_that_loop_and_pipes(self):
        (self.root / "good/up").symlink_to("..")
        (self.root / "good/self").symlink_to("self")
        os.mkfifo(self.root / "good/train.log")
        self.judge()
        watch = self.rules("watch", self.root, "--until-done", "--done-after=0.2s")
        self.assertEqual(watch.returncode, 1, watch.stderr)

    def test_yaml_aliases(self):
        levels = [f"  - &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 30)]
        self.refuses_config("description:\n  - &a0 x\n" + "\n".join(levels), "alias")

    def test_deep_yaml(self):
        self.refuses_config("description: " + "[" * 200_000, "deep")

    def test_large_yaml(self):
        self.refuses_config("#" * (1 << 20) + "\n", "1 MiB")

    def test_huge_window(self):
        self.refuses_config(self.rule("mean(value, 100001) > 1"), "100,000")

    def test_deep_expression(self):
        self.refuses_config(self.rule("(" * 65 + "finite" + ")" * 65), "64")

    def test_long_expression(self):
        self.refuses_config(self.rule("value" + " + 1" * 1000 + " > 1"), "2,000")

    def test_runaway_pattern_for_names(self):
        self.write("bad/metrics.csv", b"step,loss," + b"a" * 200 + b"\n0,1,1\n")
        config = "rules: [{name: r, select: {regex: '(a+)+b'}, when: finite}]"
        self.refuses_config(config, "too long")

    @staticmethod
    def rule(condition):
        return f"rules: [{{name: r, select: {{name: loss}}, when: '{condition}'}}]"


if __name__ == "__main__":
    unittest.main()
