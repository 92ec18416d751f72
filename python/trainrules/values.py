"""What a hook can save. None of it depends on a framework."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mode: TypeAlias = Literal["train", "eval", "predict", "global"]

# The order is the file format's, so names may only be appended.
STATISTICS = (
    *("nan_count", "inf_count", "zero_count", "min", "max", "mean", "std", "l2"),
    *("abs_mean", "abs_max", "sum", "l1", "finite", "has_nan"),
)


@dataclass(frozen=True)
class UnitShares:
    """For each channel or feature, the share of its elements from `low` to `high`."""

    low: float
    high: float
    shares: Array


@dataclass(frozen=True)
class Statistics:
    """A tensor without its elements. With no `figures`, it saves only the shape.

    The keys of `figures` are any of STATISTICS. From "min" to "l1" they are over the finite
    elements, and "std" is the population's. Readers work out those that follow from the others.
    `dtype` is spelt as in NumPy, or empty if unknown.
    """

    shape: Sequence[int]
    dtype: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)
    units: Sequence[UnitShares] = ()


@dataclass(frozen=True)
class Bits:
    """A whole tensor of a type that NumPy lacks, such as "bfloat16", as integers of its width."""

    dtype: str
    array: Array


class Frame(NamedTuple):
    path: str
    line: int
    function: str
    source_line: str


@dataclass(frozen=True)
class Origin:
    """What made a non-finite value. It becomes the `context.origin` of an alert on that value."""

    op_type: str
    op_name: str = ""
    device: str = ""
    stack: Sequence[Frame] = ()  # Outermost first.


class Saved(NamedTuple):
    """One value of one series. With no `collections`, the name tells what it is."""

    name: str
    value: float | Array | Bits | Statistics
    collections: Sequence[str] = ()
    origin: Origin | None = None


def statistics_of(array: Array) -> Statistics:
    """Reduces an array that is already in host memory."""
    elements = array.astype(np.float64).ravel()
    finite = elements[np.isfinite(elements)]
    nans = int(np.isnan(elements).sum())
    figures: dict[str, float] = {
        "nan_count": nans,
        "inf_count": elements.size - finite.size - nans,
        "zero_count": finite.size - int(np.count_nonzero(finite)),
    }
    if finite.size:
        scale = float(np.abs(finite).max()) or 1.0  # Keeps the squares in range.
        scaled = finite / scale
        figures |= {
            "min": finite.min(),
            "max": finite.max(),
            "mean": scale * float(scaled.mean()),
            "std": scale * float(scaled.std()),
            "abs_mean": scale * float(np.abs(scaled).mean()),
        }
    return Statistics(array.shape, array.dtype.name, figures)
