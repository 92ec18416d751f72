"""smdebug's Hook on PyTorch, and the settings that all hooks share."""

import copy
import io
import json
import logging
import subprocess
import sys
from collections import OrderedDict

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from tensorboard.compat.proto.event_pb2 import Event
from torch import nn
from torch.utils.checkpoint import checkpoint

import trainrules
import trainrules.smdebug.pytorch as smd
from trainrules import control
from trainrules.smdebug.exceptions import TensorUnavailableForStep

EVERY_STEP = smd.SaveConfig(save_interval=1)
LOSS = "CrossEntropyLoss_output_0"


@pytest.fixture(autouse=True)
def no_warnings(caplog):
    """A hook swallows its errors, so its log is where they show."""
    yield
    assert [one.message for one in caplog.get_records("call") if one.name == "trainrules"] == []


def network():
    torch.manual_seed(0)
    return nn.Sequential(
        OrderedDict(
            fc1=nn.Linear(5, 8),
            relu=nn.ReLU(inplace=True),
            drop=nn.Dropout(0.2),
            fc2=nn.Linear(8, 3),
        )
    )


def train(hook, steps=4, model=None, rate=0.1, each_step=lambda step: None):
    """Returns the model, and what PyTorch itself had at each step."""
    model, criterion, seen = model or network(), nn.CrossEntropyLoss(), []
    weight = next(model.parameters())
    optimizer = torch.optim.SGD(model.parameters(), rate, momentum=0.9)
    if hook:
        hook.register_module(model)
        hook.register_loss(criterion)
    for step in range(steps):
        inputs = torch.randn(6, 5, dtype=weight.dtype)
        optimizer.zero_grad()
        loss = criterion(model(inputs), torch.randint(3, (6,)))
        loss.backward()
        tensors = {"inputs": inputs, "weight": weight, "gradient": weight.grad, "loss": loss}
        seen.append({name: one.detach().float().numpy().copy() for name, one in tensors.items()})
        each_step(step)
        optimizer.step()
    return model, seen


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_saved_values_are_those_of_pytorch_and_training_is_unchanged(tmp_path, dtype):
    hook = smd.Hook(tmp_path, save_all=True, save_config=smd.SaveConfig(save_interval=2))
    model, seen = train(hook, model=network().to(dtype))
    hook.close()
    plain, _ = train(None, model=network().to(dtype))
    assert all(map(torch.equal, model.parameters(), plain.parameters()))

    trial = smd.create_trial(tmp_path)
    assert (trial.steps(), trial.workers(), trial.loaded_all_steps) == ([0, 2], ["worker_0"], True)
    assert trial.tensor_names(collection="biases") == ["Sequential_fc1.bias", "Sequential_fc2.bias"]
    for step in trial.steps():
        saved = {name: trial.tensor(name).value(step) for name in trial.tensor_names()}
        assert_array_equal(saved["Sequential_fc1.weight"], seen[step]["weight"], strict=True)
        assert_array_equal(saved["gradient/Sequential_fc1.weight"], seen[step]["gradient"])
        assert_array_equal(saved[LOSS], seen[step]["loss"], strict=True)
        assert_array_equal(saved["Sequential_input_0"], seen[step]["inputs"])
        assert saved["fc1_output_0"].min() < 0
        for before, after in (("fc1", "relu"), ("relu", "drop"), ("fc2", "CrossEntropyLoss")):
            assert_array_equal(saved[f"{before}_output_0"], saved[f"{after}_input_0"])


def test_only_losses_are_saved_by_default(tmp_path):
    train(smd.Hook(tmp_path))
    trial = smd.create_trial(tmp_path)
    assert (trial.tensor_names(), trial.steps()) == ([LOSS], [0])


