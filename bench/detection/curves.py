"""A logged series, with the few summaries that labels are read from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median


@dataclass
class Curve:
    steps: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)

    def add(self, step: int, value: float) -> None:
        """A step that comes again, after a restart, replaces what followed it."""
        while self.steps and self.steps[-1] >= step:
            self.steps.pop()
            self.values.pop()
        self.steps.append(step)
        self.values.append(value)

    def between(self, first: int, last: int) -> list[float]:
        return [v for step, v in zip(self.steps, self.values, strict=True) if first <= step <= last]

    def level_before(self, step: int) -> float:
        return median(self.between(0, step - 1)[-10:])

    def final_level(self) -> float:
        return median(self.values[-max(3, len(self.values) // 10) :])

    def smoothed(self, points: int) -> "Curve":
        """The trailing median."""
        windows = (self.values[max(0, i + 1 - points) : i + 1] for i in range(len(self.values)))
        return Curve(list(self.steps), [median(window) for window in windows])

    def first_step(self, holds: Callable[[float], bool], since: int = 0) -> int | None:
        points = zip(self.steps, self.values, strict=True)
        return next((step for step, value in points if step >= since and holds(value)), None)


History = dict[str, Curve]
