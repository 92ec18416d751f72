"""Loops that are more than one model, one backward pass and one optimizer."""

import math

import pytest
import torch
from reading import alerts, by_name_and_step
from torch import nn
from torch_jobs import DEVICE, batch, loss_of, new_job, state_of, train

import trainrules


@pytest.fixture(autouse=True)
def no_unexpected_warning(caplog):
    yield
    assert [one.message for one in caplog.get_records("call") if "goes on" in one.message] == []


def series(folder, name):
    return [one["value"] for (own, _), one in by_name_and_step(folder).items() if own == name]


class FrozenEncoder(nn.Module):
    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2).requires_grad_(False)
        self.attention = nn.MultiheadAttention(4, 2, batch_first=True).requires_grad_(False)
        self.head = nn.Linear(4, 1)

    def forward(self, x):
        padding = torch.arange(2, device=x.device) > (x[:, :1] > 0)
        hidden = self.encoder.eval()(x.view(-1, 2, 4), src_key_padding_mask=padding)
        return self.head(self.attention.eval()(hidden, hidden, hidden)[0].mean(1))


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@pytest.mark.parametrize("method", ["replay", "probe"])
def test_a_frozen_encoder_stays_on_its_fused_path(tmp_path, method):
    model, optimizer = new_job(FrozenEncoder)
    expected = train(model, optimizer, 3), state_of(model)
    model, optimizer = new_job(FrozenEncoder)
    with trainrules.watch(model, optimizer, tmp_path, interval=2, find_origin=method):
        assert (train(model, optimizer, 3), state_of(model)) == expected
    saved = by_name_and_step(tmp_path)
    assert {(f"activations/{name}", 2) for name in ("encoder", "attention", "head")} <= saved.keys()
    assert not any("forward" in vars(module) for module in model.modules())


def test_a_new_optimizer_takes_over(tmp_path):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path):
        losses = train(model, optimizer, 2)
        losses += train(model, torch.optim.SGD(model.parameters(), 0.125), 2)
    assert series(tmp_path, "loss") == losses
    assert series(tmp_path, "learning_rate") == [0.01, 0.01, 0.125, 0.125]


def test_a_nan_that_the_job_skips_is_in_the_file_before_any_step(tmp_path):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path) as watcher:
        train(model, optimizer, 2)
        for _ in range(3):
            optimizer.zero_grad()
            (loss_of(model, *batch()) * math.nan).backward()
        watcher.flush()
        assert [alert["step"] for alert in alerts(tmp_path, "non_finite")] == [2]


@pytest.mark.parametrize("set_to_none", [True, False])
@pytest.mark.parametrize("critic_steps", [1, 3])
def test_each_side_of_a_gan_has_its_own_loss(tmp_path, critic_steps, set_to_none):
    (maker, maker_optimizer), (critic, critic_optimizer) = new_job(), new_job()
    both = nn.ModuleDict({"maker": maker, "critic": critic})
    losses = {maker_optimizer: [], critic_optimizer: []}
    with trainrules.watch(both, list(losses), tmp_path):
        for optimizer in [*[critic_optimizer] * critic_steps, maker_optimizer] * 3:
            made = maker(batch()[0]).expand(-1, 8)
            loss = critic(made if optimizer is maker_optimizer else made.detach()).square().mean()
            optimizer.zero_grad(set_to_none)
            loss.backward()
            optimizer.step()
            losses[optimizer].append(loss.item())
    assert [series(tmp_path, "loss"), series(tmp_path, "loss/optimizer_1")] == [*losses.values()]


@pytest.mark.parametrize("set_to_none", [True, False])
def test_a_backward_pass_whose_gradients_are_cleared_is_no_loss(tmp_path, set_to_none):
    model, optimizer = new_job()
    losses = []
    with trainrules.watch(model, optimizer, tmp_path):
        for _ in range(3):
            loss_of(model.eval(), *batch()).backward()
            optimizer.zero_grad(set_to_none)
            losses += train(model.train(), optimizer, 1)
    assert series(tmp_path, "loss") == losses


def test_two_watchers_keep_their_losses_apart_through_clipping(tmp_path):
    jobs = new_job(), new_job()
    with trainrules.watch(*jobs[0], tmp_path / "0"), trainrules.watch(*jobs[1], tmp_path / "1"):
        losses = [loss_of(model, *batch()) for model, _ in jobs]
        for loss, (model, _) in zip(losses, jobs, strict=True):
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1e-3)
        for _, optimizer in jobs:
            optimizer.step()
    assert [series(tmp_path / name, "loss") for name in "01"] == [[one.item()] for one in losses]


@pytest.mark.parametrize("other", ["outside", "unwatched", "watched"])
def test_a_loss_that_optimizers_share_is_saved_once(tmp_path, other):
    model, _ = new_job()
    factor = nn.Parameter(torch.ones(1, device=DEVICE))
    optimizer = torch.optim.SGD(model.fc1.parameters(), 0.01)
    first = torch.optim.SGD([factor] if other == "outside" else model.head.parameters(), 0.01)
    losses = []
    with trainrules.watch(model, [optimizer, first][: 1 + (other == "watched")], tmp_path):
        for _ in range(4):
            model.zero_grad()
            loss = loss_of(model, *batch()) * factor
            loss.backward()
            first.step()
            optimizer.step()
            losses.append(loss.item())
    assert (series(tmp_path, "loss"), series(tmp_path, "loss/optimizer_1")) == (losses, [])


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.head, self.rare, self.retired = (nn.Linear(8, 8) for _ in range(4))
        self.step, self.is_cut = 0, False

    def forward(self, x):
        hidden = self.body(x)
        output = self.head(hidden.detach() if self.is_cut else hidden)
        rare = self.rare(x)
        if self.step % 7 == 0:
            output = output + rare
        return (output + self.retired(x) if self.step < 30 else output)[:, :1]


@pytest.mark.parametrize(("change", "named"), [("cut", ["gradients/body.weight"]), ("freeze", [])])
def test_a_layer_that_is_cut_off_alerts_and_one_at_rest_does_not(tmp_path, change, named):
    model, optimizer = new_job(Branches)
    with trainrules.watch(model, optimizer, tmp_path, interval=20):
        for model.step in range(161):
            if model.step == 30:
                model.is_cut = change == "cut"
                model.body.requires_grad_(change != "freeze")
            model.zero_grad()
            if model.step and change == "freeze":
                model.body.weight.grad = torch.zeros_like(model.body.weight)
            loss_of(model, *batch()).backward()
            optimizer.step()
    saved = by_name_and_step(tmp_path)
    zeros = {name for (name, _), one in saved.items() if one.get("zero_count") == 64}
    assert sorted(zeros) == named
    assert [one["message"].split()[0] for one in alerts(tmp_path, "all_zero")] == named


def test_spoilt_running_statistics_alert(tmp_path):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path, interval=2):
        train(model, optimizer, 1)
        with torch.no_grad():
            model(batch()[0] * math.nan)
        assert all(map(math.isfinite, train(model, optimizer, 2)))
    (alert,) = alerts(tmp_path)
    assert alert["message"] == "buffers/norm.running_mean holds NaN"


def test_a_forgotten_step_is_named(tmp_path, caplog):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path):
        for _ in range(3):
            loss_of(model, *batch()).backward()
    assert "after 3 backward passes. Is optimizer.step() missing?" in caplog.text
