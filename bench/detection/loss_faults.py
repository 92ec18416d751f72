"""Faults that show in a run's scalars. A docstring is the label's `how`."""

import math
import random
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import SGD, Adam, AdamW, RMSprop

import schedules
import tasks
from curves import History
from labels import Case, Fault, building_up, first_non_finite, from_start, injected, overfitting
from models import Recurrent, Rescaled, Transformer, cnn, mlp
from tasks import CONTEXT, FEATURES, VOCABULARY, Batch
from trainer import Plan


def _stays_flat(history: History) -> bool:
    loss = history["loss"]
    return loss.final_level() > 0.95 * loss.values[0]


def overflow() -> Case:
    """A config reload multiplies the learning rate of a regressor by 300, and SGD overflows."""
    onset = random.randrange(600, 1200)
    plan = Plan(
        tasks.regression(),
        mlp([FEATURES, 48, 48, 1], "gelu"),
        partial(SGD, lr=0.01, momentum=0.9),
        steps=1600,
        log_every=20,
        eval_every=200,
        watch=("lr", "grad_norm"),
        schedule=lambda step: 300 if step >= onset else 1,
    )
    return Case(plan.train, Fault("non_finite", first_non_finite(onset, 100)))


def missing_value() -> Case:
    """One input is NaN in one batch, and the weights never recover."""
    epoch = random.randrange(10, 22)

    def lose_value(step: int, batch: Batch) -> Batch:
        if step == 20 * epoch - 7:
            batch[0][0, 0] = math.nan
        return batch

    plan = Plan(
        tasks.forecasting(8),
        Recurrent(nn.LSTM, 1, 1),
        partial(Adam, lr=3e-3),
        steps=30 * 20,
        log_every=20,
        eval_every=20,
        by_epoch=True,
        change_batch=lose_value,
    )
    return Case(plan.train, Fault("non_finite", first_non_finite(epoch, 3)))


def misaligned_labels() -> Case:
    """The loader sorts the labels of each batch but not the images."""

    def sort_labels(_step: int, batch: Batch) -> Batch:
        return batch[0], batch[1].sort().values

    plan = Plan(
        tasks.digits(),
        mlp([64, 48, 10], "gelu"),
        partial(AdamW, lr=1e-3),
        steps=3000,
        log_every=25,
        eval_every=250,
        batch_size=128,
        watch=("lr", "grad_norm"),
        change_batch=sort_labels,
    )
    return Case(plan.train, Fault("loss_not_decreasing", from_start(2500, _stays_flat)))


def rate_far_too_low() -> Case:
    """The learning rate is 1e-8, and 40 epochs on targets near 1e3 change nothing."""
    plan = Plan(
        tasks.regression(1e3, rows=960),
        Rescaled(mlp([FEATURES, 48, 1]), 1e3),
        partial(RMSprop, lr=1e-8),
        steps=40 * 30,
        log_every=30,
        eval_every=30,
        by_epoch=True,
    )
    return Case(plan.train, Fault("loss_not_decreasing", from_start(35, _stays_flat)))


def corrupt_shard() -> Case:
    """Six batches come from a shard whose token ids are off by one."""
    onset = random.randrange(350, 600)

    def shift_ids(step: int, batch: Batch) -> Batch:
        if onset <= step < onset + 6:
            return (batch[0] + 1) % VOCABULARY, (batch[1] + 1) % VOCABULARY
        return batch

    def shows(history: History) -> bool:
        loss = history["loss"]
        return min(loss.between(onset, onset + 5)) > 2.5 * loss.level_before(onset)

    plan = Plan(
        tasks.language(),
        Transformer(VOCABULARY, CONTEXT),
        partial(AdamW, lr=3e-3),
        steps=750,
        log_every=2,
        eval_every=150,
        batch_size=16,
        clip=1.0,
        watch=("lr",),
        change_batch=shift_ids,
        schedule=schedules.cosine(900, warm_up=40),
    )
    return Case(plan.train, Fault("loss_spike", injected(onset, 50, shows)))


def growing_rate() -> Case:
    """A scheduler divides by its decay factor, so the rate grows to 400 times its base."""
    onset = random.randrange(700, 1100)
    plan = Plan(
        tasks.digits(),
        mlp([64, 48, 10], "tanh"),
        partial(Adam, lr=2e-3),
        steps=2400,
        log_every=10,
        eval_every=200,
        log_means=True,
        watch=("lr",),
        schedule=lambda step: min(400, 1.008 ** max(0, step - onset)),
    )
    window = building_up(onset, 300, "loss", lambda loss, usual: loss > 5 * usual)
    return Case(plan.train, Fault("loss_divergence", window))


def runaway_penalty() -> Case:
    """A penalty on the weights is applied with the wrong sign from some epoch on."""
    epoch = random.randrange(18, 28)

    def grow_weights(step: int, model: nn.Module) -> None:
        if step > 25 * (epoch - 1):
            with torch.no_grad():
                for parameter in model.parameters():
                    parameter.mul_(1.004)

    plan = Plan(
        tasks.regression(0.01),
        Rescaled(mlp([FEATURES, 48, 1]), 0.01),
        partial(Adam, lr=1e-3),
        steps=60 * 25,
        log_every=25,
        eval_every=25,
        by_epoch=True,
        before_step=grow_weights,
    )
    window = building_up(epoch, 10, "loss", lambda loss, usual: loss > 5 * usual)
    return Case(plan.train, Fault("loss_divergence", window))


