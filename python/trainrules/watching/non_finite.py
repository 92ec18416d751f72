"""Notices when a job's numbers stop being finite, and finds out why while it still can."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from trainrules.safety import Guard, logger, write_whole
from trainrules.values import Origin
from trainrules.watching.calls import Call, Calls
from trainrules.watching.options import Method
from trainrules.watching.origin import is_finite, last_spoilt_layer, replayed_origin, users_stack
from trainrules.watching.probes import Probes
from trainrules.watching.structure import is_distributed, is_sharded, local_elements

_MOST_EPISODES = 3
_STEPS_TO_RECOVER = 10  # As in the rule non_finite.
# A scaler overflows a few times in a row while it looks for its scale.
_SUSPICIOUS_FALLS = (5, 10, 20, 40)


class Episode(NamedTuple):
    step: int
    origin: Origin | None


def _are_finite(tensors: Sequence[torch.Tensor | None]) -> bool:
    present = [one for one in map(local_elements, tensors) if one is not None]
    if len(present) < 2:
        total = sum(float(one.sum()) for one in present)
    else:
        norms = [norm.to(present[0].device) for norm in torch._foreach_norm(present)]
        total = float(torch.stack(norms).sum())
    return math.isfinite(total) or all(map(is_finite, present))  # The total may overflow.


class Investigator:
    def __init__(
        self,
        model: nn.Module,
        calls: Calls,
        folder: Path,
        *,
        method: Method,
        check_gradients: bool | None,
        keep_batch: bool,
    ) -> None:
        self.episode: Episode | None = None
        self.batch: Any = None
        self._model, self._folder, self._keeps_batch = model, folder, keep_batch
        self._guard = Guard("the origin of a non-finite value was not found")
        if method == "auto":
            method = "probe" if is_sharded(model) else "replay"
        self._method = method
        self._probes = Probes(model, calls, self._guard) if method == "probe" else None
        self._checks_gradients = check_gradients
        self._parameters: list[nn.Parameter] = []
        self._episodes = 0
        self._last_bad_step = 0
        self._has_scaler = False
        self._scale = 0.0
        self._falls = 0
        self._suspects_gradients = False
        self._unexplained: tuple[Origin | None, Sequence[Call]] | None = None

    def after_backward(self, step: int, loss: float, calls: Sequence[Call]) -> None:
        """The weights are still those that the step began with."""
        if not math.isfinite(loss):
            if self._is_news(step) and calls:
                self._begin(step, self._origin_of_loss(calls), calls)
        elif self._gradients_are_bad() and self._is_news(step):
            origin = None
            with self._guard:
                origin = self._replay(calls, backward=True)
            if origin:
                self._begin(step, origin, calls)
            elif not self._unexplained:
                # All-reduce spreads one worker's fault, which that worker will name.
                knows = not is_distributed() and self._method != "off"
                layer = last_spoilt_layer(self._model, gradients=True) if knows else None
                self._unexplained = (layer, calls)
        if self._probes:
            self._probes.clear()

    def before_update(self, step: int, loss: float, *, has_scaler: bool) -> None:
        self._has_scaler = has_scaler
        # With a scaler, gradients that are finite at the scale 1 have merely overflowed.
        if not math.isfinite(loss) or (self._unexplained and not has_scaler):
            origin, calls = self._unexplained or (None, ())
            if self._is_news(step):
                self._begin(step, origin, calls)
        elif self.episode and step - self._last_bad_step > _STEPS_TO_RECOVER:
            self.episode = None
        self._unexplained, self._suspects_gradients = None, False

    def note_scale(self, step: int, scale: float) -> None:
        self._falls = self._falls + 1 if scale < self._scale else 0
        self._scale = scale
        self._suspects_gradients |= self._falls in _SUSPICIOUS_FALLS
        if self._falls > 1:
            self._last_bad_step = max(self._last_bad_step, step)

    def close(self) -> None:
        if self._probes:
            self._probes.close()

    def _is_news(self, step: int) -> bool:
        self._last_bad_step = step
        return self.episode is None and self._episodes < _MOST_EPISODES

    def _gradients_are_bad(self) -> bool:
        if not self._parameters:
            self._parameters = [one for one in self._model.parameters() if one.requires_grad]
        if self._suspects_gradients if self._has_scaler else self._checks_gradients:
            return not _are_finite([parameter.grad for parameter in self._parameters])
        if self._has_scaler or self._checks_gradients is False:
            return False
        # A NaN flows back to the first layer, and on a CPU a look at that costs no wait.
        first = next((one.grad for one in self._parameters if one.grad is not None), None)
        return first is not None and first.is_cpu and not _are_finite([first])

    def _replay(self, calls: Sequence[Call], *, backward: bool) -> Origin | None:
        if self._method != "replay" or is_sharded(self._model):
            return None
        return replayed_origin(self._model, calls, backward=backward)

    def _origin_of_loss(self, calls: Sequence[Call]) -> Origin | None:
        if self._method == "off":
            return None
        with self._guard:
            if weights := last_spoilt_layer(self._model, gradients=False):
                return weights
            if self._probes or is_sharded(self._model):
                return self._probes.origin() if self._probes else None
            outside = Origin("the loss function, or its targets", stack=users_stack())
            return self._replay(calls, backward=False) or outside
        return None

    def _begin(self, step: int, origin: Origin | None, calls: Sequence[Call]) -> None:
        self.episode = Episode(step, origin)
        self._episodes += 1
        source = f", from {origin.op_type} {origin.op_name}".rstrip() if origin else ""
        logger.warning("trainrules: step %d has a non-finite value%s", step, source)
        if not self._keeps_batch:
            return
        inputs = [{"args": call.args, "kwargs": call.kwargs} for call in calls]
        kept = {"version": 1, "step": step, "inputs": inputs, "batch": self.batch}
        with Guard("the batch was not kept"):
            write_whole(
                self._folder / f"non_finite-step-{step}.pt", lambda to: torch.save(kept, to)
            )