def test_collections_and_modes_have_their_own_schedules(tmp_path):
    by_mode = {
        smd.modes.TRAIN: smd.SaveConfigMode(save_interval=2, start_step=1, end_step=6),
        smd.modes.EVAL: smd.SaveConfigMode(save_interval=1),
    }
    hook = smd.Hook(
        tmp_path,
        save_config=by_mode,
        include_collections=["first", "relu"],
        include_regex="fc2_out",
    )
    model = network()
    hook.get_collection("first").include(r"^Seq.*fc1\.w")
    hook.get_collection("first").save_config = {smd.modes.TRAIN: smd.SaveConfigMode(save_steps=[3])}
    hook.get_collection("relu").add_module_tensors(model.relu)
    hook.set_mode(smd.modes.TRAIN)
    asked = []

    def ask(step):
        asked.append(hook.should_save_tensor_or_collection("Sequential_fc1.weight", "weights"))

    train(hook, 7, model, each_step=ask)
    hook.set_mode(smd.modes.EVAL)
    model(torch.ones(1, 5))
    trial = smd.create_trial(tmp_path)
    assert trial.tensor_names() == [LOSS, "Sequential_fc1.weight", "fc2_output_0", "relu_output_0"]
    assert trial.tensor(LOSS).steps() == [2, 4]
    assert trial.tensor("Sequential_fc1.weight").steps() == [0, 3, 7]
    assert list(np.flatnonzero(asked)) == [0, 3]
    assert trial.tensor("relu_output_0").steps(smd.modes.EVAL) == [0]
    assert trial.tensor_names(collection="weights") == ["Sequential_fc1.weight"]


def test_reductions_and_shapes(tmp_path):
    reductions = ["min", "max", "mean", "std", "variance", "sum", "prod"]
    config = smd.ReductionConfig(reductions, ["min"], ["l1", "l2"])
    hook = smd.Hook(
        tmp_path,
        reduction_config=config,
        save_config=EVERY_STEP,
        include_collections=["weights", "gradients"],
    )
    hook.get_collection("gradients").reduction_config = smd.ReductionConfig(save_shape=True)
    _, seen = train(hook)
    trial, weight = smd.create_trial(tmp_path), seen[1]["weight"].astype(float)
    expected = {(name, False): getattr(weight, name)() for name in ("min", "max", "mean", "sum")}
    expected |= {
        ("prod", False): weight.prod(),
        ("std", False): weight.std(ddof=1),
        ("variance", False): weight.var(ddof=1),
        ("l1", False): abs(weight).sum(),
        ("l2", False): np.linalg.norm(weight),
        ("min", True): abs(weight).min(),
    }
    tensor = trial.tensor("Sequential_fc1.weight")
    assert tensor.reduction_values(1) == pytest.approx(expected, rel=1e-9, abs=0)
    assert trial.tensor("gradient/Sequential_fc1.weight").shape(1) == (8, 5)
    assert trial.tensor(LOSS).value(1) == seen[1]["loss"]
    for name in ("Sequential_fc1.weight", "gradient/Sequential_fc1.weight"):
        with pytest.raises(TensorUnavailableForStep):
            trial.tensor(name).value(1)


def test_the_rules_judge_reductions_by_their_tensors(tmp_path):
    config = smd.ReductionConfig(["prod"], norms=["l2"])
    hook = smd.Hook(tmp_path, False, None, False, config, EVERY_STEP, None, ["weights"])
    model = network()
    nn.init.constant_(model.fc1.weight, 1e9)  # Its product is infinite, which is no fault.

    def spoil(step):
        if step == 2:
            model.fc2.weight.data[0, 0] = torch.nan

    train(hook, 5, model, rate=0, each_step=spoil)
    alert = next(one for one in trainrules.run(tmp_path).alerts if one.rule == "non_finite")
    assert (alert.step, alert.series[0]["name"]) == (3, "Sequential_fc2.weight")


def test_scalars_and_tensors_of_the_script(tmp_path):
    hook = smd.Hook(tmp_path, save_config=smd.SaveConfig(save_interval=2))

    def save(step):
        hook.save_scalar("lr", 0.1 * step, sm_metric=True)
        hook.save_tensor("mine", torch.full((2,), step), "extras")
        hook.record_tensor_value("nll_loss", torch.tensor(float(step)))
        if step == 1:
            hook.save_tensor("once", np.arange(3))

    train(hook, each_step=save)
    hook.close()
    trial = smd.create_trial(tmp_path)
    assert trial.tensor("scalar/lr").values() == {step: [0.1 * step] for step in range(4)}
    assert {step: one[0] for step, one in trial.tensor("mine").values().items()} == {
        0: 0,
        2: 2,
        3: 3,
    }
    assert trial.tensor("once").value(2).tolist() == [0, 1, 2]
    assert trial.tensor_names(collection="losses") == [LOSS, "nll_loss_output_0"]


def events_in(folder):
    content = next(folder.iterdir()).read_bytes()
    while content:
        length = int.from_bytes(content[:8], "little")
        yield Event.FromString(content[12 : 12 + length])
        content = content[16 + length :]


