"""create_trial, Rule and trainrules.run, on files that other programs wrote and on our own."""

import collections
import gzip
import itertools
import json
import logging
import pickle
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

import trainrules
from trainrules import Rule, Writer, create_trial, invoke_rule
from trainrules.control import Control
from trainrules.judging import ConfigError
from trainrules.program import ProgramError
from trainrules.smdebug import exceptions, modes
from trainrules.smdebug.analysis.utils import no_refresh
from trainrules.smdebug.core.tensor import StepState
from trainrules.values import Bits, Saved, Statistics, statistics_of

FIXTURES = Path(__file__).parents[1] / "fixtures"


def elsewhere(function, *arguments, **settings):
    """A trial does not wait for a writer that its own thread made."""
    results = []
    thread = threading.Thread(target=lambda: results.append(function(*arguments, **settings)))
    thread.start()
    thread.join()
    return results[0]


def save_losses(folder, losses, interval=1):
    writer = Writer(folder)
    for number, loss in enumerate(losses):
        writer.write(number * interval, [Saved("loss", loss, ["losses"])])
    writer.close()


def test_a_trial_of_smdebug_has_the_values_that_its_job_had():
    trial = create_trial(FIXTURES / "smdebug/full")
    assert trial.loaded_all_steps
    assert (trial.steps(), trial.steps(modes.EVAL)) == ([0, 1, 2], [0])
    assert trial.modes() == [modes.TRAIN, modes.EVAL]
    assert (trial.mode(2), trial.mode_step(2), trial.global_step(modes.EVAL, 0)) == (
        modes.EVAL,
        0,
        2,
    )
    assert trial.tensor_names(collection="losses") == ["MSELoss_output_0"]
    assert trial.tensor_names(regex="^Seq.*1", step=1) == ["Sequential_fc1.weight"]
    assert trial.collection("gradients").include_regex == ["^gradient"]
    assert trial.tensor("MSELoss_output_0").prev_steps(1, 5) == [0, 1]
    for line in (FIXTURES / "smdebug/full.txt").read_text().splitlines():
        name, step, statistic, expected = line.split()
        if statistic in ("min", "max", "mean", "std", "l2"):
            found = trial.tensor(name).reduction_value(int(step), statistic)
            assert found == pytest.approx(float(expected), rel=1e-12)
    assert create_trial(trial.path, range_steps=(1, 2)).steps() == [1]


def test_reductions_and_strings_of_smdebug():
    whole = create_trial(FIXTURES / "smdebug/full").tensor("Sequential_fc1.weight").value(1)
    tensor = create_trial(FIXTURES / "smdebug/reduced").tensor("Sequential_fc1.weight")
    assert tensor.shape(1) == (4, 5)
    assert tensor.reduction_values(1) == pytest.approx(
        {
            ("mean", False): whole.mean(),
            ("std", False): whole.std(ddof=1),
            ("l2", False): np.linalg.norm(whole),
        },
        rel=1e-5,
    )
    with pytest.raises(exceptions.TensorUnavailableForStep, match="reduction_values"):
        tensor.value(1)
    trees = create_trial(FIXTURES / "smdebug/xgboost")
    assert trees.tensor("trees/Feature").value(0).tolist() == ["f0", "Leaf", "Leaf"]


def test_each_kind_of_absence_has_its_own_error(tmp_path):
    writer = elsewhere(Writer, tmp_path)
    for step in (0, 5, 10):
        writer.write(step, [Saved("loss", 1.0)] + [Saved("w", np.ones(2))] * (step == 0))
    trial = create_trial(tmp_path)
    assert trial.tensor_names(collection="losses") == ["loss"]
    with pytest.raises(exceptions.TensorUnavailable):
        trial.tensor("nothing")
    for step, worker, error in (
        (5, None, exceptions.TensorUnavailableForStep),
        (3, None, exceptions.StepUnavailable),
        (7, None, exceptions.StepUnavailable),
        (10, None, exceptions.StepNotYetAvailable),
        (0, "worker_9", exceptions.InvalidWorker),
    ):
        with pytest.raises(error) as raised:
            trial.tensor("w").value(step, worker=worker)
        assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    writer.close("failed")
    with pytest.raises(exceptions.NoMoreData, match="is 10"):
        trial.wait_for_steps([10, 11])
    writer.path.unlink()
    with pytest.raises(exceptions.IndexReaderException, match=writer.path.name):
        trial.tensor("w").value(0)