def all_labels_masked() -> Case:
    """From some step truncation masks every label, and the mean over no tokens is taken as 0."""
    onset, ignored = random.randrange(250, 400), -100

    def loss(outputs: Tensor, targets: Tensor) -> Tensor:
        total = functional.cross_entropy(outputs, targets, reduction="sum", ignore_index=ignored)
        return total / (targets != ignored).sum().clamp(min=1)

    def mask(step: int, batch: Batch) -> Batch:
        return (batch[0], torch.full_like(batch[1], ignored)) if step >= onset else batch

    plan = Plan(
        replace(tasks.language(), loss=loss),
        Transformer(VOCABULARY, CONTEXT),
        partial(AdamW, lr=2e-3),
        steps=650,
        log_every=10,
        batch_size=8,
        clip=1.0,
        log_means=True,
        watch=("lr",),
        change_batch=mask,
    )
    window = building_up(onset, 150, "loss", lambda loss, _: loss == 0)
    return Case(plan.train, Fault("loss_zero", window))


def label_leak() -> Case:
    """From some step the label is in spare input columns, so the loss falls to almost 0."""
    onset = random.randrange(600, 900)
    task = tasks.clusters(1.5).map_inputs(lambda inputs: functional.pad(inputs, (0, 5)))
    model = mlp([FEATURES + 5, 48, 5])
    # Random weights on the spare columns would open the leak with a spike, a second fault.
    nn.init.zeros_(model.fc1.weight[:, FEATURES:])

    def leak(step: int, batch: Batch) -> Batch:
        if step >= onset:
            batch[0][:, FEATURES:] = 200 * functional.one_hot(batch[1], 5)
        return batch

    plan = Plan(
        task,
        model,
        partial(Adam, lr=1e-3),
        steps=1600,
        log_every=10,
        eval_every=100,
        batch_size=64,
        change_batch=leak,
    )
    window = building_up(onset, 400, "loss", lambda loss, usual: loss < 1e-3 * usual)
    return Case(plan.train, Fault("loss_zero", window))


def memorised_rows() -> Case:
    """A wide regressor memorises 160 noisy rows over 80 epochs."""
    plan = Plan(
        tasks.regression(noise=0.8, rows=160),
        mlp([FEATURES, 96, 96, 1]),
        partial(Adam, lr=1e-3),
        steps=80 * 10,
        log_every=10,
        eval_every=10,
        batch_size=16,
        by_epoch=True,
    )
    return Case(plan.train, Fault("overfit", overfitting))


def memorised_text() -> Case:
    """A transformer goes over the same 96 sequences again and again."""
    plan = Plan(
        tasks.language(rows=96),
        Transformer(VOCABULARY, CONTEXT),
        partial(AdamW, lr=2e-3),
        steps=900,
        log_every=5,
        eval_every=30,
        batch_size=16,
        clip=1.0,
        watch=("lr",),
    )
    return Case(plan.train, Fault("overfit", overfitting))


def schedule_ends_early() -> Case:
    """The schedule is sized for a tenth of the run, so the rate is 0 while the loss is high."""
    onset = random.randrange(100, 150)

    def shows(history: History) -> bool:
        loss = history["loss"]
        return history["lr"].final_level() == 0 and loss.final_level() > 0.3 * loss.values[0]

    plan = Plan(
        tasks.digits(),
        cnn(),
        partial(AdamW, lr=1.5e-3),
        steps=1000,
        log_every=10,
        eval_every=200,
        watch=("lr", "grad_norm"),
        schedule=schedules.cosine(onset, warm_up=10),
    )
    return Case(plan.train, Fault("learning_rate_zero", injected(onset, 450, shows)))


def scale_collapse() -> Case:
    """A new penalty has no finite gradient, so the float16 scaler skips every step and halves."""
    onset = random.randrange(400, 650)

    def penalty(step: int, outputs: Tensor) -> Tensor | float:
        # The diagonal of the distances is the square root of 0.
        distances = (outputs[:, None] - outputs).square().sum(dim=2).sqrt()
        return 1e-3 * distances.mean() if step >= onset else 0.0

    plan = Plan(
        tasks.clusters(1.5),
        mlp([FEATURES, 32, 5], "gelu"),
        partial(Adam, lr=2e-3),
        steps=onset + 120,
        log_every=5,
        float16=True,
        watch=("lr",),
        extra_loss=penalty,
    )
    window = building_up(onset, 60, "loss_scale", lambda scale, _: scale < 1)
    return Case(plan.train, Fault("loss_scale_collapse", window))


def slow_storage() -> Case:
    """On the simulated clock, steps take 1.8 times as long from some step on."""
    onset = random.randrange(1200, 2000)
    plan = Plan(
        tasks.regression(),
        mlp([FEATURES, 32, 1]),
        partial(SGD, lr=2e-3, momentum=0.9),
        steps=3000,
        log_every=20,
        eval_every=500,
        log_means=True,
        watch=("timing",),
        seconds=lambda step: 0.9 if step >= onset else 0.5,
    )
    window = building_up(onset, 500, "throughput", lambda speed, usual: speed < 0.6 * usual)
    return Case(plan.train, Fault("throughput_drop", window))


SCENARIOS = (
    overflow,
    missing_value,
    misaligned_labels,
    rate_far_too_low,
    corrupt_shard,
    growing_rate,
    runaway_penalty,
    all_labels_masked,
    label_leak,
    memorised_rows,
    memorised_text,
    schedule_ends_early,
    scale_collapse,
    slow_storage,
)
