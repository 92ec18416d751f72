"""`python -m trainrules`. Each script tries several things, since a framework is slow to load."""

import json
import subprocess
import sys

import pytest
from reading import alerts, by_name_and_step, rules_json, samples

PYTORCH = """
import json, os, sys
assert "torch" not in sys.modules and __name__ == "__main__"
import neighbour
import torch
from torch import nn

class Encoder(nn.Linear): pass
class Decoder(nn.Linear): pass

os.chdir("/")
assert os.path.exists(__file__)
losses = []
encoder, decoder = Encoder(4, 4), Decoder(4, 1)
optimizer = torch.optim.SGD([*encoder.parameters(), *decoder.parameters()], 0.01)
for step in range(3):
    if step == 2:
        optimizer = torch.optim.SGD([*encoder.parameters(), *decoder.parameters()], 0.001)
    loss = decoder(encoder(nn.Tanh()(torch.randn(5, 4)))).square().mean()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())

model = nn.Sequential(nn.Linear(4, 1))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
loss_of = torch.compile(lambda x: model(x).square().mean(), backend="eager", fullgraph=True)
for _ in range(2):
    loss = loss_of(torch.randn(5, 4))
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
print(json.dumps([sys.argv[1:], losses]))
sys.exit(7)
"""

SCALED = """
import sys, time, torch
model = torch.nn.Sequential(torch.nn.Linear(4, 1))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
scaler = torch.amp.GradScaler("cpu", init_scale=8)
for step in range(20):
    if step == 2:
        with open(sys.argv[1] + "/trainrules.control", "w") as file:
            file.write('{"version": 1, "ask": "stop"}')
        time.sleep(0.6)
    optimizer.zero_grad()
    loss = model(torch.randn(5, 4)).square().mean()
    print(loss.item())
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
"""

KERAS = """
import keras, numpy as np
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1, name="out")])
model.compile("sgd", "mse", jit_compile=False)
x = np.ones((8, 4), "float32")
show = lambda _, logs: print(float(logs["loss"]))
report = keras.callbacks.LambdaCallback(on_train_batch_end=show)
model.fit(x, x[:, :1], 2, 1, 0, [report], validation_data=(x[:2], x[:2, :1]))

dead = keras.initializers.Constant([-100.0] * 19 + [5.0])
layers = [keras.layers.Dense(20, "relu", bias_initializer=dead, name="dim"), keras.layers.Dense(1)]
model = keras.Sequential([keras.Input((4,)), *layers])
model.compile("adam", "mse", jit_compile=False)
model.fit(x, x[:, :1], 2, 2, 0)
"""


def run(folder, *arguments, script=None):
    if script:
        (folder / "job").mkdir()
        (folder / "job/train.py").write_text(script)
        (folder / "job/neighbour.py").touch()
    command = [sys.executable, "-m", "trainrules", *map(str, arguments)]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert "training goes on" not in result.stderr
    return result


def test_a_pytorch_script_is_watched_through_two_trainings(tmp_path):
    flags = ["--out", "run", "--interval", "2", "--profile", "1:2"]
    result = run(tmp_path, *flags, "job/train.py", "--out", "its own", script=PYTORCH)
    assert result.returncode == 7, result.stderr
    arguments, losses = json.loads(result.stdout)
    assert arguments == ["--out", "its own"]
    first = by_name_and_step(next((tmp_path / "run").glob("events*")))
    second = by_name_and_step(tmp_path / "run/model_2")
    assert [one["value"] for (name, _), one in first.items() if name == "loss"] == losses[:3]
    assert [second["loss", step]["value"] for step in range(2)] == losses[3:]
    assert {("activations/Encoder", 0), ("gradients/Decoder.weight", 2)} <= first.keys()
    assert ("gradients/0.weight", 0) in second
    assert [step["step"] for step in rules_json("profile", tmp_path / "run/profiler")["steps"]] == [
        1,
        2,
    ]


def test_the_json_config_chooses_what_is_saved_and_a_stop_is_obeyed(tmp_path):
    config = {
        "LocalPath": str(tmp_path / "unused"),
        "HookParameters": {"save_interval": "1"},
        "CollectionConfigurations": [{"CollectionName": "gradients"}],
    }
    (tmp_path / "hook.json").write_text(json.dumps(config))
    flags = ["--config", "hook.json", "--out", "run"]
    result = run(tmp_path, *flags, "-m", "job.train", "run", script=SCALED)
    assert result.returncode == 0, result.stderr
    (tmp_path / "run/checkpoint-3.pt").unlink()
    saved = by_name_and_step(tmp_path / "run")
    losses = [one["value"] for (name, _), one in saved.items() if name == "loss_output_0"]
    assert losses == list(map(float, result.stdout.split()))
    assert saved["gradient/Sequential_0.weight", 2]["mode"] == "train"
    assert ("Sequential_0.weight", 0) not in saved


def test_a_keras_script_gets_the_hook_beside_its_own_callbacks(tmp_path):
    result = run(tmp_path, "--out", "run", "--interval", "2", "job/train.py", script=KERAS)
    assert result.returncode == 0, result.stderr
    (alert,) = alerts(tmp_path / "run/model_2", "dead_relu")
    assert alert["message"] == "95% of the units of dim/outputs are dead"
    first = next((tmp_path / "run").glob("events*"))
    trained = [one for one in samples(first) if one["mode"] == "train"]
    losses = [one["value"] for one in trained if one["name"] == "loss"]
    assert losses == pytest.approx(list(map(float, result.stdout.split())))
    assert len(losses) == 4
    for collection in ("weights", "gradients", "layers"):
        assert {one["step"] for one in trained if collection in one["collections"]} == {0, 2}


def test_a_script_that_trains_nothing_is_told_so(tmp_path):
    result = run(tmp_path, "--out", "run", "job/train.py", script="print('hello')")
    assert (result.returncode, result.stdout) == (0, "hello\n")
    assert "nothing was saved" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("job/train.py", "give --out DIR"),
        ("--out run missing.py", "there is no script missing.py"),
        ("--out run --interval 0 job/train.py", "interval must be a whole number from 1"),
        ("--out run --profile 5 job/train.py", "is not FIRST:COUNT"),
        ("--config job/train.py job/train.py", "job/train.py: Expecting value: line 1 column 1"),
    ],
)
def test_a_mistake_is_refused_before_the_script_runs(tmp_path, arguments, message):
    result = run(tmp_path, *arguments.split(), script="print('hello')")
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