def test_a_path_with_nothing_to_read_or_several_runs_is_refused(tmp_path):
    with pytest.raises(exceptions.MissingCollectionFiles, match="absent"):
        create_trial(tmp_path / "absent")
    save_losses(tmp_path / "a", [1.0])
    save_losses(tmp_path / "b", [2.0])
    with pytest.raises(ProgramError, match="a, b"):
        create_trial(tmp_path)
    assert create_trial(tmp_path, run="b").tensor("loss").value(0) == 2


def test_every_type_comes_back_exactly(tmp_path):
    random = np.random.default_rng(0)
    arrays = {
        **{kind: random.normal(size=(3, 2)).astype(kind) for kind in ("f2", "f4", "f8", "i1", "?")},
        "large": random.normal(size=(300, 200)),
        "integers": np.array([2**62 + 1, -1]),
        "integer": np.array(2**62 + 1),
        "unsigned": np.array([2**64 - 1], np.uint64),
        "nan": np.array([np.nan], np.float32),
        "empty": np.zeros((0, 3), np.float32),
        "texts": np.array([["é\n", ""], ["a", "bc"]]),
        "many texts": np.array([f"text {number}" for number in range(20_000)]),
    }
    writer = Writer(tmp_path, worker="named")
    for step in range(40):  # The later ones lie far from the header that names the worker.
        writer.write(step, [Saved("large", arrays["large"] + step)])
    writer.write(40, [Saved(name, array) for name, array in arrays.items()])
    writer.write(40, [Saved("bfloat16", Bits("bfloat16", np.array([0x3FC0, 0xFF80], np.uint16)))])
    writer.write(40, [Saved("float8", Bits("float8_e4m3fn", np.array([0x3C, 0xC0], np.uint8)))])
    arrays |= {"bfloat16": np.float32([1.5, -np.inf]), "float8": np.float32([1.5, -2])}
    trial = create_trial(tmp_path)
    for name, array in arrays.items():
        np.testing.assert_array_equal(
            trial.tensor(name).value(40, worker="named"), array, strict=True
        )
    for step in (39, 0, 17):
        np.testing.assert_array_equal(trial.tensor("large").value(step), arrays["large"] + step)
    writer.close()


def test_statistics_answer_for_reductions(tmp_path):
    writer = Writer(tmp_path)
    writer.write(
        0, [Saved("w", statistics_of(np.array([3.0, -4]))), Saved("s", Statistics((2, 5)))]
    )
    writer.write(1, [Saved("w", statistics_of(np.array([3.0, np.nan])))])
    writer.close()
    trial = create_trial(tmp_path)
    assert trial.tensor("w").reduction_value(0, "l2") == pytest.approx(5)
    assert trial.tensor("w").reduction_values(0)["mean", True] == 3.5
    assert np.isnan(trial.tensor("w").reduction_value(1, "max"))
    assert trial.tensor("s").shape(0) == (2, 5)
    with pytest.raises(exceptions.TensorUnavailableForStep):
        trial.tensor("w").reduction_value(0, "prod")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_tensorboard_tensors_in_every_encoding(tmp_path, pack):
    halves = np.float16([1.5, -6e-8, 65504, 0])
    counted = list(range(-5, 50_000))
    cases = {
        "floats": (1, {"float_val": [1, 2]}, np.float32([1, 2, 2, 2])),
        "zeros": (2, {}, np.zeros(4)),
        "int8": (6, {"int_val": [-1, 2, 3, 4]}, np.int8([-1, 2, 3, 4])),
        "int64": (9, {"int64_val": [2**62 + 1]}, np.full(4, 2**62 + 1)),
        "long": (3, {"int_val": counted}, np.int32(counted)),
        "half": (19, {"half_val": halves.view("u2").tolist()}, halves),
        "half of PyTorch": (19, {"half_val": halves.astype("f4").view("i4").tolist()}, halves),
    }
    path = tmp_path / "events.out.tfevents.1"
    with path.open("wb") as file:
        RecordWriter(file).write(
            Event(wall_time=1, file_version="brain.Event:2").SerializeToString()
        )
        for tag, (dtype, elements, expected) in cases.items():
            tensor = {
                "dtype": dtype,
                "tensor_shape": {"dim": [{"size": expected.size}]},
                **elements,
            }
            event = Event(wall_time=1, step=3, summary={"value": [{"tag": tag, "tensor": tensor}]})
            RecordWriter(file).write(event.SerializeToString())
    path.write_bytes(pack(path.read_bytes()))
    trial = create_trial(tmp_path)
    for tag, (_, _, expected) in cases.items():
        np.testing.assert_array_equal(trial.tensor(tag).value(3), expected, strict=True)


