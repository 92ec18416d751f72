"""Follows a job to the optimizers that it makes after `watch`."""

import weakref
from collections.abc import Sequence
from typing import Any

from torch import nn

from trainrules.watching.structure import parameters_of, unwrap_optimizer


class Optimizers:
    def __init__(self, model: nn.Module, given: Sequence[Any]) -> None:
        self.watched = list(given)
        self._model = model
        self._foreign: weakref.WeakSet[Any] = weakref.WeakSet()
        self._replaced: weakref.WeakSet[Any] = weakref.WeakSet()

    def follow(self, optimizer: Any) -> None:
        """One that trains the model takes the place of another with its parameters, or joins."""
        if optimizer in self._foreign or unwrap_optimizer(optimizer) in self.watched:
            return
        trained = set(parameters_of(optimizer))
        if trained.isdisjoint(self._model.parameters()):
            self._foreign.add(optimizer)
            return
        # One that comes back was not replaced after all: the two take turns.
        for index, earlier in enumerate([] if optimizer in self._replaced else self.watched):
            if not trained.isdisjoint(parameters_of(earlier)):
                self._replaced.add(earlier)
                self.watched[index] = optimizer
                return
        self.watched.append(optimizer)
