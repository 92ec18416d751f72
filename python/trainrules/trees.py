"""Saves trees of arrays, for JAX and any loop that no hook can follow."""

import functools
import math
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from trainrules.control import Control
from trainrules.profiling import Profile, Profiler
from trainrules.safety import Guard
from trainrules.values import Bits, Mode, Saved, Statistics, statistics_of
from trainrules.watching.options import DEFAULT_INTERVAL, Options
from trainrules.writer import Writer

_FIGURES = ("nan_count", "inf_count", "zero_count", "min", "max", "mean", "std", "abs_mean")


def _leaves(tree: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if hasattr(tree, "_asdict"):
        tree = tree._asdict()
    if jax := sys.modules.get("jax"):  # It knows the classes of Flax, Equinox and the like.
        for keys, leaf in jax.tree_util.tree_flatten_with_path(tree)[0]:
            yield jax.tree_util.keystr(keys, simple=True, separator="."), leaf
    elif isinstance(tree, Mapping | list | tuple):
        for key, branch in tree.items() if isinstance(tree, Mapping) else enumerate(tree):
            yield from _leaves(branch, (*path, str(key)))
    else:
        yield ".".join(path), tree


def _is_jax(array: Any) -> bool:
    return "jax" in sys.modules and isinstance(array, sys.modules["jax"].Array)


def _float_arrays(tree: Any) -> dict[str, Any]:
    """JAX's arrays stay on their device, and any other becomes a copy in NumPy."""
    arrays = {}
    for name, leaf in _leaves(tree):
        if "float" not in str(getattr(leaf, "dtype", "")) or not math.prod(leaf.shape):
            continue
        if hasattr(leaf, "detach"):
            leaf = leaf.detach().cpu()
            leaf = (leaf.float() if leaf.element_size() < 4 else leaf).numpy()
        arrays[name] = leaf if _is_jax(leaf) else np.array(leaf)
    return arrays


def _reduce_jax(array: Any) -> Any:
    from jax import numpy as jnp

    array = array.astype(jnp.float64 if array.dtype == jnp.float64 else jnp.float32)
    finite = jnp.isfinite(array)
    clean = jnp.where(finite, array, 0)
    scale = jnp.clip(jnp.abs(clean).max(), 1e-30, 1e30)  # Keeps the squares in range.
    scaled = clean / scale
    return jnp.stack(
        [
            jnp.isnan(array).sum(),
            jnp.isinf(array).sum(),
            (array == 0).sum(),
            array.min(where=finite, initial=jnp.inf),
            array.max(where=finite, initial=-jnp.inf),
            scale * scaled.mean(where=finite),
            scale * scaled.std(where=finite),
            scale * jnp.abs(scaled).mean(where=finite),
        ]
    )


@functools.cache
def _reduce_all_jax() -> Any:
    import jax

    return jax.jit(lambda arrays: jax.tree.map(_reduce_jax, arrays))


def _whole(array: Any) -> Any:
    array = np.asarray(array)
    is_foreign = array.dtype.name.startswith(("bfloat", "float8"))
    return Bits(array.dtype.name, array.view(f"u{array.itemsize}")) if is_foreign else array


class _Measured:
    """A tree's statistics. JAX computes them in one program, which nobody waits for here."""

    def __init__(self, title: str, tree: Any, whole: Sequence[re.Pattern[str]] = ()) -> None:
        self.title = title
        arrays = _float_arrays(tree)
        on_device = {name: array for name, array in arrays.items() if _is_jax(array)}
        self._rows = _reduce_all_jax()(on_device) if on_device else {}
        self._outlines = {name: (one.shape, one.dtype.name) for name, one in arrays.items()}
        self._on_host = {name: one for name, one in arrays.items() if name not in on_device}
        # A copy, because the next step may be given the original's memory.
        self._whole = {
            name: array.copy()
            for name, array in arrays.items()
            if any(pattern.search(self._name(name)) for pattern in whole)
        }
        self.size = sum(one.nbytes for one in (self._on_host | self._whole).values())

    @functools.cached_property
    def statistics(self) -> dict[str, Statistics]:
        result = {}
        for name, (shape, dtype) in self._outlines.items():
            if name in self._on_host:
                result[name] = statistics_of(self._on_host[name])
            else:
                figures = zip(_FIGURES, np.asarray(self._rows[name]).tolist(), strict=True)
                known = {figure: value for figure, value in figures if math.isfinite(value)}
                result[name] = Statistics(shape, dtype, known)
        return result

    def values(self) -> Iterator[Saved]:
        for name, statistics in self.statistics.items():
            is_bias = self.title == "weights" and name.rpartition(".")[2] in ("bias", "b")
            value = _whole(self._whole[name]) if name in self._whole else statistics
            yield Saved(self._name(name), value, ["biases" if is_bias else self.title])

    def _name(self, leaf: str) -> str:
        return f"{self.title}/{leaf}" if leaf else self.title


def _update_ratios(weights: _Measured, updates: _Measured) -> Iterator[Saved]:
    for name, update in updates.statistics.items():
        size = weights.statistics.get(name, Statistics(())).figures.get("abs_mean")
        if size and "abs_mean" in update.figures:
            yield Saved(f"update_ratio/{name}", update.figures["abs_mean"] / size)


class TreeWatcher:
    """Call it once for each step, outside `jit`. `trainrules.watch_trees` makes one."""

    def __init__(self, writer: Writer, options: Options, rank: int) -> None:
        self.should_stop = False
        self._writer, self._options = writer, options
        self._guard = Guard("a step's arrays were not saved")
        self._control = Control(writer.out_dir)
        framework: Any = "jax" if "jax" in sys.modules else None
        self._profiler = Profiler(writer.out_dir, framework, options.profiles, rank=rank)
        self._whole_until = 0
        writer.before_close = self._profiler.close
        self._profiler.begin_step(0)

    def saves(self, step: int) -> bool:
        """Whether the trees of that step are wanted, for a loop that can spare making them."""
        return step % self._options.interval == 0 or step < self._whole_until

    def __call__(
        self,
        step: int,
        *,
        weights: Any = None,
        gradients: Any = None,
        updates: Any = None,
        activations: Any = None,
        mode: Mode = "train",
        **scalars: Any,
    ) -> None:
        """Saves the scalars, such as `loss` and `learning_rate`, and at the interval the trees."""
        with self._guard:
            step = int(step)
            numbers = {
                name: value.copy() if _is_jax(value) else float(value)
                for name, value in scalars.items()
            }
            trees = {"activations": activations, "gradients": gradients, "weights": weights}
            whole = [re.compile("")] if step < self._whole_until else self._options.whole_names
            is_saved = self.saves(step)
            measured = [_Measured(*item, whole) for item in trees.items() if is_saved]
            changes = _Measured("updates", updates if is_saved else None)

            def values() -> Iterator[Saved]:
                yield from (Saved(name, np.asarray(one).item()) for name, one in numbers.items())
                for tree in measured:
                    yield from tree.values()
                if measured:
                    yield from _update_ratios(measured[-1], changes)

            size = sum(tree.size for tree in (*measured, changes))
            self._writer.write(step, values, mode=mode, size=size)
            if mode == "train":
                self._end_step(step)

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def __enter__(self) -> "TreeWatcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _end_step(self, step: int) -> None:
        for request in self._control.poll():
            if request.ask == "tensors":
                self._whole_until = step + 1 + request.steps
            elif request.ask == "profile":
                self._profiler.request(request.steps)
            else:
                self.should_stop, self._writer.default_outcome = True, "stopped"
        self._profiler.begin_step(step + 1)


def watch_trees(
    out_dir: str | os.PathLike[str],
    *,
    interval: int = DEFAULT_INTERVAL,
    tensors: str | Sequence[str] = (),
    profile: Profile | Sequence[Profile] = (),
    rank: int = 0,
    workers: int = 1,
) -> TreeWatcher:
    """Returns a function that saves a step's scalars and trees of arrays into `out_dir`."""
    options = Options(interval=interval, tensors=tensors, profile=profile)
    return TreeWatcher(Writer(out_dir, rank=rank, workers=workers), options, rank)