def test_checkpoints_give_views_in_their_own_order():
    def values(name):
        trial = create_trial(FIXTURES / "checkpoints/values" / name)
        return {
            tensor.partition(".")[2]: trial.tensor(tensor).value(trial.steps()[0])
            for tensor in trial.tensor_names()
        }

    for name in ("zip.pt", "legacy.pt", "safe.safetensors"):
        saved = values(name)
        base = saved["base"]
        assert base.shape == (6, 8)
        np.testing.assert_array_equal(saved["transposed"], base.T)
        np.testing.assert_array_equal(saved["block"], base[1::2, 2:7])
        np.testing.assert_array_equal(saved["expanded"], np.tile(base[0, :3], (5, 1)))
        np.testing.assert_allclose(saved["bfloat16"], base[1:], rtol=2**-8)
    grid = np.random.default_rng(0).normal(size=(4, 5))
    for name in ("stored.npz", "deflated.npz"):
        np.testing.assert_array_equal(values(name)["fortran"], grid)
        np.testing.assert_array_equal(values(name)["big"], grid.astype("f4"))


def test_a_log_is_followed_and_its_modes_kept_apart(tmp_path):
    for mode, loss in (("train", 1), ("validation", 2)):
        (tmp_path / mode).mkdir()
        (tmp_path / mode / "metrics.csv").write_text(f"step,loss\n0,{loss}\n1,{loss}\n2,{loss}\n")
    trial = create_trial(tmp_path)
    loss = trial.tensor("loss")
    assert (loss.value(1), loss.value(1, modes.EVAL)) == (1, 2)
    assert trial.tensor_names(collection="losses") == ["loss"]
    with (tmp_path / "train/metrics.csv").open("a") as file:
        file.write("3,0.5\n")
    trial.refresh_data()
    assert loss.values() == {0: 1, 1: 1, 2: 1, 3: 0.5}
    with pytest.raises(exceptions.NoMoreData):
        trial.wait_for_steps([4])


@pytest.mark.parametrize(
    "path", ["torch/values", "tensorflow/v2", "wandb/run-loop.wandb", "tfdbg/full_tensor"]
)
def test_other_formats_agree_with_dump(path):
    program = trainrules.program.find_program()
    printed = subprocess.run([program, "dump", FIXTURES / path], capture_output=True, check=True)
    lines = [json.loads(line) for line in printed.stdout.splitlines()]
    trial = create_trial(FIXTURES / path, run=lines[0]["run"])
    counts = collections.defaultdict(itertools.count)
    for one in lines:
        one["step"] = next(counts[one["name"]]) if one["step"] is None else one["step"]
    expected = {
        (one["name"], one["label"], one["step"], one["mode"]): one.get("value", one.get("max"))
        for one in lines
        if one["run"] == lines[0]["run"] and one.get("finite", True)
    }
    expected = {key: value for key, value in expected.items() if isinstance(value, int | float)}
    found = {}
    for name, label, step, mode in expected:
        tensor = trial.tensor(name if trial.has_tensor(name) else f"{name}/{label}")
        found[name, label, step, mode] = tensor.reduction_value(step, "max", mode or "global")
    assert expected
    assert found == pytest.approx(expected)


def test_a_step_is_complete_when_every_worker_has_passed_it(tmp_path):
    trial = create_trial(tmp_path)
    first = elsewhere(Writer, tmp_path, rank=0, workers=2)
    for step in range(4):
        first.write(step, [Saved("w", np.full(2, step))])
    trial.refresh_data()
    assert (trial.steps(), trial.steps(show_incomplete_steps=True)) == ([], [0, 1, 2, 3])
    second = elsewhere(Writer, tmp_path, rank=1, workers=2)
    for step in range(3):
        second.write(step, [Saved("w", np.full(2, -step))])
    with no_refresh(trial):
        assert trial.steps() == []
    first.close()
    trial.refresh_data()
    assert (trial.steps(), trial.loaded_all_steps) == ([0, 1], False)
    assert trial.has_passed_step(2) is StepState.NOT_YET_AVAILABLE
    assert trial.tensor("w").value(1, worker="rank_1").tolist() == [-1, -1]
    second.close()
    trial.refresh_data()
    assert (trial.steps(), trial.loaded_all_steps) == ([0, 1, 2, 3], True)
    assert trial.tensor("w").workers(3) == ["rank_0"]


