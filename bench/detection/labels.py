"""Reads a run's label from its curves, and refuses a run that is not what its scenario says."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from curves import Curve, History

Window = tuple[int, int]

# The rules that name each fault. The fault's own name is always among them.
ALSO_ACCEPTED = {
    "all_zero": ["vanishing_gradient"],
    "exploding_gradient": ["exploding_tensor", "loss_divergence"],
    "learning_rate_zero": ["unchanged_tensor", "loss_not_decreasing"],
    "loss_divergence": ["loss_spike"],
    "loss_scale_collapse": ["non_finite"],
    "overfit": ["overtraining"],
    "poor_weight_initialization": ["vanishing_gradient"],
    "throughput_drop": ["step_outlier"],
}


class UntrueLabelError(Exception):
    """The run did not turn out as its scenario describes."""


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise UntrueLabelError(complaint)


@dataclass(frozen=True)
class Fault:
    name: str
    # Gives the onset and deadline from each rank's history, or raises UntrueLabelError.
    window: Callable[..., Window]


@dataclass(frozen=True)
class Case:
    train: Callable[[Path], list[History]]
    fault: Fault | None = None


def label(case: Case, how: str, ranks: Sequence[History]) -> dict[str, object]:
    history = ranks[0]
    last_step = max(curve.steps[-1] for curve in history.values())
    onset = deadline = None
    accepted = []
    if case.fault:
        onset, deadline = case.fault.window(*ranks)
        require(onset < last_step, "the fault comes too late")
        deadline = min(deadline, last_step)
        accepted = [case.fault.name, *ALSO_ACCEPTED.get(case.fault.name, [])]
        _require_no_relapse(history["loss"], before=onset)
    else:
        _require_healthy(history)
    return {
        "healthy": case.fault is None,
        "fault": case.fault.name if case.fault else None,
        "how": how,
        "onset_step": onset,
        "expect_any": accepted,
        "deadline_step": deadline,
        "last_step": last_step,
        "labels": "by construction, checked against the curves (model-labelled)",
    }


def _require_no_relapse(curve: Curve, before: int) -> None:
    values = curve.smoothed(max(3, len(curve.values) // 20)).between(0, before - 1)
    # The first medians are of too few points to tell a trend from noise.
    settled = values[len(curve.values) // 20 :]
    if len(settled) > 2:
        relapse = max(v - best for v, best in zip(settled, accumulate(settled, min), strict=True))
        require(relapse < 0.25 * (max(values) - min(values)), "the loss gives back its progress")


def _require_healthy(history: History) -> None:
    progress = history.get("error") or history["loss"]
    require(all(map(math.isfinite, progress.values)), "the loss is not finite")
    start = max(progress.values[:3])
    require(progress.final_level() < start - 0.15 * abs(start), "the model barely learns")
    _require_no_relapse(progress, before=progress.steps[-1] + 1)
    if validation := history.get("val_loss"):
        best = min(validation.smoothed(3).values)
        require(validation.final_level() < best + 0.08 * abs(best), "the model overfits")


def from_start(deadline: int, shows: Callable[[History], bool]) -> Callable[[History], Window]:
    """For a fault that is there before the first step."""
    return injected(0, deadline, shows)


def injected(
    onset: int, allowance: int, shows: Callable[[History], bool]
) -> Callable[[History], Window]:
    """For a fault that shows as soon as it is caused."""

    def window(history: History) -> Window:
        require(shows(history), "the fault does not show")
        return onset, onset + allowance

    return window


def building_up(
    onset: int, allowance: int, series: str, is_plain: Callable[[float, float], bool]
) -> Callable[[History], Window]:
    """The allowance starts once `is_plain(value, level before the onset)`, which must last."""

    def window(history: History) -> Window:
        curve = history[series]
        usual = curve.level_before(onset)
        plain_at = curve.smoothed(3).first_step(lambda value: is_plain(value, usual), onset)
        if plain_at is None or not is_plain(curve.final_level(), usual):
            raise UntrueLabelError(f"the fault does not show in {series}")
        return onset, plain_at + allowance

    return window


def first_non_finite(onset: int, allowance: int) -> Callable[[History], Window]:
    def window(history: History) -> Window:
        found = history["loss"].first_step(lambda value: not math.isfinite(value))
        if found is None or found < onset:
            raise UntrueLabelError("the loss does not turn non-finite after the onset")
        return onset, found + allowance

    return window


def overfitting(history: History) -> Window:
    """From the lowest validation loss until ten evaluations after it has risen by 30%."""
    validation, loss = history["val_loss"], history["loss"]
    best = min(validation.values)
    onset = validation.steps[validation.values.index(best)]
    plain_at = validation.smoothed(3).first_step(lambda value: value > 1.3 * best, onset)
    if plain_at is None or validation.final_level() < 1.4 * best:
        raise UntrueLabelError("the validation loss does not rise enough")
    require(loss.final_level() < 0.7 * loss.level_before(onset + 1), "training does not go on")
    return onset, plain_at + 10 * (validation.steps[1] - validation.steps[0])
