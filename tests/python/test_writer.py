import errno
import io
import math
import subprocess
import sys
import threading

import numpy as np
import pytest
from reading import by_name_and_step, rules_json, samples

from trainrules import Writer, encoding
from trainrules.values import Bits, Saved, Statistics, statistics_of


def notes_of(folder):
    return str(rules_json("inspect", folder))


def test_each_kind_of_value_is_read_back(tmp_path):
    array = np.array([[1, -3, 0], [math.nan, math.inf, 2]], np.float32)
    writer = Writer(tmp_path, worker="chief", rank=1, workers=2)
    values = [
        Saved("loss", 0.1, ["losses"]),
        Saved("whole", array, ["weights"]),
        Saved("reduced", statistics_of(array), ["gradients"]),
        Saved("outline", Statistics((32, 10))),
        Saved("swapped", np.array([1, 2], ">i4")),
        Saved("bfloat", Bits("bfloat16", np.array([0x3F80, 0x4040], np.uint16))),
        Saved("large", np.arange(1_000_000, dtype=np.float64)),
    ]
    writer.write(7, values, mode="eval", mode_step=2)
    array[:] = 9
    writer.close()

    saved = {name: sample for (name, _), sample in by_name_and_step(tmp_path).items()}
    assert writer.path.parent.name == "rank_1"
    place = {"step": 7, "mode": "eval", "mode_step": 2, "worker": "chief"}
    assert saved["loss"].items() >= (place | {"value": 0.1}).items()
    figures = {"nan_count": 1, "inf_count": 1, "zero_count": 1, "min": -3, "max": 2}
    for name in ("whole", "reduced"):
        assert saved[name].items() >= (figures | {"shape": [2, 3], "dtype": "float32"}).items()
        assert [saved[name]["mean"], saved[name]["l2"]] == pytest.approx([0, math.sqrt(14)])
    assert saved["reduced"]["collections"] == ["gradients"]
    assert (saved["outline"]["shape"], saved["outline"].get("mean")) == ([32, 10], None)
    assert [saved[name]["mean"] for name in ("swapped", "bfloat", "large")] == [1.5, 2, 499_999.5]


def test_tensorboard_shows_scalars_and_the_size_of_tensors(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    writer = Writer(tmp_path)
    writer.write(1, [Saved("loss", 0.5), Saved("w", statistics_of(np.array([2.0, -2.0])))])
    writer.write(1, [Saved("loss", 0.75)], mode="eval")
    writer.close()
    board = EventAccumulator(str(tmp_path)).Reload()
    shown = {tag: board.Scalars(tag)[0].value for tag in board.Tags()["scalars"]}
    assert shown == {"loss": 0.5, "w/rms": 2, "eval/loss": 0.75}


def test_a_bad_value_costs_only_itself(tmp_path, caplog):
    writer = Writer(tmp_path)
    writer.write(0, [Saved("", 1.0), Saved("text", "x"), Saved("loss", 2.0)])
    writer.close()
    assert [sample["name"] for sample in samples(tmp_path)] == ["loss"]
    assert caplog.text.count("a value was not saved") == 1
    assert "could not write 2 saves" in notes_of(tmp_path)


def test_a_full_disk_warns_once_and_leaves_a_sound_file(tmp_path, caplog, monkeypatch):
    class SmallFile(io.FileIO):
        room = 150

        def write(self, content):
            if self.tell() >= SmallFile.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(content[: SmallFile.room - self.tell()])

    monkeypatch.setattr("trainrules.writer.FileIO", SmallFile)
    writer = Writer(tmp_path)
    for step in range(10):
        writer.write(step, [Saved("loss", 1.0)])
        writer.flush()
    SmallFile.room = 10_000
    writer.write(10, [Saved("loss", 1.0)])
    writer.close()

    steps = [sample["step"] for sample in samples(tmp_path)]
    assert steps == [0, 1, 10]
    assert caplog.text.count("No space left") == 1
    assert "could not write 8 saves" in notes_of(tmp_path)
    assert "damaged_input" not in [one["rule"] for one in rules_json("run", tmp_path)["alerts"]]


def test_a_slow_disk_drops_tensors_and_keeps_the_loss(tmp_path, caplog):
    may_go_on = threading.Event()
    writer = Writer(tmp_path, queue_bytes=3 << 20)
    writer.write(0, lambda: [] if may_go_on.wait(30) else None)
    for step in range(5):
        writer.write(step, [Saved("weights", np.ones(1 << 18))])
        writer.write(step, [Saved("loss", 1.0)])
    may_go_on.set()
    writer.close()
    names = [sample["name"] for sample in samples(tmp_path)]
    assert (names.count("weights"), names.count("loss")) == (2, 5)
    assert caplog.text.count("the disk is slower") == 1


@pytest.mark.parametrize(("ending", "outcome"), [("", "finished"), ("1 / 0", "failed")])
def test_the_end_of_the_program_writes_the_marker(tmp_path, ending, outcome):
    code = (
        "import sys; from trainrules import Writer; from trainrules.values import Saved\n"
        f"Writer(sys.argv[1]).write(3, [Saved('loss', 1.0)])\n{ending}"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, check=False)
    assert [sample["step"] for sample in samples(tmp_path)] == [3]
    marker = encoding.end_record(0, 3, outcome)[-11:-4]
    assert next(tmp_path.iterdir()).read_bytes()[-11:-4] == marker
    assert ("ended with an exception" in notes_of(tmp_path)) == (outcome == "failed")


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "FORMAT_VERSION", 2)
    Writer(tmp_path).close()
    assert "has format 2" in rules_json("run", tmp_path)["problems"][0]["message"]