def test_a_killed_job_of_smdebug_is_given_up_after_the_timeout(tmp_path):
    folder = shutil.copytree(FIXTURES / "smdebug/full", tmp_path / "trial")
    (folder / "training_job_end.ts").unlink()
    assert not create_trial(folder).loaded_all_steps
    with pytest.raises(exceptions.NoMoreData):
        create_trial(folder, timeout=0.1).wait_for_steps([3])


def test_damage_is_reported_and_the_rest_is_read(tmp_path, caplog):
    save_losses(tmp_path, range(100))
    path = next(tmp_path.iterdir())
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    with caplog.at_level(logging.WARNING):
        assert len(create_trial(tmp_path).steps()) == 99
    assert f"{path}, at byte" in caplog.text


def test_a_trial_outlives_its_reader_and_can_be_pickled():
    with create_trial(FIXTURES / "smdebug/full") as trial:
        tensor = trial.tensor("Sequential_fc1.weight")
        expected = tensor.value(0)
    np.testing.assert_array_equal(tensor.value(0), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(tensor)).value(0), expected)


class HighLoss(Rule):
    def __init__(self, base_trial, threshold="1", action_str=""):
        super().__init__(base_trial, action_str)
        self.threshold = float(threshold)

    def set_required_tensors(self, step):
        self.req_tensors.add("^lo", [step], should_match_regex=True)

    def invoke_at_step(self, step):
        return any(one.value(step) > self.threshold for one in self.req_tensors.get())


def test_invoke_rule_judges_each_saved_step(tmp_path):
    save_losses(tmp_path, [0.5, 2, 0.5, 3], interval=10)
    rule = HighLoss(create_trial(tmp_path))
    assert invoke_rule(rule, end_step=31) == [10, 30]
    with pytest.raises(exceptions.RuleEvaluationConditionMet, match="HighLoss fired at step 30"):
        invoke_rule(rule, start_step=11, raise_eval_cond=True)
    with pytest.raises(exceptions.NoMoreData):
        invoke_rule(rule)


def test_a_rule_waits_for_a_running_job_and_asks_it_to_stop(tmp_path):
    writer, control = elsewhere(Writer, tmp_path), Control(tmp_path)
    for step in range(2):
        writer.write(step, [Saved("loss", 0.5)])

    class Prompting(HighLoss):
        def invoke_at_step(self, step):
            threading.Timer(0.1, writer.write, (step + 2, [Saved("loss", 9.0)])).start()
            return super().invoke_at_step(step)

    rule = Prompting(create_trial(tmp_path), action_str='{"name": "stoptraining"}')
    with pytest.raises(exceptions.RuleEvaluationConditionMet) as raised:
        invoke_rule(rule, raise_eval_cond=True)
    writer.close()
    assert raised.value.step == 2
    assert [request.ask for request in control.poll()] == ["stop"]


def test_run_gives_a_report_that_a_test_can_assert(tmp_path):
    save_losses(tmp_path / "bad", [1.0, 0.9, np.nan])
    report = trainrules.run(tmp_path / "bad")
    assert not report
    assert (report.alerts[0].rule, report.alerts[0].step) == ("non_finite", 2)
    with pytest.raises(AssertionError, match="critical non_finite at step 2"):
        report.raise_unless_passed()
    assert trainrules.run(tmp_path / "bad", fail_on="never")
    assert trainrules.run(tmp_path / "absent").verdict == "not_judged"


def test_run_takes_a_config_as_a_dict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_losses("job", [1.0, 0.9])
    rule = {"name": "high", "select": {"collection": "losses"}, "when": "value > 5"}
    config = {"sources": [{"path": "job"}], "packs": [], "rules": [rule]}
    assert trainrules.run(config=config).rules["high"] == "passed"
    rule["when"] = "value > 0.95"
    assert trainrules.run("job", config=config).rules["high"] == "fired"
    with pytest.raises(ConfigError, match="rulez"):
        trainrules.run("job", config={"rulez": []})


def test_reading_loads_no_framework():
    script = (
        "import sys, trainrules; trainrules.create_trial, trainrules.Rule, trainrules.run;"
        "sys.exit(bool({'torch', 'tensorflow', 'keras', 'xgboost'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
