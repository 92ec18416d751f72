"""`trainrules.watch`, and the object that it returns."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import nn

from trainrules.control import Control
from trainrules.encoding import Outcome
from trainrules.values import Mode
from trainrules.watching import interception, structure
from trainrules.watching.loop import Loop
from trainrules.watching.options import Options
from trainrules.watching.stopping import exit_with_checkpoint
from trainrules.writer import Writer

_open_watchers: dict[nn.Module, "Watcher"] = {}


class Watcher:
    """Saves a PyTorch job's numbers until it is closed, or the program ends."""

    def __init__(
        self, model: nn.Module, optimizers: Sequence[Any], writer: Writer, options: Options
    ) -> None:
        self._writer = writer
        self._loop = Loop(model, optimizers, writer, options, self._stop)
        self._is_attached = True
        self._should_stop = False
        self._loop_asks = False
        writer.before_close = self.detach
        _open_watchers[self._loop.model] = self
        interception.listen(self._loop)

    @property
    def step(self) -> int:
        """The number of the step that is under way, or comes next."""
        return self._loop.step.number

    @property
    def should_stop(self) -> bool:
        """Whether a watcher has asked the job to stop. All ranks see it after the same step.

        If the loop has never read this, the hook writes a checkpoint and exits in its place.
        """
        self._loop_asks = True
        return self._should_stop

    def leave_stopping_to_caller(self) -> None:
        """For a loop that reads `should_stop`, but may not have before its first step ends."""
        self._loop_asks = True

    def take_requests_from(self, folder: str | os.PathLike[str]) -> None:
        """For a run whose watcher is told of another folder than `out_dir`."""
        self._loop.control = Control(folder)

    def log(self, values: Mapping[str, Any], mode: Mode = "train") -> None:
        """Saves numbers or one-element tensors, under the step that is under way or just ended."""
        if mode not in ("train", "eval", "predict", "global"):
            raise ValueError(f"mode must be 'train', 'eval', 'predict' or 'global', not {mode!r}")
        self._loop.log(values, mode)

    def save_tensors(self, steps: int = 1) -> None:
        """Saves every tensor whole in the next steps."""
        self._loop.save_tensors(steps)

    def set_batch(self, batch: Any) -> None:
        """Gives `keep_batch` the whole batch. By itself it sees only the model's inputs."""
        self._loop.investigator.batch = batch

    def flush(self) -> None:
        """Returns when every step that has ended is in the file."""
        self._loop.outbox.send(wait=True)
        self._writer.flush()

    def detach(self) -> None:
        """Removes the hooks, and leaves the file open for another `watch`."""
        if self._is_attached:
            self._is_attached = False
            del _open_watchers[self._loop.model]
            interception.stop_listening(self._loop)
            self._loop.close()

    def close(self, outcome: Outcome | None = None) -> None:
        """Removes the hooks, and ends the file."""
        self.detach()
        self._writer.close(outcome)

    def __enter__(self) -> "Watcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stop(self) -> None:
        self._should_stop = True
        self._writer.default_outcome = "stopped"
        if not self._loop_asks:
            self._loop_asks = True  # One try is enough.
            exit_with_checkpoint(
                self._writer.folder, self.step, self._loop.model, self._loop.optimizers
            )


def watch(
    model: nn.Module,
    optimizer: torch.optim.Optimizer | Sequence[torch.optim.Optimizer],
    out_dir: str | os.PathLike[str] | Writer,
    **options: Any,
) -> Watcher:
    """Saves what the rules need of a PyTorch job into `out_dir`.

    The loss, learning rate and loss scale are saved at each step, and statistics of weights,
    gradients, updates and activations every `interval` steps. `options` are those of `Options`.
    Bad arguments raise errors here. Later faults of the hook only warn.
    """
    settings = Options(**options)
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
    given = optimizer if isinstance(optimizer, Sequence) else [optimizer]
    if not given or not all(isinstance(one, torch.optim.Optimizer) for one in given):
        raise TypeError("optimizer must be a torch.optim.Optimizer, or a list of them")
    # As when a notebook's cell is run again.
    if earlier := _open_watchers.get(structure.unwrap_model(model)):
        earlier.close()
    rank, workers = structure.rank_and_workers()
    writer = out_dir if isinstance(out_dir, Writer) else Writer(out_dir, rank=rank, workers=workers)
    return Watcher(model, [structure.unwrap_optimizer(one) for one in given], writer, settings)