def test_tensorboard_gets_histograms_that_the_rules_do_not_read_twice(tmp_path):
    hook = smd.Hook(
        tmp_path, export_tensorboard=True, save_config=EVERY_STEP, include_collections=["weights"]
    )
    _, seen = train(hook)
    hook.close()
    values = [
        one for event in events_in(tmp_path / "tensorboard/GLOBAL") for one in event.summary.value
    ]
    assert [one.simple_value for one in values if one.tag == LOSS] == [one["loss"] for one in seen]
    histogram = [one.histo for one in values if one.tag == "weights/Sequential_fc1.weight"][2]
    assert (histogram.min, sum(histogram.bucket)) == (seen[2]["weight"].min(), 40)
    assert [one["format"] for one in trainrules.run(tmp_path).json["sources"]] == ["trainrules"]


def test_a_hook_from_json_is_shared_until_it_is_deleted(tmp_path, monkeypatch):
    path = tmp_path / "hook.json"
    monkeypatch.setenv("SMDEBUG_CONFIG_FILE_PATH", str(path))
    assert smd.get_hook(create_if_not_exists=True) is None
    weights = {"train.save_steps": "1, 2", "start_step": 9, "reductions": "abs_max,l2_norm"}
    config = {
        "LocalPath": str(tmp_path / "out"),
        "HookParameters": {"save_interval": "3", "include_regex": "relu_out,fc2_out"},
        "CollectionConfigurations": [
            {"CollectionName": "weights", "CollectionParameters": weights},
            {"CollectionName": "biases", "CollectionParameters": None},
        ],
    }
    path.write_text(json.dumps(config))
    assert smd.get_hook() is None
    hook = smd.get_hook(create_if_not_exists=True)
    assert smd.get_hook() is hook
    smd.del_hook()
    monkeypatch.setenv("USE_SMDEBUG", "0")
    assert smd.get_hook(create_if_not_exists=True) is None

    hook.set_mode(smd.modes.TRAIN)
    train(hook)
    trial = smd.create_trial(tmp_path / "out")
    assert trial.tensor("Sequential_fc1.weight").steps() == [1, 2]
    reductions = trial.tensor("Sequential_fc1.weight").reduction_values(1)
    assert reductions.keys() == {("max", True), ("l2", False)}
    assert (
        trial.tensor("Sequential_fc1.bias").steps()
        == trial.tensor("fc2_output_0").steps()
        == [0, 3]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"LocalPath": "x",}', "line 1 column"),
        ('{"HookParameters": {"save_interval": "0"}}', "HookParameters: save_interval"),
        ('{"HookParameters": {"save_all": "yes"}}', "save_all must be true or false"),
        ('{"CollectionConfigurations": [{}]}', r"CollectionConfigurations\[0\]: it has no"),
        ('{"HookParameters": {"reductions": "median"}}', "'median' is none of min"),
        ('{"HookParameters": {"include_regex": "("}}', "unterminated"),
    ],
)
def test_a_mistake_in_the_json_is_named(tmp_path, text, message):
    (tmp_path / "hook.json").write_text(text)
    with pytest.raises(ValueError, match=rf"hook\.json: .*{message}"):
        smd.Hook.create_from_json_file(tmp_path / "hook.json")


def test_a_fault_warns_once_and_training_goes_on(tmp_path, caplog):
    hook = smd.Hook(tmp_path, save_config=EVERY_STEP, include_collections=["wieghts"])
    with caplog.at_level(logging.WARNING):
        train(hook, each_step=lambda step: hook.save_scalar("many", torch.ones(3)))
        hook.close()
    assert [("'many'" in line, "'wieghts'" in line) for line in caplog.messages] == [
        (True, False),
        (False, True),
    ]
    caplog.clear()
    assert smd.create_trial(tmp_path).steps() == [0, 1, 2, 3]


def test_copies_of_the_model_save_nothing_and_a_dry_run_writes_nothing(tmp_path):
    hook = smd.Hook(tmp_path / "out", save_all=True, save_config=EVERY_STEP)
    model, _ = train(hook, 2)
    file = io.BytesIO()
    torch.save(model, file)
    for other in (
        copy.deepcopy(model),
        torch.load(io.BytesIO(file.getvalue()), weights_only=False),
    ):
        other(torch.ones(1, 5))
    assert hook.step == 1
    train(smd.Hook(tmp_path / "dry", save_all=True, dry_run=True))
    assert not (tmp_path / "dry").exists()


