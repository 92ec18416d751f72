"""Hands steps to the writer as their copies arrive, and remembers the last few."""

import functools
import json
import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from trainrules.safety import Guard, write_whole
from trainrules.values import Origin, Saved, Statistics
from trainrules.watching.non_finite import Episode
from trainrules.watching.step import Step
from trainrules.writer import Writer

_MOST_ON_THEIR_WAY = 64
_REMEMBERED_STEPS = 50
_REMEMBERED_SAVES = 4


def _shows_fault(saved: Saved) -> bool:
    if isinstance(saved.value, Statistics):
        return bool(saved.value.figures["nan_count"] or saved.value.figures["inf_count"])
    # A fault of the gradients may show only in the scale.
    return saved.name == "loss_scale" or not np.isfinite(saved.value)


def _as_json(value: Any) -> Any:
    if isinstance(value, Statistics):
        figures = {name: _as_json(figure) for name, figure in value.figures.items()}
        return {"shape": value.shape, "dtype": value.dtype, **figures}
    return value if math.isfinite(value) else json.dumps(value)


def _origin_as_json(origin: Origin) -> dict[str, Any]:
    return vars(origin) | {"stack": [frame._asdict() for frame in origin.stack]}


class Outbox:
    def __init__(self, writer: Writer, on_scale: Callable[[int, float], None]) -> None:
        self._writer, self._on_scale = writer, on_scale
        self._on_their_way: deque[tuple[Step, Episode | None]] = deque()
        # Only the writing thread uses these.
        self._steps: deque[tuple[int, list[Saved]]] = deque(maxlen=_REMEMBERED_STEPS)
        self._saves: deque[tuple[int, list[Saved]]] = deque(maxlen=_REMEMBERED_SAVES)
        self._reported: Episode | None = None

    def add(self, step: Step, episode: Episode | None) -> None:
        step.end()
        self._on_their_way.append((step, episode))
        self.send(wait=len(self._on_their_way) > _MOST_ON_THEIR_WAY)

    def send(self, *, wait: bool) -> None:
        """Only the training thread asks CUDA, as another's question could break a graph capture."""
        while self._on_their_way and (wait or self._on_their_way[0][0].transfer.is_done()):
            step, episode = self._on_their_way.popleft()
            step.transfer.wait()
            if step.scale is not None:
                self._on_scale(step.number, float(step.scale))
            values = functools.partial(self._values, step, episode)
            self._writer.write(
                step.number, values, mode=step.mode, size=step.size, wall_time=step.time
            )

    def _values(self, step: Step, episode: Episode | None) -> Iterator[Saved]:
        values, whole = step.values(), step.whole_tensors()
        if step.mode == "train":
            (self._saves if step.is_saved else self._steps).append((step.number, values))
            if episode and episode is not self._reported:
                self._reported = episode
                self._report(episode)
        for saved in values:
            written = whole.get(saved.name, saved)
            if episode and _shows_fault(saved):
                written = written._replace(origin=episode.origin)
            yield written

    def _report(self, episode: Episode) -> None:
        steps = sorted([*self._steps, *self._saves], key=lambda step: step[0])
        report = {
            "version": 1,
            "step": episode.step,
            "origin": episode.origin and _origin_as_json(episode.origin),
            "steps": [
                {"step": number, "values": {one.name: _as_json(one.value) for one in values}}
                for number, values in steps
            ],
        }
        path = self._writer.folder / f"non_finite-step-{episode.step}.json"
        with Guard("the last steps' statistics were not kept"):
            write_whole(path, lambda to: to.write_text(json.dumps(report, indent=1)))
