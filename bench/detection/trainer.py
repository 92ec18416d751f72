"""The supervised training loop, with hooks through which a scenario changes the training."""

import copy
import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

import dialects
from curves import History
from loggers import Logger
from probes import HISTOGRAMS, Probe, Watch
from tasks import Batch, Task


@dataclass
class Plan:
    """Hooks take the optimizer step, which counts from 1."""

    task: Task
    model: nn.Module
    optimizer: Callable[[Iterable[Tensor]], torch.optim.Optimizer]
    steps: int
    log_every: int
    eval_every: int = 0
    batch_size: int = 32
    # Each `log_every` steps are then an epoch, and epochs are the logged axis.
    by_epoch: bool = False
    # Whether to log the mean since the last row instead of the last batch. Epochs always do.
    log_means: bool = False
    watch: tuple[Watch, ...] = ()
    layers_every: int = 50
    clip: float = math.inf
    float16: bool = False
    ranks: int = 1
    # The steps of the checkpoint and of the crash that sends the job back to it.
    restart: tuple[int, int] | None = None
    schedule: Callable[[int], float] = lambda step: 1.0
    before_step: Callable[[int, nn.Module], None] = lambda step, model: None
    change_batch: Callable[[int, Batch], Batch] = lambda step, batch: batch
    extra_loss: Callable[[int, Tensor], Tensor | float] = lambda step, outputs: 0.0
    all_reduce: Callable[[int], bool] = lambda step: True
    # The simulated duration of a step, before jitter.
    seconds: Callable[[int], float] = lambda step: 0.2

    def train(self, folder: Path) -> list[History]:
        dialect = random.choice(self._dialects())
        workers = [
            _Worker(self, Logger(folder / self._subfolder(dialect, rank), dialect))
            for rank in range(self.ranks)
        ]
        if self.restart:
            saved_at, crash_at = self.restart
            self._run(workers, range(1, saved_at + 1))
            checkpoints = [worker.checkpoint() for worker in workers]
            self._run(workers, range(saved_at + 1, crash_at + 1))
            for worker, checkpoint in zip(workers, checkpoints, strict=True):
                worker.resume(checkpoint)
            self._run(workers, range(saved_at + 1, self.steps + 1))
        else:
            self._run(workers, range(1, self.steps + 1))
        for worker in workers:
            worker.log.close()
        return [worker.log.history for worker in workers]

    def _dialects(self) -> Sequence[dialects.Dialect]:
        if self.ranks > 1 or HISTOGRAMS.intersection(self.watch):
            return dialects.TENSORBOARD
        return dialects.BY_EPOCH if self.by_epoch else dialects.BY_STEP

    def _subfolder(self, dialect: dialects.Dialect, rank: int) -> str:
        return dialect.rank_folder.format(rank) if self.ranks > 1 else "."

    def _run(self, workers: Sequence["_Worker"], steps: range) -> None:
        for step in steps:
            for worker in workers:
                worker.backward(step)
            if len(workers) > 1 and self.all_reduce(step):
                for copies in zip(*(worker.model.parameters() for worker in workers), strict=True):
                    mean = torch.stack([parameter.grad for parameter in copies]).mean(dim=0)
                    for parameter in copies:
                        parameter.grad.copy_(mean)
            seconds = self.seconds(step) * random.lognormvariate(0, 0.06)
            for worker in workers:
                worker.update(seconds)
                worker.report(step)


class _Worker:
    """One data-parallel rank. All ranks run in this process."""

    def __init__(self, plan: Plan, log: Logger) -> None:
        self.plan = plan
        self.log = log
        self.model = copy.deepcopy(plan.model)
        self._optimizer = plan.optimizer(self.model.parameters())
        self._base_lr = self._optimizer.param_groups[0]["lr"]
        self._scaler = torch.amp.GradScaler("cpu", growth_interval=60, enabled=plan.float16)
        self._batches = plan.task.batches(plan.batch_size)
        self._probe = Probe(self.model, plan.watch)
        self._pending: dict[str, list[float]] = defaultdict(list)

    def checkpoint(self) -> tuple[Any, Any]:
        return copy.deepcopy((self.model.state_dict(), self._optimizer.state_dict()))

    def resume(self, checkpoint: tuple[Any, Any]) -> None:
        self.model.load_state_dict(checkpoint[0])
        self._optimizer.load_state_dict(checkpoint[1])
        self._pending.clear()
        self.log.time += 300
        self.log.restart()

    def backward(self, step: int) -> None:
        plan = self.plan
        self._optimizer.param_groups[0]["lr"] = self._base_lr * plan.schedule(step)
        plan.before_step(step, self.model)
        inputs, targets = plan.change_batch(step, next(self._batches))
        self.model.zero_grad()
        with torch.autocast("cpu", torch.float16, enabled=plan.float16):
            outputs = self.model(inputs).float()
        loss = plan.task.loss(outputs, targets) + plan.extra_loss(step, outputs)
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimizer)
        self._pending["loss"].append(loss.item())

    def update(self, seconds: float) -> None:
        plan = self.plan
        if plan.clip < math.inf:
            norm = nn.utils.clip_grad_norm_(self.model.parameters(), plan.clip)
            self._pending["grad_norm"].append(norm.item())
        elif "grad_norm" in plan.watch:
            gradients = [p.grad for p in self.model.parameters() if p.grad is not None]
            self._pending["grad_norm"].append(nn.utils.get_total_norm(gradients).item())
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self.log.time += seconds
        if "timing" in plan.watch:
            self._pending["step_time"].append(seconds)

    def report(self, step: int) -> None:
        plan, log = self.plan, self.log
        log.step = step // plan.log_every if plan.by_epoch else step
        if step % plan.log_every == 0:
            self._log_scalars()
        if step == 1 or step % plan.layers_every == 0:
            self._probe.record(log)
        if plan.eval_every and step % plan.eval_every == 0:
            self._validate()

    def _log_scalars(self) -> None:
        plan, log = self.plan, self.log
        for role, values in self._pending.items():
            log.scalar(role, fmean(values) if plan.log_means or plan.by_epoch else values[-1])
        if "timing" in plan.watch:
            log.scalar("throughput", plan.batch_size / fmean(self._pending["step_time"]))
        if "lr" in plan.watch:
            lr = self._optimizer.param_groups[0]["lr"]
            log.scalar("lr", lr, type(self._optimizer).__name__)
        if plan.float16:
            log.scalar("loss_scale", self._scaler.get_scale())
        self._pending.clear()

    def _validate(self) -> None:
        inputs, targets = self.plan.task.validation
        self.model.eval()
        with torch.no_grad():
            outputs = self.model(inputs)
        self.model.train()
        self.log.scalar("val_loss", self.plan.task.loss(outputs, targets).item())
        if not targets.is_floating_point():
            accuracy = (outputs.argmax(dim=1) == targets).float().mean()
            self.log.scalar("val_accuracy", accuracy.item())
