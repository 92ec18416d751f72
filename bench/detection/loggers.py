"""Writes a run's values in a dialect, and keeps them for labelling."""

import csv
import json
from collections import defaultdict
from pathlib import Path

from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from curves import Curve, History
from dialects import Dialect

# Every recorded time is simulated, so that a busy machine cannot put a fault into a run.
START_TIME = 1_750_000_000.0


class Logger:
    """One worker's log. The caller sets `step` and advances `time`."""

    def __init__(self, folder: Path, dialect: Dialect) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.step = 0
        self.time = START_TIME
        self.history: History = defaultdict(Curve)
        self._folder = folder
        self._dialect = dialect
        self._rows: list[dict[str, float]] = []
        self._events = SummaryWriter(folder) if dialect.format == "tensorboard" else None

    def note(self, name: str, value: float) -> None:
        """Keeps a value for labelling without writing it."""
        self.history[name].add(self.step, value)

    def scalar(self, role: str, value: float, part: str = "") -> None:
        self.note(f"{role}/{part}" if role.startswith("layer_") else role, value)
        tag = self._dialect.tag(role, part)
        if self._events:
            self._events.add_scalar(tag, value, self.step, walltime=self.time)
            return
        if not self._rows or self._rows[-1][self._dialect.axis] != self.step:
            self._rows.append({self._dialect.axis: self.step})
        self._rows[-1][tag] = value

    def histogram(self, role: str, values: Tensor, part: str) -> None:
        if not self._events:
            raise ValueError(f"{self._folder}: {self._dialect.format} cannot hold histograms")
        tag = self._dialect.tag(role, part)
        self._events.add_histogram(tag, values.detach(), self.step, walltime=self.time)

    def restart(self) -> None:
        """A new process opens a new event file, but appends to a text log."""
        if self._events:
            self._events.close()
            self._events = SummaryWriter(self._folder, filename_suffix=".resumed")

    def close(self) -> None:
        if self._events:
            self._events.close()
        elif self._dialect.format == "jsonl":
            lines = (json.dumps(row) + "\n" for row in self._rows)
            (self._folder / "log.jsonl").write_text("".join(lines))
        else:
            columns = dict.fromkeys(column for row in self._rows for column in row)
            with (self._folder / "metrics.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, list(columns))
                writer.writeheader()
                writer.writerows(self._rows)
