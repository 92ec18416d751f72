"""One run's saved tensors, while the job goes on or afterwards."""

import functools
import math
import os
import re
import threading
import time
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from trainrules.safety import logger
from trainrules.smdebug.core.collection import Collection, as_list
from trainrules.smdebug.core.modes import ModeKeys, as_mode
from trainrules.smdebug.core.tensor import GLOBAL, StepState, Tensor
from trainrules.smdebug.exceptions import (
    MissingCollectionFiles,
    NoMoreData,
    StepUnavailable,
    TensorUnavailable,
)
from trainrules.smdebug.trials.exporter import Exporter, Line
from trainrules.smdebug.trials.index import Index, Save
from trainrules.values import Array
from trainrules.writer import flush_writers_in

_POLL_SECONDS = 0.25
# After a look that took longer the next is put off, so that looking never takes most of the time.
_CHEAP_SECONDS = 0.25


class Trial:
    """See `create_trial`. While `dynamic_refresh` is set, it looks for new steps as it is asked."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        name: str | None = None,
        range_steps: tuple[int | None, int | None] | None = None,
        *,
        run: str | None = None,
        config: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        self.path = str(path) if "://" in str(path) else str(Path(path).expanduser().absolute())
        self.name = name or Path(self.path).name
        self.range_steps = range_steps
        self.dynamic_refresh = True
        self.logger = logger
        self.problems: list[dict[str, Any]] = []  # As in the JSON of `rules run`.
        config = config and Path(config).expanduser().absolute()
        self._settings: dict[str, Any] = {"run": run, "config": config, "timeout": timeout}
        self._lock = threading.RLock()
        self._is_callers_job = False
        self._changed = time.monotonic()
        self._next_look = -math.inf
        self._connect()
        folder = Path(self.path)
        while not self._index.files and timeout is not None and not self._has_timed_out:
            time.sleep(_POLL_SECONDS)
            self._look()
        # A hook makes its folder before it has anything to save.
        is_starting = timeout is None and folder.is_dir() and not any(folder.iterdir())
        if not self._index.files and not is_starting:
            self.close()
            raise MissingCollectionFiles("; ".join(self._index.failures))

    def tensor_names(
        self,
        show_prefixed_tensors: bool = False,
        *,
        step: int | None = None,
        mode: ModeKeys = GLOBAL,
        regex: str | Iterable[str] | None = None,
        collection: str | Collection | None = None,
    ) -> list[str]:
        """Those that meet all the conditions. `show_prefixed_tensors` adds the reductions."""
        self.maybe_refresh()
        names = []
        for name, saves in list(self._index.tensors.items()):
            by_step = saves[as_mode(mode)]
            if not (by_step if step is None else step in by_step):
                continue
            if collection is not None and not self._is_member(name, collection):
                continue
            names.append(name)
            for workers in by_step.values() if show_prefixed_tensors else ():
                for save in workers.values():
                    names += [one.saved_name(name) for one in save.reductions or ()]
        patterns = [re.compile(one) for one in ([""] if regex is None else as_list(regex))]
        return sorted(name for name in set(names) if any(one.search(name) for one in patterns))

    def has_tensor(self, tname: str) -> bool:
        if tname not in self._index.tensors:
            self.maybe_refresh()
        return tname in self._index.tensors

    def tensor(self, tname: str) -> Tensor:
        if not self.has_tensor(tname):
            raise TensorUnavailable(tname)
        return Tensor(tname, self)

    def inputs(self, step: int, mode: ModeKeys = GLOBAL) -> list[Array]:
        return self._values(
            self.tensor_names(step=step, mode=mode, collection="inputs"), step, mode
        )

    def labels(self, step: int, mode: ModeKeys = GLOBAL) -> list[Array]:
        names = self.tensor_names(step=step, mode=mode, regex=r"^labels(_\d+)?$")
        return self._values(names, step, mode)

    def predictions(self, step: int, mode: ModeKeys = GLOBAL) -> list[Array]:
        names = self.tensor_names(step=step, mode=mode, regex=r"^predictions(_\d+)?$")
        return self._values(names, step, mode)

    def steps(self, mode: ModeKeys = GLOBAL, show_incomplete_steps: bool = False) -> list[int]:
        """A step is complete once every worker has finished it, or the job has ended."""
        self.maybe_refresh()
        global_steps = self._index.global_steps[as_mode(mode)]
        last = math.inf if show_incomplete_steps else self._complete_through
        steps = self._index.sorted_steps[as_mode(mode)]
        return [step for step in steps if global_steps[step] <= last]

    def modes(self) -> list[ModeKeys]:
        self.maybe_refresh()
        has_global = any(mode is GLOBAL for mode, _ in self._index.mode_steps.values())
        steps = self._index.global_steps
        return [mode for mode in ModeKeys if (has_global if mode is GLOBAL else steps[mode])]

    def mode_modestep(self, global_step: int) -> tuple[ModeKeys, int] | tuple[None, None]:
        if global_step not in self._index.mode_steps:
            self.maybe_refresh()
        return self._index.mode_steps.get(global_step, (None, None))

    def mode(self, global_step: int) -> ModeKeys | None:
        return self.mode_modestep(global_step)[0]

    def mode_step(self, global_step: int) -> int | None:
        return self.mode_modestep(global_step)[1]

    def global_step(self, mode: ModeKeys, mode_step: int) -> int | None:
        if mode_step not in self._index.global_steps[as_mode(mode)]:
            self.maybe_refresh()
        return self._index.global_steps[as_mode(mode)].get(mode_step)

    def workers(self) -> list[str]:
        self.maybe_refresh()
        return sorted(self._index.workers)

    def collections(self) -> dict[str, Collection]:
        self.maybe_refresh()
        return dict(self._index.collections)

    def collection(self, coll_name: str) -> Collection:
        """One in which nothing was saved is empty."""
        return self.collections().get(coll_name) or Collection(coll_name)

    @property
    def loaded_all_steps(self) -> bool:
        self.maybe_refresh()
        return self._is_over

    def has_passed_step(self, step: int, mode: ModeKeys = GLOBAL) -> StepState:
        mode = as_mode(mode)
        if self._state_of(step, mode, is_over=False) is StepState.NOT_YET_AVAILABLE:
            self.maybe_refresh()
        return self._state_of(step, mode, self._is_over)

    def wait_for_steps(self, required_steps: Iterable[int], mode: ModeKeys = GLOBAL) -> None:
        """Raises StepUnavailable for a step that was passed over, or NoMoreData after the end."""
        mode = as_mode(mode)
        for step in required_steps:
            state = self._state_of(step, mode, is_over=False)
            while state is StepState.NOT_YET_AVAILABLE:
                self.refresh_data()
                state = self._state_of(step, mode, self._is_over)
                if state is StepState.NOT_YET_AVAILABLE:
                    time.sleep(max(_POLL_SECONDS, self._next_look - time.monotonic()))
            if state is StepState.UNAVAILABLE:
                last = (self._index.sorted_steps[mode] or [-1])[-1]
                raise StepUnavailable(step, mode) if step < last else NoMoreData(step, mode, last)

    def maybe_refresh(self, name: str | None = None) -> None:
        if self.dynamic_refresh and time.monotonic() >= self._next_look:
            self.refresh_data()

    def refresh_data(self) -> None:
        if not self._index.has_ended:
            self._look()

    def close(self) -> None:
        """Ends the process that reads for it. Further use starts another."""
        self._exporter.close()

    def __enter__(self) -> "Trial":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Trial, **self._settings), (self.path, self.name, self.range_steps)

    def __repr__(self) -> str:
        return f"Trial({self.path!r})"

    # For Tensor.

    def saves_of(self, name: str, mode: ModeKeys) -> dict[int, dict[str, Save]]:
        with self._lock:
            if not self._exporter.is_usable:
                self._connect()
            return self._index.tensors.get(name, {}).get(mode, {})

    def array_of(self, sample: Line | None) -> Array | None:
        """None if no elements were saved."""
        if sample is None:
            return None
        dtype = sample.get("dtype", "float64")
        # JSON's numbers hold no larger integers exactly.
        if "value" in sample and ("int64" not in dtype or abs(sample["value"]) < 2**53):
            dtype = "float32" if dtype.startswith(("bfloat", "float8")) else dtype
            return np.full(sample.get("shape", ()), float(sample["value"]), dtype)
        if "dtype" not in sample or "shape" not in sample:
            return None
        with self._lock:
            return self._exporter.elements(sample)

    def _connect(self) -> None:
        options = [
            f"--{key}={self._settings[key]}" for key in ("run", "config") if self._settings[key]
        ]
        self._exporter = Exporter([*options, self.path])
        self._index = Index(*(self.range_steps or (None, None)))
        self._read_news()

    def _look(self) -> None:
        with self._lock:
            if not self._exporter.is_usable:
                self._connect()
                return
            started = time.monotonic()
            self._read_news()
            spent = time.monotonic() - started
            self._next_look = started + (3 * spent if spent > _CHEAP_SECONDS else 0)

    def _read_news(self) -> None:
        self._is_callers_job = flush_writers_in(Path(self.path))
        lines = self._exporter.news()
        if lines[-1]["end_marker"]:  # The last step may have come while the folder was listed.
            lines += self._exporter.news()
        self._index.update(lines)
        if any("sample" in line for line in lines):
            self._changed = time.monotonic()
        for problem in (one for line in lines if "run" in line for one in line["problems"]):
            if problem not in self.problems:
                self.problems.append(problem)
                if problem["kind"] == "damage":
                    place = "" if problem["offset"] is None else f", at byte {problem['offset']}"
                    logger.warning(
                        "trainrules: %s%s: %s", problem["path"], place, problem["message"]
                    )

    @property
    def _has_timed_out(self) -> bool:
        timeout = self._settings["timeout"]
        if timeout is None:
            return not self._index.tells_its_end
        return bool(time.monotonic() - self._changed >= timeout)

    @property
    def _is_over(self) -> bool:
        return self._index.has_ended or self._is_callers_job or self._has_timed_out

    @property
    def _complete_through(self) -> float:
        return math.inf if self._is_over else self._index.complete_through

    def _state_of(self, step: int, mode: ModeKeys, is_over: bool) -> StepState:
        steps = self._index.sorted_steps[mode]
        position = bisect_left(steps, step)
        if position == len(steps):
            return StepState.UNAVAILABLE if is_over else StepState.NOT_YET_AVAILABLE
        found = steps[position]
        # A step that was skipped is settled once every worker has begun a later one.
        needed = self._index.global_steps[mode][found] - (found != step)
        if needed > self._index.complete_through and not is_over:
            return StepState.NOT_YET_AVAILABLE
        return StepState.AVAILABLE if found == step else StepState.UNAVAILABLE

    def _is_member(self, name: str, collection: str | Collection) -> bool:
        if isinstance(collection, Collection):
            return collection.holds(name)
        known = self._index.collections.get(collection)
        return known is not None and known.has_tensor_name(name)

    def _values(self, names: list[str], step: int, mode: ModeKeys) -> list[Array]:
        numbered = sorted(names, key=lambda name: (len(name), name))
        return [self.tensor(name).value(step, mode) for name in numbered]


def create_trial(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    range_steps: tuple[int | None, int | None] | None = None,
    run: str | None = None,
    config: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
    parallel: bool = True,
    check: bool = False,
    index_mode: bool = True,
    cache: bool = False,
) -> Trial:
    """Opens a file or folder of any format that `rules` reads.

    `range_steps` is the first global step and the one after the last; either may be None.
    `run` picks one where the path holds several. `config` is a YAML file, for its `collections`
    and its sources' options. With `timeout`, it waits that many seconds for the first data, and a
    job that saves nothing for as long counts as ended. The other arguments tuned smdebug's reader,
    and have no effect.
    """
    return Trial(path, name, range_steps, run=run, config=config, timeout=timeout)
