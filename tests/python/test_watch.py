import copy
import math
import pickle
import subprocess
import sys

import pytest
import torch
from reading import alerts, ask, by_name_and_step, rules_json, samples
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch_jobs import DEVICE, Net, assert_describes, batch, loss_of, new_job, state_of, train

import trainrules
from trainrules.watching.reduction import Reducer


@pytest.fixture(autouse=True)
def no_unexpected_warning(caplog):
    yield
    assert [one.message for one in caplog.get_records("call") if "goes on" in one.message] == []


def steps_of(saved, name):
    return [step for one, step in saved if one == name]


def test_importing_the_package_loads_no_framework():
    code = "import sys, trainrules; trainrules.watch_trees, trainrules.Profile; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "trainrules.trees" in loaded
    assert not {"torch", "jax", "tensorflow", "keras"} & set(loaded)


def test_saved_values_are_the_frameworks_own(tmp_path):
    model, optimizer = new_job()
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)
    tensors, scalars = {}, {}

    def keep(name, tensor):
        tensors[name, step] = tensor.detach().clone()

    model.norm.register_forward_hook(lambda *call: keep("activations/norm", call[2]))
    model.act.register_forward_hook(lambda *call: keep("activations/act.relu", call[2]))
    model.head.register_forward_hook(lambda *call: keep("activations/fc2.tanh", call[1][0]))
    with trainrules.watch(model, optimizer, tmp_path, interval=2):
        for step in range(5):
            optimizer.zero_grad()
            loss = loss_of(model, *batch())
            loss.backward()
            for name, parameter in model.named_parameters():
                keep(f"weights/{name}", parameter)
                keep(f"gradients/{name}", parameter.grad)
            scalars["grad_norm", step] = nn.utils.clip_grad_norm_(model.parameters(), 1e9).item()
            optimizer.step()
            schedule.step()
            before = tensors["weights/fc2.weight", step]
            ratio = (model.fc2.weight - before).abs().mean() / before.abs().mean()
            scalars["update_ratio/fc2.weight", step] = ratio.item()
            scalars["loss", step] = loss.item()

    saved = by_name_and_step(tmp_path)
    for step in range(5):
        assert saved["loss", step]["value"] == scalars["loss", step]
        assert saved["learning_rate", step]["value"] == 0.01 / 2**step
    for name in ("grad_norm", "update_ratio/fc2.weight"):
        assert steps_of(saved, name) == [0, 2, 4]
        assert saved[name, 2]["value"] == pytest.approx(scalars[name, 2], rel=1e-5)
    for (name, step), tensor in tensors.items():
        assert ((name, step) in saved) == (step % 2 == 0)
        if step % 2 == 0:
            assert_describes(saved[name, step], tensor)
    assert [name for name, step in saved if step == 0 and name.startswith("activations/")] == [
        f"activations/{layer}" for layer in ("fc1", "norm", "act.relu", "fc2", "fc2.tanh", "head")
    ]
    assert saved["weights/fc1.bias", 0]["collections"] == ["biases"]
    assert "total_loss" in saved["loss", 0]["collections"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("way", ["stacked", "fused", "whole"])
def test_statistics_hold_for_any_size_range_and_type(tmp_path, monkeypatch, way):
    monkeypatch.setattr(Reducer, "fused_device_types", {DEVICE} if way == "fused" else set())
    if way == "fused" and DEVICE == "cpu":
        monkeypatch.setattr("trainrules.watching.fused._PROGRAMS", 2)
        monkeypatch.setattr("trainrules.watching.fused._BLOCK", 1 << 14)
        monkeypatch.setattr("trainrules.watching.fused._TENSORS_IN_A_TABLE", 4)
    torch.manual_seed(0)
    mixed = torch.tensor([1, math.nan, math.inf, -math.inf, 0, -3, 0])
    tensors = {
        "large": torch.randn(1 << 24 | 5 if DEVICE == "cuda" else 300_001) + 3,
        "tiny": torch.randn(50) * 1e-30,
        "huge": torch.randn(50) * 1e37,
        "offset": torch.randn(50) + 100,
        "zeros": torch.zeros(50),
        "mixed": mixed,
        "clean": torch.randn(7),
        "mixed_half": mixed.half(),
        "half": (torch.randn(3, 5) * 1e4).half(),
        "bfloat": torch.randn(3, 5).bfloat16(),
        "double": torch.randn(5).double() * 1e100,
        "transposed": torch.randn(4, 6).T,
    }
    model = nn.ParameterDict({f"{name}_": one.to(DEVICE) for name, one in tensors.items()})
    optimizer = torch.optim.SGD(model.parameters(), lr=0)
    with trainrules.watch(model, optimizer, tmp_path, tensors="." if way == "whole" else ()):
        optimizer.step()
    assert bool(Reducer.fused_device_types) == (way == "fused")  # It has not fallen back.
    saved = by_name_and_step(tmp_path)
    for name, tensor in tensors.items():
        assert_describes(saved[f"weights/{name}_", 0], tensor)
        assert saved[f"weights/{name}_", 0]["dtype"] == str(tensor.dtype).removeprefix("torch.")


def test_dead_and_saturated_units_are_counted_along_the_channels(tmp_path):
    def layers():
        return nn.Sequential(nn.Conv1d(1, 4, 1), nn.ReLU(), nn.Linear(8, 10), nn.Sigmoid())

    model, optimizer = new_job(layers)
    with torch.no_grad():
        model[0].bias.copy_(torch.tensor([-50, -50, -50, 1]))
        model[2].bias[:3] = 50
    with trainrules.watch(model, optimizer, tmp_path):
        model(batch()[0][:, None]).sum().backward()
        optimizer.step()
    saved = by_name_and_step(tmp_path)
    assert saved["dead_units/1.relu", 0]["value"] == 0.75
    assert saved["saturated_units/3.sigmoid", 0]["value"] == 0.3


def train_scaled(model, optimizer, steps, *, unscales=False):
    """Two micro-batches a step, in float16. Returns each step's loss, scale and gradient."""
    scaler = torch.amp.GradScaler(DEVICE, init_scale=2.0**19)
    seen = []
    for _ in range(steps):
        optimizer.zero_grad()
        total = 0
        for _ in range(2):
            with torch.autocast(DEVICE, torch.float16):
                loss = loss_of(model, *batch()) / 2
            scaler.scale(loss).backward()
            total += loss.item()
        seen.append((total, scaler.get_scale(), model.head.weight.grad / scaler.get_scale()))
        if unscales:
            scaler.unscale_(optimizer)
        scaler.step(optimizer)
        scaler.update()
    return seen


@pytest.mark.parametrize(("fused", "unscales"), [(False, False), (True, False), (True, True)])
def test_gradients_are_unscaled_and_skipped_steps_count(tmp_path, fused, unscales):
    model, optimizer = new_job(fused=fused)
    train_scaled(model, optimizer, 8, unscales=unscales)
    expected_state = state_of(model)

    model, optimizer = new_job(fused=fused)
    with trainrules.watch(model, optimizer, tmp_path, interval=1):
        seen = train_scaled(model, optimizer, 8, unscales=unscales)
    assert state_of(model) == expected_state
    assert seen[0][1] > seen[-2][1] == seen[-1][1]
    saved = by_name_and_step(tmp_path)
    for step, (loss, scale, _) in enumerate(seen):
        assert (saved["loss", step]["value"], saved["loss_scale", step]["value"]) == (loss, scale)
    assert saved["grad_norm", 0]["value"] in ("NaN", "Infinity")
    assert_describes(saved["gradients/head.weight", 7], seen[7][2])
    assert saved["activations/fc1", 7]["dtype"] == "float16"
    assert alerts(tmp_path, "non_finite") == []
    assert list(tmp_path.glob("non_finite*")) == []


class Checkpointed(Net):
    reentrant = False

    def forward(self, x):
        return checkpoint(super().forward, x.requires_grad_(), use_reentrant=self.reentrant)


class Reentrant(Checkpointed):
    reentrant = True


@pytest.mark.parametrize("kind", [Net, Checkpointed, Reentrant])
@pytest.mark.parametrize("method", ["replay", "probe"])
def test_training_is_bit_identical(tmp_path, kind, method):
    model, optimizer = new_job(kind)
    expected = train(model, optimizer, 6), state_of(model)
    model, optimizer = new_job(kind)
    with trainrules.watch(model, optimizer, tmp_path, interval=2, tensors=".", find_origin=method):
        assert (train(model, optimizer, 6), state_of(model)) == expected
    saved = by_name_and_step(tmp_path)
    assert [saved["loss", step]["value"] for step in range(6)] == expected[0]
    assert steps_of(saved, "activations/fc2.tanh") == [0, 2, 4]


@pytest.mark.parametrize("how", ["before", "after", "in place", "part", "function", "inside"])
def test_compiled_models_keep_their_graphs_and_give_activations(tmp_path, how):
    def run(folder):
        torch._dynamo.reset()
        graphs = []

        def backend(graph, inputs):
            graphs.append([node.target for node in graph.graph.nodes if node.op.startswith("call")])
            return torch._dynamo.lookup_backend("inductor" if DEVICE == "cuda" else "aot_eager")(
                graph, inputs
            )

        settings = {"backend": backend, "fullgraph": True}
        model, optimizer = new_job()
        called = torch.compile(model, **settings) if how in ("before", "after") else model
        if how == "in place":
            model.compile(**settings)
        elif how == "part":
            model.fc2 = torch.compile(model.fc2, **settings)
        elif how == "function":
            called = torch.compile(lambda x: model(x), **settings)
        elif how == "inside":
            model.forward = torch.compile(model.forward, **settings)
        watched = called if how == "before" else model
        watcher = folder and trainrules.watch(watched, optimizer, folder, interval=2)
        losses = train(called, optimizer, 7)
        if watcher:
            watcher.close()
        return graphs, losses, state_of(model)

    (graph,), *expected = run(None)
    graphs, *result = run(tmp_path)
    assert result == expected
    # Compiled code that the hook cannot see coming costs one more compilation.
    assert graphs == [graph] * (2 if how == "inside" else 1)
    saved = by_name_and_step(tmp_path)
    assert [saved["loss", step]["value"] for step in range(7)] == expected[0]
    for name in ("activations/fc2.tanh", "activations/act.relu", "gradients/fc2.weight"):
        assert steps_of(saved, name) == [0, 2, 4, 6]


@pytest.mark.parametrize("strict", [False, True])
def test_a_watched_model_can_be_exported(tmp_path, strict):
    model, optimizer = new_job()
    example = (torch.ones(4, 8, device=DEVICE),)
    expected = str(torch.export.export(model, example, strict=strict).graph)
    with trainrules.watch(model, optimizer, tmp_path, interval=1):
        assert str(torch.export.export(model, example, strict=strict).graph) == expected
        train(model, optimizer, 2)
    assert steps_of(by_name_and_step(tmp_path), "activations/fc2.tanh") == [0, 1]


def test_an_optimizer_with_a_closure_gives_its_first_evaluation(tmp_path):
    model, optimizer = new_job(optimizer=torch.optim.LBFGS, max_iter=3)
    seen = []

    def closure():
        optimizer.zero_grad()
        loss = loss_of(model, *batch())
        loss.backward()
        seen.append((loss.item(), model.fc2.weight.grad.clone()))
        return loss

    with trainrules.watch(model, optimizer, tmp_path) as watcher:
        optimizer.step(closure)
        assert watcher.step == 1 < len(seen)
    saved = by_name_and_step(tmp_path)
    assert saved["loss", 0]["value"] == seen[0][0]
    assert_describes(saved["gradients/fc2.weight", 0], seen[0][1])


def test_two_models_with_their_own_optimizers_and_losses(tmp_path):
    (first, first_optimizer), (second, second_optimizer) = new_job(), new_job(lr=0.5)
    both = nn.ModuleDict({"a": first, "b": second})
    with trainrules.watch(both, [first_optimizer, second_optimizer], tmp_path, interval=1):
        losses = [
            train(first, first_optimizer, 1) + train(second, second_optimizer, 1) for _ in "12"
        ]
    saved = by_name_and_step(tmp_path)
    assert [saved[name, 1]["value"] for name in ("loss", "loss/optimizer_1")] == losses[1]
    assert saved["learning_rate/optimizer_1", 1]["value"] == 0.5
    assert_describes(saved["gradients/b.fc2.weight", 1], second.fc2.weight.grad)
    assert steps_of(saved, "activations/b.head") == [0, 1]


def test_another_models_loss_is_not_taken(tmp_path):
    (model, optimizer), other = new_job(), new_job()
    with trainrules.watch(model, optimizer, tmp_path):
        train(*other, 1)
        losses = train(model, optimizer, 1)
    assert by_name_and_step(tmp_path)["loss", 0]["value"] == losses[0]


def test_a_model_whose_parts_are_called_gives_activations_from_its_second_step(tmp_path):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path):
        train(lambda x: model.head(model.fc1(x)), optimizer, 3)
    assert steps_of(by_name_and_step(tmp_path), "activations/head") == [1]


