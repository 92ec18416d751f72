"""Learning-rate schedules, as factors of the base rate by step."""

import math
from collections.abc import Callable

Schedule = Callable[[int], float]


def cosine(steps: int, warm_up: int = 0) -> Schedule:
    """Reaches 0 at `steps` and stays there."""

    def factor(step: int) -> float:
        if step <= warm_up:
            return (step - 1) / warm_up
        return (1 + math.cos(math.pi * min(1, (step - warm_up) / (steps - warm_up)))) / 2

    return factor


def linear(steps: int, warm_up: int) -> Schedule:
    """Reaches 0 at `steps` and stays there."""
    return lambda step: max(0, min((step - 1) / warm_up, (steps - step) / (steps - warm_up)))


def warm_restarts(period: int) -> Schedule:
    return lambda step: cosine(period)((step - 1) % period + 1)


def staircase(*drops: int) -> Schedule:
    return lambda step: 0.1 ** sum(step > drop for drop in drops)
