"""Tells smdebug's hook what a script would: the model, the mode and the loss."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from trainrules.safety import Guard
from trainrules.smdebug import modes
from trainrules.smdebug.pytorch import Hook
from trainrules.watching import interception, structure
from trainrules.watching.calls import LastingHook
from trainrules.watching.stopping import Stop, exit_with_checkpoint


class Driver(interception.Listener):
    def __init__(self, hook: Hook) -> None:
        self._hook = hook
        self._guard = Guard("the hook failed and left something out")
        self._model: Any = None
        self._optimizers: Sequence[Any] = ()
        self._scaler: Any = None
        self._steps = 0
        self._stop: Stop | None = Stop()
        interception.listen(self)

    def register(self, model: nn.Module, optimizers: Sequence[Any], scaler: Any) -> None:
        self._model, self._optimizers, self._scaler = model, optimizers, scaler
        for root in model.values() if isinstance(model, nn.ModuleDict) else [model]:
            root.register_forward_pre_hook(LastingHook(torch.compiler.disable(self._set_mode)))
            self._hook.register_module(root)
        self._hook.register_scaler(scaler)

    def before_backward(self, loss: torch.Tensor | None) -> None:
        with self._guard:
            if loss is not None:
                scale = self._scaler._get_scale_async() if self._scaler else None
                self._hook.record_tensor_value("loss", loss if scale is None else loss / scale)

    def after_update(self, optimizer: Any) -> None:
        if not self._stop or optimizer is not self._optimizers[-1]:
            return
        self._steps += 1
        with self._guard:
            if self._hook.stop_requested:
                self._stop.request(self._steps)
            if self._stop.is_due(self._steps):
                self._stop = None
                rank, workers = structure.rank_and_workers()
                folder = Path(self._hook.out_dir, f"rank_{rank}" if workers > 1 else "")
                model = structure.unwrap_model(self._model)
                exit_with_checkpoint(folder, self._steps, model, self._optimizers)

    def _set_mode(self, module: nn.Module, _: object) -> None:
        self._hook.set_mode(modes.TRAIN if module.training else modes.EVAL)