def test_gradients_are_saved_without_the_scalers_factor(tmp_path):
    hook, model = smd.Hook(tmp_path, include_collections=["gradients"]), network()
    scaler, optimizer = torch.amp.GradScaler("cpu"), torch.optim.SGD(model.parameters(), 0.1)
    hook.register_module(model)
    hook.register_scaler(scaler)
    scaler.scale(model(torch.ones(2, 5)).sum()).backward()
    scaler.unscale_(optimizer)
    trial = smd.create_trial(tmp_path)
    assert_array_equal(
        trial.tensor("gradient/Sequential_fc1.weight").value(0), model.fc1.weight.grad
    )
    assert trial.tensor("loss_scale").value(0) == 65536


def test_a_compiled_model(tmp_path):
    hook = smd.Hook(
        tmp_path, save_all=True, save_config=smd.SaveConfig(save_interval=2, start_step=1)
    )
    _, seen = train(hook, 5, torch.compile(network(), backend="aot_eager"))
    trial = smd.create_trial(tmp_path)
    assert trial.steps() == [2, 4]
    assert_array_equal(trial.tensor("gradient/Sequential_fc1.weight").value(4), seen[4]["gradient"])
    assert_array_equal(trial.tensor("fc1_input_0").value(4), seen[4]["inputs"])


def test_a_watcher_can_ask_for_tensors_a_profile_and_a_stop(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(control, "POLL_SECONDS", 0)
    hook, stops = smd.Hook(tmp_path), []

    def ask(step):
        stops.append(hook.should_stop)
        if wish := {0: "tensors", 2: "profile", 4: "stop"}.get(step):
            with (tmp_path / control.FILE_NAME).open("a") as file:
                print(json.dumps({"version": 1, "ask": wish, "steps": 2}), file=file)

    train(hook, 6, each_step=ask)
    hook.close()
    assert len(caplog.messages) == 3
    caplog.clear()
    assert stops == [False] * 5 + [True]
    assert smd.create_trial(tmp_path).tensor("gradient/Sequential_fc1.weight").steps() == [1, 2]
    assert list(tmp_path.rglob("*pythontimeline.json"))


def test_smdebugs_profiler_config(tmp_path, monkeypatch):
    parameters = {"PythonProfilingConfig": '{"StartStep": 1, "NumSteps": 2}'}
    (tmp_path / "profiler.json").write_text(json.dumps({"ProfilingParameters": parameters}))
    monkeypatch.setenv("SMPROFILER_CONFIG_PATH", str(tmp_path / "profiler.json"))
    hook = smd.Hook(tmp_path / "out")
    train(hook)
    hook.close()
    assert [path.parent.name[:6] for path in tmp_path.rglob("python_stats")] == ["step-1"]
    assert smd.create_trial(tmp_path / "out").tensor_names() == [LOSS]


def test_activation_checkpointing_saves_nothing_twice(tmp_path):
    class Checkpointed(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = network()

        def forward(self, inputs):
            return checkpoint(self.inner, inputs, use_reentrant=False)

    train(smd.Hook(tmp_path, include_regex="fc1_output"), 1, Checkpointed())
    assert smd.create_trial(tmp_path).tensor_names() == [LOSS, "inner.fc1_output_0"]


RANK_SCRIPT = """
import sys, torch
import trainrules.smdebug.pytorch as smd
folder, rank = sys.argv[1], int(sys.argv[2])
hooks = [smd.Hook(f"{folder}/{who}", include_collections=["gradients"], include_workers=who)
         for who in ("one", "all")]
torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1, bias=False))
for hook in hooks:
    hook.register_module(model)
model(torch.full((1, 2), rank + 1.0)).sum().backward()
assert not hooks[0].should_stop
torch.distributed.destroy_process_group()
"""


def test_two_processes(tmp_path):
    command = [sys.executable, "-c", RANK_SCRIPT, tmp_path]
    ranks = [subprocess.Popen([*command, str(rank)]) for rank in range(2)]
    assert [rank.wait(300) for rank in ranks] == [0, 0]
    assert smd.create_trial(tmp_path / "one").workers() == ["worker_0"]
    trial = smd.create_trial(tmp_path / "all")
    assert (trial.workers(), trial.loaded_all_steps) == (["worker_0", "worker_1"], True)
    gradient = trial.tensor("gradient/DistributedDataParallel_module.weight")
    assert [gradient.value(0, worker=one)[0, 0] for one in trial.workers()] == [1, 2]
