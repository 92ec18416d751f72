"""What a trial holds, by tensor, step and worker. It keeps no elements."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple, TypeAlias

from trainrules.smdebug.core.collection import Collection
from trainrules.smdebug.core.modes import ModeKeys, as_mode
from trainrules.smdebug.core.reductions import Reduction, split_saved_name
from trainrules.smdebug.trials.exporter import Line

# A worker that has died must not hold up the others' steps for ever.
_MOST_WAITING_STEPS = 1000


@dataclass(slots=True)
class Save:
    """What one worker saved of one tensor at one step."""

    mode: ModeKeys
    sample: Line | None = None
    reductions: dict[Reduction, Line] | None = None


# By mode, step of that mode, and worker. GLOBAL has the saves of every mode.
Saves: TypeAlias = dict[ModeKeys, dict[int, dict[str, Save]]]


class _Series(NamedTuple):
    name: str
    reduction: Reduction | None
    worker: str
    mode: ModeKeys


class Index:
    def __init__(self, first_step: int | None, end_step: int | None) -> None:
        self.tensors: dict[str, Saves] = {}
        self.collections: dict[str, Collection] = {}
        self.workers: set[str] = set()
        self.global_steps: dict[ModeKeys, dict[int, int]] = {mode: {} for mode in ModeKeys}
        self.mode_steps: dict[int, tuple[ModeKeys, int]] = {}
        self.sorted_steps: dict[ModeKeys, list[int]] = {mode: [] for mode in ModeKeys}
        self.files: dict[int, Line] = {}
        self.failures: list[str] = []
        self.tells_its_end = True  # Until it turns out to be a format that does not.
        self.has_ended = False
        self.complete_through: float = -math.inf

        self._first_step = -math.inf if first_step is None else first_step
        self._end_step = math.inf if end_step is None else end_step
        self._series: dict[int, _Series] = {}
        self._variants: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        self._last_steps: dict[tuple[int, str], int] = {}  # By file and worker.
        self._worker_count = 0  # Of smdebug's trials.

    def update(self, lines: list[Line]) -> None:
        series = [line for line in lines if "series" in line]
        for line in series:
            self._variants[line["name"]].add(_variant(line))
        for line in series:
            self._add_series(line)
        for line in lines:
            if "sample" in line:
                self._add_sample(line)
            elif "file" in line:
                self.files[line["file"]] = line
            elif "trial" in line:
                self._add_collections(line)
        self.failures = lines[-1]["failures"]
        if len(lines) > 1 or lines[-1]["end_marker"]:
            self.sorted_steps = {mode: sorted(steps) for mode, steps in self.global_steps.items()}
            self._judge_progress(lines[-1]["end_marker"])

    def _collection(self, name: str) -> Collection:
        return self.collections.setdefault(name, Collection(name))

    def _add_collections(self, line: Line) -> None:
        self._worker_count += line["workers"]
        for listed in line["collections"]:
            collection = self._collection(listed["name"])
            collection.include_regex = listed["include_regex"]
            collection.tensor_names.update(listed["tensor_names"])

    def _add_series(self, line: Line) -> None:
        name = line["name"]
        if len(self._variants[name]) > 1:
            name = "/".join((name, *_variant(line)))
        name, reduction = split_saved_name(name)
        mode = as_mode(line["mode"] or "global")
        self._series[line["series"]] = _Series(name, reduction, line["worker"] or "worker_0", mode)
        for collection in line["collections"]:
            self._collection(collection).add_tensor_name(name)

    def _add_sample(self, line: Line) -> None:
        name, reduction, worker, mode = self._series[line["sample"]]
        step: int = line["nth"] if line["step"] is None else line["step"]
        self._last_steps[line["in"], worker] = step
        if not self._first_step <= step < self._end_step:
            return
        mode_step: int = step if mode is ModeKeys.GLOBAL else line.get("mode_step", step)
        self.workers.add(worker)
        self.global_steps[mode][mode_step] = self.global_steps[ModeKeys.GLOBAL][step] = step
        if step not in self.mode_steps or _outranks(mode, self.mode_steps[step][0]):
            self.mode_steps[step] = (mode, mode_step)

        if name not in self.tensors:
            self.tensors[name] = {one: {} for one in ModeKeys}
        saves = self.tensors[name]
        save = saves[mode].setdefault(mode_step, {}).setdefault(worker, Save(mode))
        at_step = saves[ModeKeys.GLOBAL].setdefault(step, {})
        if worker not in at_step or _outranks(mode, at_step[worker].mode):
            at_step[worker] = save
        is_only_shape = "shape" in line and "dtype" not in line
        if reduction is not None:
            save.reductions = (save.reductions or {}) | {reduction: line}
        elif save.sample is None or not is_only_shape:
            save.sample = line

    def _judge_progress(self, has_end_marker: bool) -> None:
        formats = {file["format"] for file in self.files.values()}
        self.tells_its_end = formats <= {"smdebug", "trainrules"}
        if "trainrules" in formats:
            reached = self._reached_by_ranks()
        else:
            by_worker = _greatest((key[1], step) for key, step in self._last_steps.items())
            reached = [*by_worker.values()]
            reached += [-math.inf] * (max(self._worker_count, 1) - len(reached))
        self.has_ended = has_end_marker or min(reached) == math.inf
        self.complete_through = min(reached)
        steps = self.sorted_steps[ModeKeys.GLOBAL]
        if self.has_ended or not self.tells_its_end:
            self.complete_through = math.inf
        elif len(steps) > _MOST_WAITING_STEPS:
            self.complete_through = max(self.complete_through, steps[-_MOST_WAITING_STEPS - 1])

    def _reached_by_ranks(self) -> list[float]:
        """The last step that each has finished, in its newest file."""
        files = [file for file in self.files.values() if "rank" in file]
        if not files:
            return [-math.inf]
        newest = {file["rank"]: file for file in files}
        count = max(newest.values(), key=lambda file: PurePath(file["path"]).name)["workers"]
        last_steps = _greatest((key[0], step) for key, step in self._last_steps.items())
        reached: list[float] = []
        for file in map(newest.get, range(count)):
            if file is None:
                reached.append(-math.inf)
            elif file["ends_job"]:
                reached.append(math.inf)
            else:  # More of its last step may come.
                reached.append(last_steps.get(file["file"], -math.inf) - 1)
        return reached


def _variant(series: Line) -> tuple[str, ...]:
    return tuple(part for part in (series["label"], series["device"]) if part)


def _outranks(mode: ModeKeys, other: ModeKeys) -> bool:
    """Logs may give one step to several modes. It then counts as the training's."""
    return mode.value <= other.value


def _greatest(pairs: Iterable[tuple[object, int]]) -> dict[object, float]:
    greatest: dict[object, float] = {}
    for key, number in pairs:
        greatest[key] = max(number, greatest.get(key, number))
    return greatest
