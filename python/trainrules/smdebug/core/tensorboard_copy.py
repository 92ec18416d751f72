"""Writes the histograms and scalars of `export_tensorboard`, in a folder for each mode."""

import os
import socket
import time
from pathlib import Path

import numpy as np

from trainrules import encoding
from trainrules.safety import Guard
from trainrules.values import Array, Mode

_BUCKETS = 30


class TensorBoardCopy:
    """One thread uses it. `is_beside_data` marks the files as copies, which `rules` skips."""

    def __init__(self, folder: Path, rank: int, is_beside_data: bool) -> None:
        self._folder = folder
        self._name = f"events.out.tfevents.{int(time.time())}.{socket.gethostname()}"
        self._name += f".{os.getpid()}.{rank}{'.trainrules-copy' if is_beside_data else ''}"
        self._guard = Guard(f"TensorBoard's files in {folder} are no longer written")

    def add(self, tag: str, array: Array, step: int, mode: Mode, wall_time: float) -> None:
        if self._guard.failed or array.dtype.kind in "OSUc":
            return
        with self._guard, np.errstate(all="ignore"):
            elements = array.astype(np.float64).ravel()
            finite = elements[np.isfinite(elements)]
            if elements.size == 1:
                record = encoding.scalar_record(wall_time, step, tag, float(elements[0]))
            elif finite.size:
                record = encoding.histogram_record(wall_time, step, tag, finite, _BUCKETS)
            else:
                return
            path = self._folder / mode.upper() / self._name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(record if file.tell() else encoding.version_record(wall_time) + record)
