"""smdebug's reductions: their names in files, and their values.

`elements` is a flat, non-empty float array of NumPy or PyTorch. Only what both have is used.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

REDUCTIONS = ("min", "max", "mean", "std", "variance", "sum", "prod")
NORMS = ("l1", "l2")
_PREFIX = "smdebug/reductions/"


class Reduction(NamedTuple):
    name: str
    of_absolute: bool

    def saved_name(self, tensor_name: str) -> str:
        return f"{_PREFIX}{'abs_' if self.of_absolute else ''}{self.name}/{tensor_name}"


def split_saved_name(saved_name: str) -> tuple[str, Reduction | None]:
    """The tensor's name, and which of its reductions this is, if any."""
    operation, slash, base = saved_name.removeprefix(_PREFIX).partition("/")
    if not saved_name.startswith(_PREFIX) or not slash:
        return saved_name, None
    return base, Reduction(operation.removeprefix("abs_"), operation.startswith("abs_"))


def reduce(elements: Any, reduction: Reduction, *, of_sample: bool = False) -> float:
    """Over all elements, so NaN and Inf pass through. A sample's variance divides by n - 1."""
    if reduction.of_absolute or reduction.name == "l1":
        elements = abs(elements)
    match reduction.name:
        case "l1":
            return float(elements.sum())
        case "l2":
            return math.sqrt(float((elements**2).sum()))
        case "std" | "variance":
            squares = float(((elements - elements.mean()) ** 2).sum())
            divisor = len(elements) - of_sample
            variance = squares / divisor if divisor else math.nan
            return math.sqrt(variance) if reduction.name == "std" else variance
    return float(getattr(elements, reduction.name)())


def figures_of(elements: Any) -> dict[str, float]:
    """What the rules go by: the `figures` of `trainrules.values.Statistics`."""
    finite = elements[abs(elements) < math.inf]
    nans = int((elements != elements).sum())
    figures: dict[str, float] = {
        "nan_count": nans,
        "inf_count": len(elements) - len(finite) - nans,
        "zero_count": int((finite == 0).sum()),
    }
    if len(finite):
        for name in ("min", "max", "mean", "std"):
            figures[name] = reduce(finite, Reduction(name, False))
        figures["abs_mean"] = reduce(finite, Reduction("mean", True))
    return figures


def from_statistics(statistics: Mapping[str, float], reduction: Reduction) -> float | None:
    """None if the statistics, which are over the finite elements, do not tell."""
    key = reduction.name
    if reduction.of_absolute and key not in NORMS:
        key = "l1" if key == "sum" else f"abs_{key}"
    if statistics.get("nan_count") or statistics.get("has_nan"):
        return math.nan
    if statistics.get("inf_count") or statistics.get("finite") == 0:
        # The infinities' signs are not kept.
        return math.inf if key in ("l1", "l2", "abs_mean", "abs_max") else math.nan
    return statistics.get(key)
