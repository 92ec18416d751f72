"""Stops all workers after the same step, since one that left early would hang the others."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from trainrules.safety import Guard, logger, write_whole
from trainrules.watching.structure import is_distributed

_LOOK_EVERY = 5
# Collectives keep the workers within a step or two, so each has looked by then.
_NOTICE_STEPS = 2 * _LOOK_EVERY
_jobs = itertools.count()


class Stop:
    """It agrees through the process group's store: a collective would need every rank watched."""

    def __init__(self) -> None:
        self._last_step: int | None = None
        restart = os.getenv("TORCHELASTIC_RESTART_COUNT", "0")
        self._key = f"trainrules/stop/{restart}/{next(_jobs)}"

    def request(self, step: int) -> None:
        if is_distributed():
            store = torch.distributed.distributed_c10d._get_default_store()
            step = int(store.compare_set(self._key, "", str(step + _NOTICE_STEPS)))
        self._last_step = step

    def is_due(self, step: int) -> bool:
        if self._last_step is None and step % _LOOK_EVERY == 0 and is_distributed():
            store = torch.distributed.distributed_c10d._get_default_store()
            if store.check([self._key]):
                self._last_step = int(store.get(self._key))
        return self._last_step is not None and step >= self._last_step


def exit_with_checkpoint(
    folder: Path, step: int, model: nn.Module, optimizers: Sequence[Any]
) -> None:
    """Ends a loop that does not know of the hook. It returns only if that would lose the work."""
    path = folder / f"checkpoint-{step}.pt"
    guard = Guard("the checkpoint of a stop was not written")
    with guard:
        state = {
            "version": 1,
            "step": step,
            "model": model.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in optimizers],
        }
        write_whole(path, lambda to: torch.save(state, to))
        logger.warning("trainrules: stopping as a watcher asked; the checkpoint is %s", path)
    if not guard.failed or is_distributed():  # One rank cannot go on alone.
        raise SystemExit(0)