def test_sparse_and_lazy_layers(tmp_path):
    def layers():
        return nn.Sequential(nn.Embedding(9, 4, sparse=True), nn.LazyLinear(2))

    model, optimizer = new_job(layers, torch.optim.SGD)
    with trainrules.watch(model, optimizer, tmp_path):
        model(torch.tensor([1, 1, 5], device=DEVICE)).sum().backward()
        optimizer.step()
    saved = by_name_and_step(tmp_path)
    assert_describes(saved["gradients/0.weight", 0], model[0].weight.grad.to_dense()[[1, 5]])
    assert saved["weights/1.weight", 0]["shape"] == [2, 4]


def test_logged_values_join_the_step_that_ended_and_evaluation_is_not_measured(tmp_path):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path, start_step=99, interval=100) as watcher:
        train(model, optimizer, 1)
        model.eval()(torch.ones(3, 8, device=DEVICE))
        watcher.log({"loss": torch.tensor([0.5], device=DEVICE), "accuracy": 1}, mode="eval")
        train(model.train(), optimizer, 1)
    evaluated = [one for one in samples(tmp_path) if one["mode"] == "eval"]
    assert [(one["name"], one["step"], one["value"]) for one in evaluated] == [
        ("loss", 99, 0.5),
        ("accuracy", 99, 1),
    ]
    assert by_name_and_step(tmp_path)["activations/fc1", 100]["shape"] == [32, 16]


