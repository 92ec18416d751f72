"""Makes all workers stop after the same step, since one that left early would hang the others."""

import itertools
import os

import torch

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
