"""Faults in gradients, weights and activations. A docstring is the label's `how`."""

import random
from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn
from torch.optim import SGD, Adam, AdamW

import tasks
from curves import History
from labels import Case, Fault, Window, building_up, from_start, require
from models import Recurrent, cnn, mlp
from tasks import FEATURES
from trainer import Plan


def chaotic_recurrence() -> Case:
    """Weight decay on an unclipped RNN's recurrent matrix changes sign, and it turns chaotic."""
    onset = random.randrange(250, 400)

    def grow_recurrence(step: int, model: nn.Module) -> None:
        if onset <= step < onset + 200:
            with torch.no_grad():
                model.rnn.weight_hh_l0.mul_(1.012)

    plan = Plan(
        tasks.forecasting(40),
        Recurrent(nn.RNN, 1, 1),
        partial(Adam, lr=1e-3),
        steps=800,
        log_every=4,
        batch_size=16,
        watch=("grad_norm",),
        before_step=grow_recurrence,
    )
    window = building_up(onset, 120, "grad_norm", lambda norm, usual: norm > 100 * usual)
    return Case(plan.train, Fault("exploding_gradient", window))


def deep_sigmoids() -> Case:
    """Ten sigmoid layers leave the first with under a millionth of the last one's gradient."""

    def shows(history: History) -> bool:
        first, last = (history[f"layer_grad_norm/{name}.weight"] for name in ("fc1", "head"))
        return max(first.values) < 1e-6 * min(last.values)

    plan = Plan(
        tasks.clusters(1.0),
        mlp([FEATURES, *[24] * 10, 5], "sigmoid"),
        partial(SGD, lr=0.05),
        steps=1000,
        log_every=25,
        watch=("layer_norms",),
        layers_every=25,
    )
    return Case(plan.train, Fault("vanishing_gradient", from_start(500, shows)))


def gradient_masked() -> Case:
    """A pruning hook with an empty mask zeroes the gradient of conv2 from some step on."""
    onset = random.randrange(250, 400)

    def prune(step: int, model: nn.Module) -> None:
        if step == onset:
            model.conv2.weight.register_hook(torch.zeros_like)

    plan = Plan(
        tasks.digits(),
        cnn(),
        partial(SGD, lr=0.02, momentum=0.9),
        steps=850,
        log_every=5,
        watch=("gradients",),
        layers_every=25,
        before_step=prune,
    )
    window = building_up(onset, 300, "layer_grad_norm/conv2.weight", lambda norm, _: norm == 0)
    return Case(plan.train, Fault("all_zero", window))


def layer_left_out() -> Case:
    """The first layer gets gradients, but the optimizer was never given it."""

    def optimizer(parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        return AdamW(list(parameters)[2:], lr=2e-3)

    def shows(history: History) -> bool:
        constant = len(set(history["layer_weight_norm/fc1.weight"].values)) == 1
        return constant and min(history["layer_grad_norm/fc1.weight"].values) > 0

    plan = Plan(
        tasks.denoising(),
        mlp([64, 32, 32, 64], "gelu"),
        optimizer,
        steps=1500,
        log_every=50,
        eval_every=250,
        watch=("weights", "gradients"),
    )
    return Case(plan.train, Fault("unchanged_tensor", from_start(900, shows)))


def killed_units() -> Case:
    """Ten steps at 250 times the learning rate leave a layer's ReLUs dead."""
    onset = random.randrange(400, 700)
    plan = Plan(
        tasks.digits(),
        mlp([64, 48, 48, 10]),
        partial(Adam, lr=2e-3),
        steps=1400,
        log_every=10,
        batch_size=64,
        watch=("activations", "lr"),
        layers_every=40,
        schedule=lambda step: 250 if onset <= step < onset + 10 else 1,
    )
    window = building_up(onset, 450, "dead/relu1", lambda dead, usual: dead > 0.9 > 3 * usual)
    return Case(plan.train, Fault("dead_relu", window))


def raw_features() -> Case:
    """Features in the hundreds go into a sigmoid layer without being normalised."""
    plan = Plan(
        tasks.regression().map_inputs(lambda inputs: 300 * inputs + 500),
        mlp([FEATURES, 48, 1], "sigmoid"),
        partial(SGD, lr=5e-3),
        steps=1200,
        log_every=10,
        eval_every=200,
        watch=("activations",),
        layers_every=30,
    )
    window = from_start(500, lambda history: min(history["at_bounds/sigmoid1"].values) > 0.9)
    return Case(plan.train, Fault("saturated_activation", window))


def tiny_initial_weights() -> Case:
    """Weights start with a standard deviation of 0.003, so the signal fades layer by layer."""
    model = mlp([64, *[48] * 5, 10], "tanh")
    for name, parameter in model.named_parameters():
        nn.init.normal_(parameter, std=0.003 if name.endswith("weight") else 0.0)

    def shows(history: History) -> bool:
        return history["std/tanh5"].values[0] < 1e-3 * history["std/tanh1"].values[0]

    plan = Plan(
        tasks.digits(),
        model,
        partial(SGD, lr=0.01),
        steps=500,
        log_every=5,
        watch=("weights", "gradients", "activations"),
        layers_every=20,
    )
    return Case(plan.train, Fault("poor_weight_initialization", from_start(300, shows)))


def synchronisation_lost() -> Case:
    """From some step three ranks stop averaging their gradients, and their weights drift apart."""
    onset = random.randrange(250, 450)

    def window(*ranks: History) -> Window:
        norms = [rank["layer_weight_norm/fc1.weight"] for rank in ranks]
        require(len({norm.level_before(onset) for norm in norms}) == 1, "the ranks differ early")
        later = [norm.level_before(onset + 400) for norm in norms]
        require(max(later) > 1.002 * min(later), "the ranks do not drift apart")
        return onset, onset + 400

    plan = Plan(
        tasks.digits(),
        mlp([64, 32, 10]),
        partial(Adam, lr=3e-3),
        steps=900,
        log_every=10,
        batch_size=16,
        ranks=3,
        layers_every=30,
        watch=("layer_norms", "weights"),
        all_reduce=lambda step: step < onset,
    )
    return Case(plan.train, Fault("replica_divergence", window))


SCENARIOS = (
    chaotic_recurrence,
    deep_sigmoids,
    gradient_masked,
    layer_left_out,
    killed_units,
    raw_features,
    tiny_initial_weights,
    synchronisation_lost,
)