def test_copies_of_the_model_have_no_hook_and_closing_leaves_none(tmp_path):
    backward, scaler_step = torch.autograd.backward, torch.amp.GradScaler.step
    model, optimizer = new_job()
    trainrules.watch(model, optimizer, tmp_path / "replaced")
    with trainrules.watch(model, optimizer, tmp_path / "run"):
        assert b"trainrules.watching" not in pickle.dumps(model)
        for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
            twin(torch.ones(3, 8, device=DEVICE))
        train(model, optimizer, 1)
    assert by_name_and_step(tmp_path / "run")["activations/fc1", 0]["shape"] == [32, 16]
    assert (torch.autograd.backward, torch.amp.GradScaler.step) == (backward, scaler_step)
    assert not any(one._forward_hooks or one._forward_pre_hooks for one in model.modules())


def test_an_error_in_the_forward_pass_is_the_jobs_own(tmp_path):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path):
        with pytest.raises(RuntimeError, match="shapes"):
            model(torch.ones(3, 5, device=DEVICE))
        assert not model.fc1._forward_hooks
        train(model, optimizer, 1)
    assert ("activations/head", 0) in by_name_and_step(tmp_path)


@pytest.mark.parametrize("fault", ["folder", "reduction"])
def test_a_fault_of_the_hook_warns_once_and_changes_nothing(tmp_path, caplog, monkeypatch, fault):
    model, optimizer = new_job()
    expected = train(model, optimizer, 5), state_of(model)
    if fault == "folder":
        (tmp_path / "run").touch()
    else:
        monkeypatch.setattr(Reducer, "fused_device_types", set())
        monkeypatch.setattr("trainrules.watching.reduction._reduce_rows", None)
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path / "run", interval=2):
        assert (train(model, optimizer, 5), state_of(model)) == expected
    assert caplog.text.count("training goes on") == 1
    caplog.clear()
    if fault == "reduction":
        assert steps_of(by_name_and_step(tmp_path), "loss") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "options", [{"interval": 0}, {"tensors": "("}, {"find_origin": "yes"}, {"profile": True}]
)
def test_a_bad_option_is_named_before_anything_is_written(tmp_path, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        trainrules.watch(*new_job(), tmp_path, **options)
    assert list(tmp_path.iterdir()) == []


def test_a_request_for_tensors_saves_the_next_steps_whole(tmp_path, poll_at_once):
    from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path):
        ask(tmp_path, "tensors", 2)
        train(model, optimizer, 2)
        weight = model.fc2.weight.detach().cpu().numpy().tobytes()
        train(model, optimizer, 3)
    whole = {
        event.step: value.tensor.tensor_content
        for event in LegacyEventFileLoader(str(next(tmp_path.glob("events*")))).Load()
        for value in event.summary.value
        if value.tag == "weights/fc2.weight"
    }
    assert list(whole) == [1, 2]
    assert whole[2] == weight


