"""One tensor of a trial, through all its steps."""

from bisect import bisect_right
from enum import Enum
from typing import TYPE_CHECKING, Any

import numpy as np

from trainrules.smdebug.core.modes import ModeKeys, as_mode
from trainrules.smdebug.core.reductions import (
    NORMS,
    REDUCTIONS,
    Reduction,
    from_statistics,
    reduce,
)
from trainrules.smdebug.exceptions import (
    InvalidWorker,
    ShapeUnavailableForStep,
    StepNotYetAvailable,
    StepUnavailable,
    TensorUnavailableForStep,
)
from trainrules.values import Array

if TYPE_CHECKING:
    from trainrules.smdebug.trials.index import Save
    from trainrules.smdebug.trials.trial import Trial

GLOBAL = ModeKeys.GLOBAL


class StepState(Enum):
    UNAVAILABLE = 0
    AVAILABLE = 1
    NOT_YET_AVAILABLE = 2


class Tensor:
    """Steps are those of `mode`. The default worker is the first by name that saved the step."""

    def __init__(self, name: str, trial: "Trial") -> None:
        self.name = name
        self.trial = trial

    def steps(self, mode: ModeKeys = GLOBAL, show_incomplete_steps: bool = False) -> list[int]:
        steps = self.trial.steps(mode, show_incomplete_steps)
        saved = self.trial.saves_of(self.name, as_mode(mode))
        return [step for step in steps if step in saved]

    def prev_steps(self, step: int, n: int | None = None, mode: ModeKeys = GLOBAL) -> list[int]:
        """The last `n` steps up to `step`, which is among them if it was saved."""
        steps = self.steps(mode)
        return steps[: bisect_right(steps, step)][-n if n else 0 :]

    def workers(self, step_num: int, mode: ModeKeys = GLOBAL) -> list[str]:
        return sorted(self._saves_at(step_num, as_mode(mode), None))

    def value(self, step_num: int, mode: ModeKeys = GLOBAL, worker: str | None = None) -> Array:
        """bfloat16 and float8 come as float32, which holds them exactly."""
        save = self._save(step_num, mode, worker)
        array = self.trial.array_of(save.sample)
        if array is None:
            is_reduced = bool(save.reductions or self.reduction_values(step_num, mode, worker))
            raise TensorUnavailableForStep(self.name, step_num, as_mode(mode), is_reduced)
        return array

    def values(self, mode: ModeKeys = GLOBAL, worker: str | None = None) -> dict[int, Array]:
        return {step: self.value(step, mode, worker) for step in self.steps(mode)}

    def shape(
        self, step_num: int, mode: ModeKeys = GLOBAL, worker: str | None = None
    ) -> tuple[int, ...]:
        sample = self._save(step_num, mode, worker).sample or {}
        if "shape" not in sample and "value" not in sample:
            raise ShapeUnavailableForStep(self.name, step_num, as_mode(mode))
        return tuple(sample.get("shape", ()))

    def reduction_value(
        self,
        step_num: int,
        reduction_name: str,
        mode: ModeKeys = GLOBAL,
        worker: str | None = None,
        abs: bool = False,
    ) -> Array:
        """As it was saved, or else worked out. Norms are those of the flattened tensor."""
        if reduction_name not in REDUCTIONS + NORMS:
            raise ValueError(f"{reduction_name!r} is none of {', '.join(REDUCTIONS + NORMS)}")
        reduction = Reduction(reduction_name, abs)
        save = self._save(step_num, mode, worker)
        if (saved := self.trial.array_of((save.reductions or {}).get(reduction))) is not None:
            return saved
        number = from_statistics(_statistics_of(save), reduction)
        if number is None:
            array = self.trial.array_of(save.sample)
            if array is None or array.size == 0 or array.dtype.kind == "U":
                raise TensorUnavailableForStep(
                    self.name, step_num, as_mode(mode), bool(save.reductions)
                )
            with np.errstate(all="ignore"):
                number = reduce(array.astype(np.float64).ravel(), reduction)
        scalar: Any = np.float64(number)  # It serves both as an array and as a float.
        return scalar

    def reduction_values(
        self, step_num: int, mode: ModeKeys = GLOBAL, worker: str | None = None
    ) -> dict[tuple[str, bool], Array]:
        """Those that were saved, by their name and whether they are of absolute values."""
        save = self._save(step_num, mode, worker)
        saved = list(save.reductions or ()) or [
            reduction
            for name in REDUCTIONS + NORMS
            for reduction in (Reduction(name, False), Reduction(name, True))
            if from_statistics(_statistics_of(save), reduction) is not None
        ]
        return {
            (name, of_absolute): self.reduction_value(step_num, name, mode, worker, of_absolute)
            for name, of_absolute in saved
        }

    def __repr__(self) -> str:
        return f"Tensor({self.name!r})"

    def _saves_at(self, step: int, mode: ModeKeys, worker: str | None) -> "dict[str, Save]":
        saves = self.trial.saves_of(self.name, mode).get(step, {})
        if saves and (worker is None or worker in saves):
            return saves
        state = self.trial.has_passed_step(step, mode)  # It looks again, if more may come.
        saves = self.trial.saves_of(self.name, mode).get(step, {})
        if saves and (worker is None or worker in saves):
            return saves
        if state is StepState.NOT_YET_AVAILABLE:
            raise StepNotYetAvailable(step, mode)
        if worker is not None and worker not in self.trial.workers():
            raise InvalidWorker(worker)
        if state is StepState.UNAVAILABLE:
            raise StepUnavailable(step, mode)
        raise TensorUnavailableForStep(self.name, step, mode)

    def _save(self, step: int, mode: ModeKeys, worker: str | None) -> "Save":
        saves = self._saves_at(step, as_mode(mode), worker)
        return saves[min(saves) if worker is None else worker]


def _statistics_of(save: "Save") -> dict[str, float]:
    statistics = (save.sample or {}).get("statistics", {})
    return {name: float(number) for name, number in statistics.items()}
