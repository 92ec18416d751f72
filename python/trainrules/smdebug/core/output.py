"""Turns a hook's tensors into what its collections ask to be saved, and writes that."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trainrules.smdebug.core.reductions import Reduction, figures_of, reduce
from trainrules.smdebug.core.tensorboard_copy import TensorBoardCopy
from trainrules.values import Array, Bits, Mode, Saved, Statistics, UnitShares
from trainrules.writer import Writer


class Arrays:
    """How to get at a framework's tensors. This one serves all that convert to NumPy."""

    is_std_of_sample = False

    def hold(self, value: Any) -> Any:
        """Something with a `shape` that can be kept without a copy."""
        return value if hasattr(value, "shape") else np.asarray(value)

    def copy(self, tensor: Any) -> Array | Bits:
        return np.array(tensor)

    def dtype(self, tensor: Any) -> str:
        return str(getattr(tensor.dtype, "name", tensor.dtype))

    def widen(self, tensor: Any) -> Any:
        """Flat and as floats, wherever it is best reduced."""
        return np.asarray(tensor).astype(np.float64).ravel()

    def units(self, tensor: Any) -> Sequence[UnitShares]:
        """Of a layer's output that may be a ReLU's, if the axis of its units is known."""
        return ()


class Moment(NamedTuple):
    step: int
    mode: Mode
    mode_step: int


class Wish(NamedTuple):
    """What to save of one tensor."""

    collections: Sequence[str]
    whole: bool = True
    reductions: Sequence[Reduction] = ()
    shape: bool = False
    tensorboard_tag: str | None = None


class Worker(NamedTuple):
    name: str
    rank: int
    peers: int  # It is among them.


class Output:
    """One worker's files."""

    def __init__(
        self, out_dir: Path, worker: Worker, arrays: Arrays, tensorboard_dir: Path | None
    ) -> None:
        self._arrays = arrays
        self.writer = Writer(
            out_dir, worker=worker.name, rank=worker.rank, workers=worker.peers, when_full="wait"
        )
        self._tensorboard = None
        if tensorboard_dir is not None:
            is_beside_data = tensorboard_dir.is_relative_to(out_dir)
            if worker.peers > 1:
                tensorboard_dir /= f"rank_{worker.rank}"
            self._tensorboard = TensorBoardCopy(tensorboard_dir, worker.rank, is_beside_data)

    def save(
        self, name: str, tensor: Any, wish: Wish, moment: Moment, wall_time: float | None = None
    ) -> None:
        shape = tuple(int(size) for size in tensor.shape)
        if 0 in shape:
            return
        dtype = self._arrays.dtype(tensor)
        is_real = dtype == "bool" or dtype.startswith(("float", "bfloat", "int", "uint"))
        values, size = [], 0
        if wish.whole or (wish.reductions and not is_real):
            whole = self._arrays.copy(tensor)
            size = (whole.array if isinstance(whole, Bits) else whole).nbytes
            values.append(Saved(name, whole, wish.collections))
        if wish.reductions and is_real:
            with np.errstate(all="ignore"):
                elements = self._arrays.widen(tensor)
                if not wish.whole:
                    figures = figures_of(elements)
                    may_be_relu = "layers" in wish.collections and figures.get("min") == 0
                    units = self._arrays.units(tensor) if may_be_relu else ()
                    statistics = Statistics(shape, dtype, figures, units)
                    values.append(Saved(name, statistics, wish.collections))
                for one in wish.reductions:
                    number = reduce(elements, one, of_sample=self._arrays.is_std_of_sample)
                    values.append(Saved(one.saved_name(name), number, wish.collections))
        elif wish.shape and not values:
            values.append(Saved(name, Statistics(shape, dtype), wish.collections))

        now = time.time() if wall_time is None else wall_time
        tensorboard, tag, shown = self._tensorboard, wish.tensorboard_tag, None
        if tensorboard and tag and is_real:
            shown = values[0].value if values else None
            if not isinstance(shown, np.ndarray):
                shown = self._arrays.copy(self._arrays.widen(tensor))

        def on_writing_thread() -> list[Saved]:
            if tensorboard and tag and isinstance(shown, np.ndarray):
                tensorboard.add(tag, shown, moment.step, moment.mode, now)
            return values

        self.writer.write(
            moment.step,
            on_writing_thread,
            mode=moment.mode,
            mode_step=moment.mode_step,
            size=max(size, shown.nbytes if isinstance(shown, np.ndarray) else 0),
            wall_time=now,
        )
