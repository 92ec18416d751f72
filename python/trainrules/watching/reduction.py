"""Reduces many tensors to their statistics on their own device, in few kernels.

A GPU has a kernel of its own for this. Elsewhere, tensors are cut into pieces, and pieces of one
length are stacked and reduced together, since a model has few distinct sizes.
"""

import functools
import importlib
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import torch

from trainrules.safety import logger
from trainrules.watching.transfer import Transfer

# float32 counts exactly up to 2**24. On a CPU, a piece and its temporaries should stay in cache.
_DEVICE_PIECE = 1 << 24
_HOST_PIECE = 1 << 17
_MOST_HELD_PIECES = 4


class _Row(NamedTuple):
    """Of a piece's finite elements. The last three are of them divided by `scale`."""

    count_finite: float
    nans: float
    non_zeros: float
    low: float
    high: float
    scale: float
    mean: float
    squared_deviations: float
    magnitudes: float


def _reduce_rows(rows: torch.Tensor) -> torch.Tensor:
    """One `_Row` for each row. It does not change its argument."""
    wide = torch.float64 if rows.dtype == torch.float64 else torch.float32
    if rows.is_cpu or rows.element_size() == 1:
        rows = rows.to(wide)
    finite = None
    if rows.is_cpu:
        low, high = rows.amin(1), rows.amax(1)
    # Only on a CPU can the masks be spared, as only there does asking cost no wait.
    if rows.is_cpu and math.isfinite((high - low).sum()):
        count, nans = torch.full_like(low, rows.shape[1]), torch.zeros_like(low)
    else:
        limit = torch.finfo(rows.dtype).max
        low = rows.nan_to_num(limit, limit, limit).amin(1).to(wide)
        high = rows.nan_to_num(-limit, -limit, -limit).amax(1).to(wide)
        nans = rows.isnan().sum(1, dtype=wide)
        original, rows = rows, rows.nan_to_num(0, 0, 0)
        finite = rows == original
        count = finite.sum(1, dtype=wide)
    # Squares of a vanishing or an exploding gradient would leave float32's range.
    scale = torch.maximum(high, -low).clamp_min_(torch.finfo(wide).tiny)
    non_zeros = rows.sign().abs_().sum(1, dtype=wide)
    scaled = rows / scale[:, None]
    mean = scaled.sum(1) / count
    magnitudes = scaled.abs().sum(1)
    scaled -= mean[:, None]
    if finite is not None:
        scaled *= finite
    deviations = scaled.square_().sum(1)
    return torch.stack([count, nans, non_zeros, low, high, scale, mean, deviations, magnitudes], 1)


def _merge(size: int, pieces: Sequence[_Row]) -> dict[str, float]:
    count = sum(row.count_finite for row in pieces)
    nans = sum(row.nans for row in pieces)
    figures = {
        "nan_count": nans,
        "inf_count": size - count - nans,
        "zero_count": count - sum(row.non_zeros for row in pieces),
    }
    if not count:
        return figures
    rows = [row for row in pieces if row.count_finite]
    scale = max(row.scale for row in rows)
    shares = [(row, row.scale / scale) for row in rows]
    mean = sum(row.mean * share * row.count_finite for row, share in shares) / count
    deviations = sum(
        row.squared_deviations * share**2 + row.count_finite * (row.mean * share - mean) ** 2
        for row, share in shares
    )
    return figures | {
        "min": min(row.low for row in rows),
        "max": max(row.high for row in rows),
        "mean": scale * mean,
        "std": scale * math.sqrt(deviations / count),
        "abs_mean": scale * (sum(row.magnitudes * share for row, share in shares) / count),
    }


@functools.cache
def _fused_module() -> Any:
    return importlib.import_module("trainrules.watching.fused")


# To be called when the transfer is done. It gives None if the reduction failed.
Figures = Callable[[], dict[str, float] | None]


class Reducer:
    """`add` tensors, and `flush` before sealing the transfer."""

    fused_device_types: ClassVar[set[str]] = {"cuda"}

    def __init__(self, transfer: Transfer) -> None:
        self._transfer = transfer
        self._fused: dict[torch.device, Any] = {}
        self._held: dict[object, dict[int, torch.Tensor]] = defaultdict(dict)
        self._held_size = 0
        self._pieces = 0
        self._tables: list[tuple[list[int], torch.Tensor]] = []
        self._rows: dict[int, _Row] = {}

    def add(self, tensor: torch.Tensor, *, may_change: bool = False) -> Figures:
        """Unless it `may_change`, the tensor must stay as it is until `flush`."""
        if tensor.device.type in self.fused_device_types and type(tensor) is torch.Tensor:
            try:
                if figures := self._add_fused(tensor):
                    return figures
            except torch.OutOfMemoryError:
                raise
            except Exception:  # Triton is missing, or has no compiler, or no code for this GPU.
                logger.info("trainrules: reducing without Triton, which is slower", exc_info=True)
                self.fused_device_types.discard(tensor.device.type)
        limit = _HOST_PIECE if tensor.is_cpu else _DEVICE_PIECE
        flat, size, first = tensor.reshape(-1), tensor.numel(), self._pieces
        for piece in flat.split(limit) if size > limit else [flat]:
            length = piece.numel()
            key = (piece.device, piece.dtype, length)
            group = self._held[key]
            fills = (len(group) + 2) * length > limit
            group[self._pieces] = piece.clone() if may_change and not fills else piece
            self._pieces += 1
            self._held_size += length
            if fills:
                self._reduce(key)
        if self._held_size > _MOST_HELD_PIECES * limit:
            self.flush()
        return functools.partial(self._figures, size, range(first, self._pieces))

    def flush(self) -> None:
        for key in list(self._held):
            self._reduce(key)
        while self._fused:
            self._fused.popitem()[1].send(self._transfer)

    def _add_fused(self, tensor: torch.Tensor) -> Figures | None:
        fused = _fused_module()
        if tensor.dtype not in fused.DTYPES:
            return None
        if (table := self._fused.get(tensor.device)) is None:
            table = self._fused[tensor.device] = fused.Table(tensor.device)
        figures = functools.partial(table.figures, table.add(tensor), tensor.numel())
        if table.is_full:
            self._fused.pop(tensor.device).send(self._transfer)
        return figures

    def _figures(self, size: int, pieces: range) -> dict[str, float] | None:
        while self._tables:
            numbers, table = self._tables.pop()
            self._rows.update(zip(numbers, map(_Row._make, table.tolist()), strict=True))
        if not all(number in self._rows for number in pieces):
            return None
        return _merge(size, [self._rows[number] for number in pieces])

    def _reduce(self, key: object) -> None:
        try:
            self._reduce_group(self._held.pop(key))
        except Exception:
            # By the next flush, the other tensors may have changed.
            self._held.clear()
            self._held_size = 0
            raise

    def _reduce_group(self, group: dict[int, torch.Tensor]) -> None:
        pieces = list(group.values())
        self._held_size -= len(pieces) * pieces[0].numel()
        rows = torch.stack(pieces) if len(pieces) > 1 else pieces[0][None]
        self._tables.append((list(group), self._transfer.start(_reduce_rows(rows))))