def test_profiles_cover_the_range_and_a_request(tmp_path, poll_at_once):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path, profile=trainrules.Profile(1, 2)):
        train(model, optimizer, 4)
        ask(tmp_path, "profile", 3)
        train(model, optimizer, 5)
    for folder in ("profiler", "framework"):
        profile = rules_json("profile", tmp_path / folder, "--top", "0")
        assert sorted(step["step"] for step in profile["steps"]) == [1, 2, 5, 6, 7]
    assert {"Forward", "Backward", "Optimizer"} <= {row["name"] for row in profile["scopes"]}
    operations = rules_json("profile", tmp_path / "profiler", "--top", "0")["ops"]
    assert "aten::addmm" in {row["name"] for row in operations}
    assert len(rules_json("run", tmp_path)["runs"]) == 1


def test_a_loop_that_asks_stops_itself(tmp_path, poll_at_once):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path) as watcher:
        train(model, optimizer, 1)
        assert not watcher.should_stop
        ask(tmp_path, "stop")
        train(model, optimizer, 1)
        assert watcher.should_stop
    assert list(tmp_path.glob("checkpoint*")) == []


def test_any_other_loop_is_stopped_with_a_checkpoint(tmp_path, poll_at_once):
    model, optimizer = new_job()
    with pytest.raises(SystemExit, match="0"), trainrules.watch(model, optimizer, tmp_path):
        train(model, optimizer, 2)
        ask(tmp_path, "stop")
        train(model, optimizer, 9)
    kept = torch.load(tmp_path / "checkpoint-3.pt")
    assert torch.equal(kept["model"]["fc2.weight"], model.fc2.weight)
    assert kept["optimizers"][0]["state"][0]["step"] == 3
    assert steps_of(by_name_and_step(tmp_path), "loss") == [0, 1, 2]


needs_gpu = pytest.mark.skipif(DEVICE != "cuda", reason="it needs a GPU")


@needs_gpu
def test_a_saved_step_ends_while_the_gpu_is_still_in_its_backward_pass(tmp_path):
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path, interval=1):
        train(model, optimizer, 3)
        loss = loss_of(model, *batch())
        loss.register_hook(lambda _: torch.cuda._sleep(2_000_000_000))
        loss.backward()
        backward_pass = torch.cuda.current_stream().record_event()
        optimizer.step()
        assert not backward_pass.query()
    assert_describes(by_name_and_step(tmp_path)["gradients/fc2.weight", 3], model.fc2.weight.grad)


@needs_gpu
def test_cuda_graphs_of_the_compiler_train_as_without(tmp_path):
    model, optimizer = new_job()
    expected = train(torch.compile(model, mode="reduce-overhead"), optimizer, 7)
    model, optimizer = new_job()
    with trainrules.watch(model, optimizer, tmp_path, interval=2):
        assert train(torch.compile(model, mode="reduce-overhead"), optimizer, 7) == expected
    assert steps_of(by_name_and_step(tmp_path), "activations/fc1") == [0, 2, 4, 6]
