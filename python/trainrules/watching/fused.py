"""Reduces a tensor on a GPU in one kernel, which reads each element once. It needs Triton."""

import math
from typing import Any

import torch
import triton
import triton.language as tl

from trainrules.watching.transfer import Transfer

DTYPES = (torch.float32, torch.float16, torch.bfloat16)
_PROGRAMS = 512
_BLOCK = 1024
_TENSORS_IN_A_TABLE = 64
_SUMS, _COLUMNS = 6, 8


# Triton would take annotations for types of its own.
@triton.jit(do_not_specialize=["row"])  # type: ignore
def _kernel(elements, size, table, row, programs: tl.constexpr, block: tl.constexpr):  # type: ignore  # noqa: ANN001, ANN202
    finites = tl.zeros([block], tl.int32)
    nans = tl.zeros([block], tl.int32)
    zeros = tl.zeros([block], tl.int32)
    # In float64, neither a vanishing nor an exploding square leaves the range.
    total = tl.zeros([block], tl.float64)
    squares = tl.zeros([block], tl.float64)
    magnitudes = tl.zeros([block], tl.float64)
    low = tl.full([block], float("inf"), tl.float32)
    negated_high = tl.full([block], float("inf"), tl.float32)
    start = tl.program_id(0).to(tl.int64) * block
    while start < size:
        places = start + tl.arange(0, block)
        x = tl.load(elements + places, places < size, float("inf")).to(tl.float32)
        is_finite = tl.abs(x) < float("inf")
        finites += is_finite.to(tl.int32)
        nans += (x != x).to(tl.int32)
        zeros += (x == 0).to(tl.int32)
        wide = tl.where(is_finite, x, 0.0).to(tl.float64)
        total += wide
        squares += wide * wide
        magnitudes += tl.abs(wide)
        low = tl.minimum(low, tl.where(is_finite, x, float("inf")))
        negated_high = tl.minimum(negated_high, tl.where(is_finite, -x, float("inf")))
        start += programs * block
    # Atomic sums would round differently each time, and an unchanged weight would seem to move.
    out = table + (row * programs + tl.program_id(0)) * 8
    tl.store(out, tl.sum(finites).to(tl.float64))
    tl.store(out + 1, tl.sum(nans).to(tl.float64))
    tl.store(out + 2, tl.sum(zeros).to(tl.float64))
    tl.store(out + 3, tl.sum(total))
    tl.store(out + 4, tl.sum(squares))
    tl.store(out + 5, tl.sum(magnitudes))
    tl.store(out + 6, tl.min(low).to(tl.float64))
    tl.store(out + 7, tl.min(negated_high).to(tl.float64))


class Table:
    """The partial results of several tensors on one device."""

    def __init__(self, device: torch.device) -> None:
        shape = (_TENSORS_IN_A_TABLE, _PROGRAMS, _COLUMNS)
        self._parts: Any = torch.empty(shape, dtype=torch.float64, device=device)
        self._count = 0
        self._results: Any = None

    @property
    def is_full(self) -> bool:
        return self._count == _TENSORS_IN_A_TABLE

    def add(self, tensor: torch.Tensor) -> int:
        """Returns its row."""
        with torch.cuda.device_of(tensor):
            arguments = (tensor.contiguous(), tensor.numel(), self._parts, self._count)
            _kernel[_PROGRAMS,](*arguments, _PROGRAMS, _BLOCK, num_warps=8, enable_fp_fusion=True)
        self._count += 1
        return self._count - 1

    def send(self, transfer: Transfer) -> None:
        parts, self._parts = self._parts[: self._count], None
        results = torch.cat([parts[..., :_SUMS].sum(1), parts[..., _SUMS:].amin(1)], 1)
        self._results = transfer.start(results)

    def figures(self, row: int, size: int) -> dict[str, float] | None:
        if self._results is None:
            return None
        if not isinstance(self._results, list):
            self._results = self._results.tolist()
        count, nans, zeros, total, squares, magnitudes, low, negated_high = self._results[row]
        figures = {"nan_count": nans, "inf_count": size - count - nans, "zero_count": zeros}
        if not count:
            return figures
        mean = total / count
        variance = 0 if low == -negated_high else max(squares / count - mean * mean, 0)
        return figures | {
            "min": low,
            "max": -negated_high,
            "mean": mean,
            "std": math.sqrt(variance),
            "abs_mean": magnitudes / count,
        }
