import json
import math

import pytest
import torch
from reading import alerts, by_name_and_step
from torch import nn
from torch_jobs import DEVICE, Net, batch, loss_of, new_job, state_of, train

import trainrules


class Fault(nn.Module):
    def __init__(self):
        super().__init__()
        self.kind = None
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        # Neither of these reaches the output.
        masked = x.masked_fill(x < x.mean(), -math.inf).softmax(0).nan_to_num()
        x = x + torch.where(x > 0, x.detach().log(), 0) + masked.detach()
        if self.kind == "forward":
            return x / (x - x.detach())
        if self.kind == "backward":
            return x + (x - x.detach()).sqrt()
        if self.kind == "mask":
            return x.masked_fill(x == x, -math.inf).softmax(1)
        return x


class Faulty(Net):
    def __init__(self):
        super().__init__()
        self.fc2 = nn.Sequential(nn.Linear(16, 16), Fault(), nn.Linear(16, 16))


def origin_in(folder, rule="non_finite"):
    (alert,) = alerts(folder, rule)
    return alert["step"], alert["context"]["origin"]


def run_with_fault(folder, kind, called=lambda model: model, **options):
    model, optimizer = new_job(Faulty)
    with trainrules.watch(model, optimizer, folder, **options):
        train(model, optimizer, 3)
        model.fc2[1].kind = kind
        train(called(model), optimizer, 3)


@pytest.mark.parametrize(
    ("kind", "step", "op_type", "source"),
    [
        ("forward", 3, "div in Fault", "return x / (x - x.detach())"),
        ("mask", 3, "_softmax in Fault", "return x.masked_fill(x == x, -math.inf).softmax(1)"),
        ("backward", 4, "SqrtBackward0 in Fault", "return x + (x - x.detach()).sqrt()"),
    ],
)
def test_the_alert_names_the_module_operation_and_line(tmp_path, kind, step, op_type, source):
    run_with_fault(tmp_path, kind, check_gradients=True)
    fired, origin = origin_in(tmp_path)
    assert (fired, origin["op_type"], origin["op_name"]) == (step, op_type, "fc2.1")
    assert (origin["file"], origin["source_line"]) == ("test_watch_origin.py", source)


def test_unchecked_gradients_leave_the_last_spoilt_layer(tmp_path):
    run_with_fault(tmp_path, "backward", check_gradients=False)
    step, origin = origin_in(tmp_path)
    assert (step, origin["op_type"], origin["op_name"]) == (4, "the weights of Linear", "fc2.0")


def test_probes_name_the_module(tmp_path):
    run_with_fault(tmp_path, "mask", find_origin="probe")
    step, origin = origin_in(tmp_path)
    assert (step, origin["op_type"], origin["op_name"]) == (3, "Fault", "fc2.1")


def test_a_compiled_model_is_run_again_eagerly(tmp_path):
    run_with_fault(tmp_path, "mask", lambda model: torch.compile(model, backend="aot_eager"))
    assert origin_in(tmp_path)[1]["op_type"] == "_softmax in Fault"


def test_a_bad_batch_is_kept_with_the_last_steps(tmp_path):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path, interval=4, keep_batch=True) as watcher:
        losses = train(model, optimizer, 6)
        x, y = batch()
        x[2, 3] = math.nan
        watcher.set_batch((x, y))
        loss_of(model, x, y).backward()
    step, origin = origin_in(tmp_path)
    assert (step, origin["op_type"]) == (6, "the input of Net")
    kept = torch.load(tmp_path / "non_finite-step-6.pt")
    assert kept["inputs"][0]["args"][0].isnan().nonzero().tolist() == [[2, 3]]
    assert torch.equal(kept["batch"][1], y)
    report = json.loads((tmp_path / "non_finite-step-6.json").read_text())
    assert [step["values"]["loss"] for step in report["steps"]] == [*losses, "NaN"]
    assert report["steps"][4]["values"]["weights/fc1.weight"]["nan_count"] == 0
    assert report["steps"][6]["values"]["activations/fc1"]["nan_count"] == 16


def test_a_fault_after_the_model_is_put_down_to_the_loss(tmp_path):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path):
        (-model(batch()[0]).abs()).log().sum().backward()
        optimizer.step()
    _, origin = origin_in(tmp_path)
    assert origin["op_type"] == "the loss function, or its targets"
    assert origin["source_line"].endswith(".log().sum().backward()")


def train_with_scaler(model, optimizer, faults):
    scaler = torch.amp.GradScaler(DEVICE, init_scale=1024)
    for model.fc2[1].kind in faults:
        optimizer.zero_grad()
        with torch.autocast(DEVICE, torch.float16):
            scaler.scale(loss_of(model, *batch())).backward()
        scaler.step(optimizer)
        scaler.update()
    return state_of(model), model.fc2[1].calls


def test_a_job_that_survives_is_not_changed_by_the_search(tmp_path):
    faults = [None, None, "mask", None, None]
    expected = train_with_scaler(*new_job(Faulty), faults)
    model, optimizer = new_job(Faulty)
    with trainrules.watch(model, optimizer, tmp_path):
        assert train_with_scaler(model, optimizer, faults) == expected
    assert origin_in(tmp_path)[1]["op_name"] == "fc2.1"
    assert math.isfinite(by_name_and_step(tmp_path)["loss", 4]["value"])


def test_a_collapsing_loss_scale_names_the_backward_operation(tmp_path):
    model, optimizer = new_job(Faulty)
    with trainrules.watch(model, optimizer, tmp_path):
        train_with_scaler(model, optimizer, [None] * 3 + ["backward"] * 14)
    assert origin_in(tmp_path, "loss_scale_collapse")[1]["op_type"] == "SqrtBackward0 in Fault"
