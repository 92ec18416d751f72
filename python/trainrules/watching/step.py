"""What is gathered of one training step, while it is still on its way from the device."""

import functools
import math
import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

from trainrules.values import Mode, Saved, Statistics, UnitShares
from trainrules.watching.reduction import Figures, Reducer
from trainrules.watching.transfer import Transfer, dtype_name, whole_value

# As in the rule dead_relu.
_LEAST_ACTIVE_SHARE = 0.01


class Units(NamedTuple):
    """For each unit, how many of its elements lie from `low` to `high`."""

    low: float
    high: float
    counts: torch.Tensor


class _Tensor(NamedTuple):
    collection: str
    shape: tuple[int, ...]
    dtype: str
    figures: Figures
    units: Units | None


def _unit_values(name: str, size: int, units: Units) -> tuple[UnitShares, Saved]:
    shares = units.counts.numpy() / (size / units.counts.numel())
    if units.low == -math.inf:
        title, active = "dead_units", 1 - shares
    else:
        title, active = "saturated_units", shares
    idle = float((active < _LEAST_ACTIVE_SHARE).mean())
    return UnitShares(units.low, units.high, shares), Saved(
        f"{title}/{name.partition('/')[2]}", idle
    )


class Step:
    def __init__(
        self,
        number: int,
        *,
        is_saved: bool = False,
        whole: Sequence[re.Pattern[str]] = (),
        mode: Mode = "train",
    ) -> None:
        self.number = number
        self.mode = mode
        self.time = 0.0
        self.is_saved = is_saved  # Whether tensors are, besides the scalars.
        self.transfer = Transfer()
        self.scale: torch.Tensor | None = None
        self.losses: dict[str, float] = {}  # Still multiplied by the scale.
        self.scalars: dict[str, Any] = {}
        self.later: list[Callable[[], Iterator[Saved]]] = []
        # Those whose measured output could take a gradient.
        self.differentiable_layers: set[torch.nn.Module] = set()
        self._whole_names = whole
        self._whole: dict[str, tuple[str, torch.Tensor]] = {}
        self._tensors: dict[str, _Tensor] = {}

    @functools.cached_property
    def _reducer(self) -> Reducer:
        return Reducer(self.transfer)

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def add_scalar(self, name: str, value: Any) -> None:
        is_tensor = isinstance(value, torch.Tensor)
        self.scalars[name] = self.transfer.start(value.reshape(())) if is_tensor else float(value)

    def add_tensor(
        self,
        name: str,
        collection: str,
        tensor: torch.Tensor,
        *,
        may_change: bool = False,
        units: Units | None = None,
    ) -> None:
        if any(pattern.search(name) for pattern in self._whole_names):
            self._whole[name] = (collection, self.transfer.start(tensor))
        if units:
            units = units._replace(counts=self.transfer.start(units.counts))
        figures = self._reducer.add(tensor, may_change=may_change)
        shape, dtype = tuple(tensor.shape), dtype_name(tensor)
        self._tensors[name] = _Tensor(collection, shape, dtype, figures, units)

    def forget_activations(self) -> None:
        for name in [
            name for name, one in self._tensors.items() if one.collection == "activations"
        ]:
            del self._tensors[name]

    def reduce(self) -> None:
        """Call it before the tensors that were added can change."""
        self._reducer.flush()

    def end(self) -> None:
        self.transfer.seal()
        self.differentiable_layers.clear()
        self.time = time.time()

    # The rest needs the transfer to be done.

    def values(self) -> list[Saved]:
        """The scalars and all statistics, with each cause before its effects."""
        activations: list[Saved] = []
        parameters: list[Saved] = []
        norms, is_complete = [], True
        for name, tensor in self._tensors.items():
            figures = tensor.figures()
            if figures is None:
                is_complete = False
                continue
            shares = []
            if tensor.units:
                unit_shares, summary = _unit_values(name, math.prod(tensor.shape), tensor.units)
                shares.append(unit_shares)
                activations.append(summary)
            statistics = Statistics(tensor.shape, tensor.dtype, figures, shares)
            group = activations if tensor.collection == "activations" else parameters
            group.append(Saved(name, statistics, [tensor.collection]))
            if tensor.collection == "gradients":
                norms.append(_norm(math.prod(tensor.shape), figures))

        scalars = {name: float(value) for name, value in self.scalars.items()}
        scale = 1.0 if self.scale is None else scalars.setdefault("loss_scale", float(self.scale))
        if scale > 0:  # A scale that has fallen to 0 hides the loss.
            scalars = {name: loss / scale for name, loss in self.losses.items()} | scalars
        if norms and is_complete:
            scalars.setdefault("grad_norm", math.hypot(*norms))
        values = activations + [Saved(*item) for item in scalars.items()] + parameters
        return values + [saved for source in self.later for saved in source()]

    def whole_tensors(self) -> dict[str, Saved]:
        return {
            name: Saved(name, whole_value(host), [collection])
            for name, (collection, host) in self._whole.items()
        }

    @property
    def size(self) -> int:
        """About the bytes that it holds."""
        return 256 * len(self._tensors) + sum(host.nbytes for _, host in self._whole.values())


def _norm(size: int, figures: dict[str, float]) -> float:
    if figures["nan_count"] or figures["inf_count"]:
        return math.nan if figures["nan_count"] else math.inf
    return math.sqrt(size) * math.hypot(figures["mean"], figures["std"])
