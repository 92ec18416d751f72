"""Profiles ranges of training steps, into files that `rules profile` reads.

    profiler = Profiler("runs/x", "pytorch", [Profile(start_step=5, num_steps=3)])
    for step, batch in enumerate(loader):
        profiler.begin_step(step)  # It ends the step before, if `end_step` has not.
        profiler.begin_phase("Forward")
        ...
    profiler.close()

Nothing in `Profiler` raises: a profiler that fails warns once.
"""

import json
import os
import re
import socket
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from trainrules import recorders
from trainrules.recorders import Framework, Recorder
from trainrules.safety import Guard
from trainrules.values import Mode

CONFIG_VARIABLE = "SMPROFILER_CONFIG_PATH"


@dataclass(frozen=True)
class Profile:
    """A range of steps, and what to record of them.

    It begins at the first step from `start_step` on, and not before the Unix time `start_time`.
    It ends after `num_steps` or `seconds`, or with the job if both are None.
    """

    start_step: int = 5
    num_steps: int | None = 3
    timeline: bool = True
    framework: bool = True
    python: Literal["cprofile", "pyinstrument"] | None = None
    cprofile_timer: Literal["total_time", "cpu_time", "off_cpu_time"] = "total_time"
    start_time: float = 0
    seconds: float | None = None

    def __post_init__(self) -> None:
        if self.start_step < 0 or (self.num_steps is not None and self.num_steps < 1):
            raise ValueError("a profile needs a start_step from 0 and a num_steps from 1")
        if self.python not in (None, "cprofile", "pyinstrument"):
            raise ValueError(f"{self.python!r} is neither 'cprofile' nor 'pyinstrument'")
        if self.cprofile_timer not in recorders.TIMERS:
            raise ValueError(f"{self.cprofile_timer!r} is none of {', '.join(recorders.TIMERS)}")


def _fields(section: Any) -> dict[str, Any]:
    """SageMaker nests JSON in strings, with trailing commas and keys in any case."""
    if isinstance(section, str):
        section = json.loads(re.sub(r",\s*}\s*$", "}", section))
    if not isinstance(section, dict):
        raise ValueError(f"{section!r:.60} is no JSON object")
    return {key.lower(): value for key, value in section.items()}


def _range_of(fields: dict[str, Any]) -> dict[str, Any]:
    seconds = float(fields["durationinseconds"]) if "durationinseconds" in fields else None
    return {
        "start_step": int(fields.get("startstep", 0)),
        "num_steps": int(fields.get("numsteps", 1)) if seconds is None else None,
        "start_time": float(fields.get("starttimeinsecsinceepoch", 0)),
        "seconds": seconds,
    }


def read_profiler_config(
    path: str | os.PathLike[str] | None = None,
) -> tuple[list[Profile], Path | None]:
    """The profiles and the LocalPath of smdebug's profiler config.

    The default file is $SMPROFILER_CONFIG_PATH, if that is set. Raises ValueError for a bad one.
    """
    path = path or os.getenv(CONFIG_VARIABLE)
    if not path:
        return [], None
    place = "ProfilingParameters"
    try:
        settings = _fields(_fields(json.loads(Path(path).read_bytes())).get(place.lower(), {}))
        if not settings or str(settings.get("disableprofiler")).lower() == "true":
            return [], None
        profiles = [Profile(0, None, framework=False)]
        place = "DetailedProfilingConfig"
        if place.lower() in settings:
            profiles.append(Profile(**_range_of(_fields(settings[place.lower()])), timeline=False))
        place = "PythonProfilingConfig"
        if place.lower() in settings:
            fields = _fields(settings[place.lower()])
            timer = str(fields.get("cprofiletimer", "default")).lower()
            choices: dict[str, Any] = {
                "python": str(fields.get("profilername", "cprofile")).lower(),
                "cprofile_timer": "total_time" if timer == "default" else timer,
            }
            profiles.append(
                Profile(**_range_of(fields), **choices, timeline=False, framework=False)
            )
        return profiles, Path(settings["localpath"]) if "localpath" in settings else None
    except (OSError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: {place}: {error}") from error


@dataclass
class _Running:
    profile: Profile
    recorders: dict[str, Recorder]
    started: float
    steps: int = 0

    @property
    def is_over(self) -> bool:
        seconds = self.profile.seconds
        return self.steps == self.profile.num_steps or (
            seconds is not None and time.time() - self.started >= seconds
        )


class Profiler:
    """Starts and stops the recorders of each Profile as the steps go by."""

    def __init__(
        self,
        out_dir: str | os.PathLike[str],
        framework: Framework | None,
        profiles: Iterable[Profile] = (),
        *,
        rank: int = 0,
    ) -> None:
        # Readers split file names at underscores.
        node = f"{rank}-{socket.gethostname().replace('_', '-')}"
        self._place = recorders.Place(Path(out_dir).expanduser().absolute(), framework, node)
        self._waiting = list(profiles)
        self._running: list[_Running] = []
        self._in_step = False
        self._guard = Guard("a profile was not saved")

    def request(self, steps: int) -> None:
        """Profiles the next steps, as a watcher may ask."""
        self._waiting.append(Profile(0, steps))

    def begin_step(self, step: int, mode: Mode = "train") -> None:
        if not self._waiting and not self._running:
            return
        self.end_step()
        now = time.time()
        for profile in list(self._waiting):
            if step >= profile.start_step and now >= profile.start_time:
                self._start(profile, step)
        self._in_step = True
        self._tell("begin_step", step, mode)

    def begin_phase(self, name: str | None) -> None:
        """Ends the timeline's phase and begins another, such as "Forward", unless it is None."""
        if self._in_step:
            self._tell("begin_phase", name)

    def end_step(self) -> None:
        if not self._in_step:
            return
        self._in_step = False
        self._tell("end_step")
        for running in list(self._running):
            running.steps += 1
            if running.is_over:
                self._stop(running)

    def close(self) -> None:
        """Saves what is being recorded. A step that has not ended is left off the timeline."""
        self._in_step = False
        self._waiting.clear()
        for running in list(self._running):
            self._stop(running)

    def _start(self, profile: Profile, step: int) -> None:
        busy = {kind for running in self._running for kind in running.recorders}
        if (profile.framework and "framework" in busy) or (profile.python and "python" in busy):
            return  # Only one of each can run, so it waits for its turn.
        self._waiting.remove(profile)
        started: dict[str, Recorder] = {}
        with self._guard:
            if profile.framework and self._place.framework:
                started["framework"] = recorders.OF_FRAMEWORK[self._place.framework](
                    self._place, step
                )
        with self._guard:
            if profile.python == "cprofile":
                started["python"] = recorders.CProfile(self._place, step, profile.cprofile_timer)
            elif profile.python == "pyinstrument":
                started["python"] = recorders.Pyinstrument(self._place, step)
        if profile.timeline and "timeline" not in busy:
            started["timeline"] = recorders.Timeline(self._place)
        self._running.append(_Running(profile, started, time.time()))

    def _stop(self, running: _Running) -> None:
        self._running.remove(running)
        for recorder in reversed(running.recorders.values()):
            with self._guard:
                recorder.stop()

    def _tell(self, method: str, *arguments: object) -> None:
        for running in self._running:
            for recorder in running.recorders.values():
                with self._guard:
                    getattr(recorder, method)(*arguments)
