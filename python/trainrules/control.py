"""Reads the requests that a watcher's `control` action appends to a file in the job's folder."""

import json
import math
import os
import time
from pathlib import Path
from typing import Literal, NamedTuple

from trainrules.safety import Guard, logger

FILE_NAME = "trainrules.control"
VERSION = 1
# Looking at every step would cost a round trip each on a network file system.
POLL_SECONDS = 0.5
_MOST_STEPS = 1000
_LONGEST_LINE = 1 << 20


class Request(NamedTuple):
    ask: Literal["tensors", "profile", "stop"]
    steps: int = 3
    reason: str = ""


def _parse(line: bytes) -> Request:
    fields = json.loads(line)
    if not isinstance(fields, dict) or fields.get("version") != VERSION:
        raise ValueError(f'it is no object with "version": {VERSION}')
    ask, steps = fields.get("ask"), fields.get("steps", 3)
    if ask not in ("tensors", "profile", "stop"):
        raise ValueError('"ask" is none of tensors, profile and stop')
    if type(steps) is not int or not 1 <= steps <= _MOST_STEPS:
        raise ValueError(f'"steps" is no whole number from 1 to {_MOST_STEPS}')
    return Request(ask, steps, str(fields.get("reason", "")))


class Control:
    """Follows the control file. Requests from before it was made were meant for an earlier job."""

    def __init__(self, out_dir: str | os.PathLike[str]) -> None:
        self.path = Path(out_dir).expanduser().absolute() / FILE_NAME
        self._guard = Guard(f"a request in {self.path} was not read")
        self._polled = -math.inf
        self._offset = self._size()

    def poll(self) -> list[Request]:
        """The new requests, each of which it logs. Call it at every step; it never raises."""
        now = time.monotonic()
        if now - self._polled < POLL_SECONDS:
            return []
        self._polled = now
        requests: list[Request] = []
        size = self._size()
        if size < self._offset:
            self._offset = 0  # Someone has removed the file.
        if size > self._offset:
            with self._guard:
                self._read_into(requests)
        for request in requests:
            logger.warning("trainrules: a watcher asks for %r: %.500r", request.ask, request.reason)
        return requests

    def _size(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return 0

    def _read_into(self, requests: list[Request]) -> None:
        with self.path.open("rb") as file:
            file.seek(self._offset)
            while line := file.readline(_LONGEST_LINE):
                try:
                    if line.strip():
                        requests.append(_parse(line))
                except (ValueError, RecursionError) as error:
                    if not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
                        return  # The rest may be on its way.
                    self._guard.warn(f"at byte {self._offset}: {error}")
                self._offset += len(line)
