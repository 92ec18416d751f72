"""Tells whose loss a backward pass had.

A loss is an optimizer's if it gave that one's parameters gradients, and they were not cleared
before its step. Gradients are told apart by identity and version, which costs the device nothing.
"""

import math
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import nn

from trainrules.watching.structure import is_sharded, local_elements, parameters_of


class Loss(NamedTuple):
    """The sum over some backward passes, which are numbered."""

    value: float
    first_pass: int
    last_pass: int


class _Witness:
    """One gradient that a pass made or added to."""

    def __init__(self, parameter: nn.Parameter, gradient: torch.Tensor) -> None:
        self._parameter = parameter
        self._gradient, self._version = weakref.ref(gradient), gradient._version

    def is_cleared(self) -> bool:
        gradient = self._parameter.grad
        if gradient is None:
            return True
        if gradient._version == self._version and gradient is self._gradient():
            return False
        elements = local_elements(gradient)  # It may only have been clipped or unscaled.
        return elements is not None and not elements.any()


class _Pending(NamedTuple):
    loss: Loss
    witness: _Witness | None
    is_fault: bool  # A non-finite loss of training, which is kept even if the job skips it.


class Losses:
    """Optimizers go by their places in `optimizers`, which the owner may change."""

    def __init__(self, model: nn.Module, optimizers: Sequence[Any]) -> None:
        self._model, self._optimizers = model, optimizers
        # A shard gets its gradients only in the last micro-batch, and FSDP moves them about.
        self._can_trace = not is_sharded(model)
        self._passes = 0
        # Under None are the model's passes that reached no optimizer, as with master weights.
        self._pending: dict[int | None, _Pending] = {}
        self._has_updated = False
        self._earlier: dict[int, tuple[torch.Tensor, int]] = {}
        self.unreached: list[nn.Parameter] = []
        self.begin_interval()

    def begin_interval(self) -> None:
        """From now on, `unreached` loses each parameter that has a gradient after a pass."""
        self._parameters = list(self._model.parameters())
        if self._can_trace:
            self.unreached = [one for one in self._parameters if one.requires_grad]

    def before_backward(self) -> bool:
        """Whether the job has thrown away the gradients of a non-finite loss."""
        if self._has_updated:
            self._pending.pop(None, None)
        self._has_updated = has_skipped_fault = False
        for owner, pending in list(self._pending.items()):
            if pending.witness and pending.witness.is_cleared():
                has_skipped_fault |= pending.is_fault
                if not pending.is_fault:
                    del self._pending[owner]
        if self._can_trace:
            groups = (self._parameters, *map(parameters_of, self._optimizers))
            self._earlier = {
                id(one): (gradient, gradient._version)
                for group in groups
                for one in group
                if (gradient := one.grad) is not None
            }
        return has_skipped_fault

    def after_backward(self, value: float | None, *, was_called: bool) -> bool:
        """Whether the pass was the model's. `was_called` says that it was, for training."""
        self._passes += 1
        is_training = was_called or self._model.training
        witnesses: dict[int | None, _Witness | None] = {}
        is_own = is_training
        if self._can_trace:
            for index, optimizer in enumerate(self._optimizers):
                if witness := self._witness_among(parameters_of(optimizer)):
                    witnesses[index] = witness
            if not witnesses and (witness := self._witness_among(self._parameters)):
                witnesses[None] = witness
            is_own = bool(witnesses)
            self.unreached = [one for one in self.unreached if one.grad is None]
            self._earlier = {}
        if not witnesses and (is_own or was_called):
            witnesses[None] = None
        if value is not None:
            is_fault = is_own and is_training and not math.isfinite(value)
            for owner, witness in witnesses.items():
                self._add(owner, _Pending(Loss(value, *[self._passes] * 2), witness, is_fault))
        return is_own

    def of(self, index: int) -> Loss | None:
        pending = self._pending.get(index) or self._pending.get(None)
        return pending.loss if pending else None

    def faults(self) -> dict[int, Loss]:
        """The non-finite losses that no step has used."""
        return {
            owner or 0: pending.loss
            for owner, pending in self._pending.items()
            if pending.is_fault and not (owner is None and self._has_updated)
        }

    def after_update(self, index: int) -> None:
        self._pending.pop(index, None)
        self._has_updated = True

    def _add(self, owner: int | None, new: _Pending) -> None:
        if earlier := self._pending.get(owner):
            loss = Loss(earlier.loss.value + new.loss.value, earlier.loss.first_pass, self._passes)
            new = _Pending(loss, new.witness, earlier.is_fault or new.is_fault)
        self._pending[owner] = new

    def _witness_among(self, parameters: Iterable[nn.Parameter]) -> _Witness | None:
        for parameter in parameters:
            if (gradient := parameter.grad) is not None:
                earlier, version = self._earlier.get(id(parameter), (None, 0))
                if gradient is not earlier or gradient._version != version:
                    return _Witness(parameter, gradient)
        return None
