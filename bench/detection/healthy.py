"""Runs on which any page is a false alarm. A docstring is the label's `how`."""

import random
from dataclasses import replace
from functools import partial

from torch import Tensor, nn
from torch.nn import functional
from torch.optim import SGD, Adagrad, Adam, AdamW, NAdam, RMSprop

import games
import schedules
import tasks
from labels import Case
from models import Recurrent, Rescaled, Transformer, cnn, mlp
from tasks import CONTEXT, FEATURES, VOCABULARY
from trainer import Plan


def checkpoint_pauses() -> Case:
    """Simulated step times are steady but for a slow start and a pause at each checkpoint."""
    plan = Plan(
        tasks.clusters(1.5),
        mlp([FEATURES, 48, 5]),
        partial(Adam, lr=1e-3),
        steps=2000,
        log_every=10,
        eval_every=250,
        watch=("timing", "lr"),
        seconds=lambda step: 4.0 if step <= 2 else 1.5 if step % 250 == 1 else 0.25,
    )
    return Case(plan.train)


def few_epochs() -> Case:
    """A CNN is logged once in each of 25 epochs."""
    plan = Plan(
        tasks.digits(),
        cnn(),
        partial(SGD, lr=0.01, momentum=0.9),
        steps=25 * 21,
        log_every=21,
        eval_every=21,
        batch_size=64,
        by_epoch=True,
    )
    return Case(plan.train)


def warm_up_and_decay() -> Case:
    """A transformer's learning rate warms up from 0 and follows a cosine back to 0."""
    plan = Plan(
        tasks.language(),
        Transformer(VOCABULARY, CONTEXT),
        partial(AdamW, lr=3e-3),
        steps=1000,
        log_every=1,
        eval_every=100,
        batch_size=8,
        clip=1.0,
        watch=("lr", "timing"),
        schedule=schedules.cosine(1000, warm_up=200),
    )
    return Case(plan.train)


def tiny_batches() -> Case:
    """A GRU sees three sequences a step and logs each, so noise dwarfs the trend."""
    plan = Plan(
        tasks.forecasting(8),
        Recurrent(nn.GRU, 1, 1),
        partial(Adam, lr=2e-3),
        steps=1500,
        log_every=1,
        batch_size=3,
        watch=("grad_norm",),
    )
    return Case(plan.train)


def huge_targets() -> Case:
    """Targets in the hundreds of thousands put the loss near 1e11 and gradients as high."""
    plan = Plan(
        tasks.regression(4e5),
        Rescaled(mlp([FEATURES, 64, 1]), 4e5),
        partial(Adam, lr=1e-3),
        steps=2000,
        log_every=20,
        eval_every=100,
        watch=("grad_norm", "layer_norms"),
        layers_every=100,
    )
    return Case(plan.train)


def tiny_targets() -> Case:
    """Targets near 1e-3 take the loss below 1e-7, with gradients to match."""
    plan = Plan(
        tasks.regression(1e-3),
        Rescaled(mlp([FEATURES, 32, 32, 1], "gelu"), 1e-3),
        partial(Adam, lr=1e-3, eps=1e-14),
        steps=1500,
        log_every=5,
        eval_every=100,
        watch=("grad_norm", "lr"),
    )
    return Case(plan.train)


def autoencoder() -> Case:
    """A narrow autoencoder levels off at its capacity; its tanh layers are logged."""
    plan = Plan(
        tasks.denoising(),
        mlp([64, 32, 8, 32, 64], "tanh"),
        partial(Adam, lr=1e-3),
        steps=2000,
        log_every=10,
        eval_every=200,
        layers_every=100,
        watch=("weights", "gradients", "activations"),
    )
    return Case(plan.train)


def gan() -> Case:
    """A GAN's two losses swing around an equilibrium while its samples improve."""
    return Case(games.train_gan)


def policy_gradient() -> Case:
    """A policy loss wanders around 0 and entropy falls while the return climbs."""
    return Case(games.train_policy)


def negative_loss() -> Case:
    """A Gaussian negative log-likelihood crosses 0 and keeps falling."""
    plan = Plan(
        tasks.density(),
        mlp([FEATURES, 48, 2], "tanh"),
        partial(Adam, lr=3e-3),
        steps=2000,
        log_every=4,
        eval_every=100,
        batch_size=64,
        clip=5.0,
        schedule=schedules.cosine(2400),
    )
    return Case(plan.train)


def skipped_steps() -> Case:
    """A float16 loss scale grows until it overflows; the step is skipped and its norm logged."""
    plan = Plan(
        tasks.clusters(1.5),
        mlp([FEATURES, 32, 32, 5]),
        partial(AdamW, lr=1e-3),
        steps=1200,
        log_every=1,
        eval_every=200,
        float16=True,
        clip=2.0,
    )
    return Case(plan.train)


def _pretrained(task: tasks.Task) -> nn.Module:
    model = mlp([64, 48, 48, 10])
    optimizer = Adam(model.parameters(), 3e-3)
    batches = task.batches(32)
    for _ in range(200):
        inputs, targets = next(batches)
        optimizer.zero_grad()
        task.loss(model(inputs), targets).backward()
        optimizer.step()
    model.zero_grad()
    model.requires_grad_(False)
    model.head = nn.Linear(48, 10)
    return model


def frozen_backbone() -> Case:
    """Only a new head is trained: the other weights are constant and have no gradients."""
    task = tasks.digits()
    plan = Plan(
        task,
        _pretrained(task),
        partial(Adagrad, lr=0.03),
        steps=1000,
        log_every=10,
        eval_every=100,
        watch=("layer_norms",),
        layers_every=20,
    )
    return Case(plan.train)


