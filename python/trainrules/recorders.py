"""The profilers that `trainrules.profiling` drives. Each starts when it is made."""

import cProfile
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from trainrules.safety import write_whole
from trainrules.values import Mode

Framework: TypeAlias = Literal["pytorch", "tensorflow", "jax"]

TIMERS: dict[str, Callable[[], float] | None] = {
    "total_time": None,
    "cpu_time": time.process_time,
    "off_cpu_time": lambda: time.perf_counter() - time.process_time(),
}


def _microseconds() -> int:
    return time.time_ns() // 1000


class Place(NamedTuple):
    """Where files go. The layout under framework/ is smdebug's."""

    out_dir: Path
    framework: Framework | None
    node: str

    def python_folder(self, profiler: str, step: int) -> Path:
        above = self.out_dir / "framework" / (self.framework or "python") / profiler / self.node
        return above / f"step-{step}-{_microseconds()}"


class Recorder:
    def begin_step(self, step: int, mode: Mode) -> None:
        pass

    def begin_phase(self, name: str | None) -> None:
        pass

    def end_step(self) -> None:
        pass

    def stop(self) -> None:
        raise NotImplementedError


class Timeline(Recorder):
    """The host's time in each step and its phases, as a Chrome trace."""

    _FILE_MICROSECONDS = 60_000_000
    _FILE_EVENTS = 20_000

    def __init__(self, place: Place) -> None:
        self._place = place
        self._events: list[tuple[str, int, int, int]] = []  # Name, start, end and step.
        self._ended = 0  # How many of them belong to steps that have ended.
        self._step = ("", 0, 0)
        self._phase: tuple[str, int] | None = None

    def begin_step(self, step: int, mode: Mode) -> None:
        self._step = (f"Step:ModeKeys.{mode.upper()}", _microseconds(), step)

    def begin_phase(self, name: str | None) -> None:
        now = _microseconds()
        if self._phase and len(self._events) < 2 * self._FILE_EVENTS:
            self._events.append((*self._phase, now, self._step[2]))
        self._phase = (name, now) if name else None

    def end_step(self) -> None:
        self.begin_phase(None)
        name, start, step = self._step
        now = _microseconds()
        self._events.append((name, start, now, step))
        self._ended = len(self._events)
        if self._ended >= self._FILE_EVENTS or now - self._events[0][1] > self._FILE_MICROSECONDS:
            self.stop()

    def stop(self) -> None:
        events, self._events, self._ended = self._events[: self._ended], [], 0
        if not events:
            return
        base, last = min(start for _, start, _, _ in events), events[-1][2]
        rows = {name: row for row, name in enumerate(sorted({name for name, *_ in events}), 1)}
        names: list[dict[str, Any]] = [{"start_time_since_epoch_in_micros": base}]
        names += [{"name": name} for name in rows]
        lines = [
            {"name": "process_name", "ph": "M", "pid": row, "args": arguments}
            for row, arguments in enumerate(names)
        ]
        lines += [
            {"name": name, "ph": "X", "pid": rows[name], "ts": start - base, "dur": end - start}
            | {"args": {"pid": os.getpid(), "step_num": str(step)}}
            for name, start, end, step in events
        ]
        hour = time.strftime("%Y%m%d%H", time.gmtime(base // 1_000_000))
        folder = self._place.out_dir / "framework" / "pevents" / hour
        text = "[\n" + ",\n".join(map(json.dumps, lines)) + "\n]\n"
        write_whole(
            folder / f"{last}_{self._place.node}_pythontimeline.json",
            lambda path: path.write_text(text),
        )


def _refuse_second_python_profiler() -> None:
    if sys.getprofile() is not None:
        raise RuntimeError("the job runs a Python profiler of its own")


class CProfile(Recorder):
    def __init__(self, place: Place, step: int, timer: str) -> None:
        _refuse_second_python_profiler()
        self._path = place.python_folder("cprofile", step) / "python_stats"
        clock = TIMERS[timer]
        self._profiler = cProfile.Profile(clock) if clock else cProfile.Profile()
        self._profiler.enable()

    def stop(self) -> None:
        self._profiler.disable()
        write_whole(self._path, self._profiler.dump_stats)


class Pyinstrument(Recorder):
    def __init__(self, place: Place, step: int) -> None:
        import pyinstrument

        _refuse_second_python_profiler()
        self._path = place.python_folder("pyinstrument", step) / "python_stats.json"
        self._profiler = pyinstrument.Profiler(async_mode="disabled")
        self._profiler.start()

    def stop(self) -> None:
        from pyinstrument.renderers import JSONRenderer

        self._profiler.stop()
        text = self._profiler.output(JSONRenderer())
        write_whole(self._path, lambda path: path.write_text(text))


class _OfFramework(Recorder):
    """Marks each step in the framework's own trace, under the training's number."""

    def __init__(self, mark: Callable[[int, Mode], Any]) -> None:
        self._mark = mark
        self._open_mark = ExitStack()

    def begin_step(self, step: int, mode: Mode) -> None:
        self._open_mark.enter_context(self._mark(step, mode))

    def end_step(self) -> None:
        self._open_mark.close()


class _PyTorch(_OfFramework):
    def __init__(self, place: Place, step: int) -> None:
        import torch

        if torch.autograd._profiler_enabled():
            raise RuntimeError("the job runs PyTorch's profiler itself")
        super().__init__(lambda step, _: torch.profiler.record_function(f"ProfilerStep#{step}"))
        self._path = place.out_dir / "profiler" / f"{place.node}.{time.time_ns()}.pt.trace.json"
        activities = [torch.profiler.ProfilerActivity.CPU]
        if torch.cuda.is_initialized():
            activities.append(torch.profiler.ProfilerActivity.CUDA)
        self._profiler = torch.profiler.profile(activities=activities, record_shapes=True)
        self._profiler.start()

    def stop(self) -> None:
        self.end_step()
        self._profiler.stop()
        write_whole(self._path, lambda path: self._profiler.export_chrome_trace(str(path)))


class _TensorFlow(_OfFramework):
    def __init__(self, place: Place, step: int) -> None:
        import tensorflow

        self._profiler = tensorflow.profiler.experimental
        super().__init__(lambda step, mode: self._profiler.Trace(mode, step_num=step, _r=1))
        self._profiler.start(str(place.out_dir))

    def stop(self) -> None:
        self.end_step()
        self._profiler.stop()


class _Jax(_OfFramework):
    def __init__(self, place: Place, step: int) -> None:
        import jax

        self._profiler = jax.profiler
        super().__init__(lambda step, mode: jax.profiler.StepTraceAnnotation(mode, step_num=step))
        self._profiler.start_trace(str(place.out_dir))

    def stop(self) -> None:
        self.end_step()
        self._profiler.stop_trace()


OF_FRAMEWORK: dict[Framework, Callable[[Place, int], Recorder]] = {
    "pytorch": _PyTorch,
    "tensorflow": _TensorFlow,
    "jax": _Jax,
}