def unfreezing() -> Case:
    """A frozen backbone joins the training part-way, so its gradients appear and the norm rises."""
    task, thaw = tasks.digits(), random.randrange(400, 700)

    def unfreeze(step: int, model: nn.Module) -> None:
        if step == thaw:
            model.requires_grad_(True)

    plan = Plan(
        task,
        _pretrained(task),
        partial(AdamW, lr=1e-3),
        steps=1500,
        log_every=5,
        eval_every=100,
        before_step=unfreeze,
        watch=("grad_norm", "weights", "gradients"),
    )
    return Case(plan.train)


def resumed() -> Case:
    """An LSTM job crashes and resumes from an early checkpoint, so steps and loss go back."""
    plan = Plan(
        tasks.digits(),
        Recurrent(nn.LSTM, 8, 10),
        partial(Adam, lr=4e-3),
        steps=900,
        log_every=5,
        eval_every=50,
        clip=5.0,
        watch=("lr", "timing"),
        restart=(100, random.randrange(350, 550)),
    )
    return Case(plan.train)


def started_again() -> Case:
    """The job is started again from scratch and writes to the same place."""
    plan = Plan(
        tasks.regression(),
        mlp([FEATURES, 48, 1]),
        partial(SGD, lr=2e-3, momentum=0.9),
        steps=2000,
        log_every=25,
        eval_every=200,
        log_means=True,
        restart=(0, random.randrange(700, 1200)),
    )
    return Case(plan.train)


def warm_restarts() -> Case:
    """The learning rate falls to 0 and jumps back five times, and the loss bumps up each time."""
    plan = Plan(
        tasks.digits(),
        mlp([64, 64, 10]),
        partial(SGD, lr=0.08, momentum=0.9, weight_decay=1e-3),
        steps=2400,
        log_every=10,
        eval_every=100,
        batch_size=64,
        log_means=True,
        watch=("lr", "grad_norm"),
        schedule=schedules.warm_restarts(400),
    )
    return Case(plan.train)


def validation_gap() -> Case:
    """Validation levels off well above training, through 90 epochs and two rate drops."""
    plan = Plan(
        tasks.regression(noise=0.1, rows=640),
        mlp([FEATURES, 48, 1]),
        partial(SGD, lr=0.02, momentum=0.9, weight_decay=1e-3),
        steps=90 * 20,
        log_every=20,
        eval_every=20,
        by_epoch=True,
        watch=("lr",),
        schedule=schedules.staircase(30 * 20, 60 * 20),
    )
    return Case(plan.train)


def strong_regularisation() -> Case:
    """Dropout and heavy augmentation keep training loss at several times validation loss."""
    plan = Plan(
        tasks.digits(0.45),
        mlp([64, 96, 10], dropout=0.4),
        partial(RMSprop, lr=1e-3),
        steps=50 * 43,
        log_every=43,
        eval_every=43,
        by_epoch=True,
        watch=("grad_norm",),
    )
    return Case(plan.train)


def four_ranks() -> Case:
    """Four data-parallel ranks have different losses and identical weights."""
    plan = Plan(
        tasks.digits(),
        mlp([64, 32, 10]),
        partial(SGD, lr=0.05, momentum=0.9, nesterov=True),
        steps=600,
        log_every=2,
        eval_every=100,
        batch_size=16,
        ranks=4,
        watch=("layer_norms", "weights", "timing"),
    )
    return Case(plan.train)


def separable() -> Case:
    """Separable classes are fitted to a loss near 0, with sparse but living ReLUs."""
    plan = Plan(
        tasks.clusters(0.3),
        mlp([FEATURES, 32, 32, 5]),
        partial(NAdam, lr=2e-3),
        steps=1500,
        log_every=10,
        eval_every=100,
        layers_every=100,
        watch=("grad_norm", "activations", "gradients"),
    )
    return Case(plan.train)


def long_plateau() -> Case:
    """Heavy-tailed noise in the targets keeps the loss jumpy and nearly flat for 6,000 steps."""
    plan = Plan(
        tasks.heavy_tailed_regression(),
        mlp([FEATURES, 32, 1], "tanh"),
        partial(SGD, lr=2e-3, momentum=0.9),
        steps=6000,
        log_every=50,
        eval_every=500,
        watch=("grad_norm", "lr"),
    )
    return Case(plan.train)


def smoothed_labels() -> Case:
    """Label smoothing keeps the loss high and flat as the rate decays linearly to 0."""

    def loss(outputs: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(outputs, targets, label_smoothing=0.3)

    plan = Plan(
        replace(tasks.digits(), loss=loss),
        cnn(),
        partial(AdamW, lr=5e-3),
        steps=800,
        log_every=20,
        eval_every=80,
        log_means=True,
        layers_every=40,
        watch=("lr", "weights", "activations"),
        schedule=schedules.linear(800, warm_up=60),
    )
    return Case(plan.train)


SCENARIOS = (
    checkpoint_pauses,
    few_epochs,
    warm_up_and_decay,
    tiny_batches,
    huge_targets,
    tiny_targets,
    autoencoder,
    gan,
    policy_gradient,
    negative_loss,
    skipped_steps,
    frozen_backbone,
    unfreezing,
    resumed,
    started_again,
    warm_restarts,
    validation_gap,
    strong_regularisation,
    four_ranks,
    separable,
    long_plateau,
    smoothed_labels,
)
