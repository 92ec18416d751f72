"""Writes one worker's event file, off the training thread."""

import atexit
import itertools
import multiprocessing.util
import os
import socket
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from io import FileIO
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from trainrules import encoding
from trainrules.encoding import Outcome
from trainrules.safety import Guard
from trainrules.values import Bits, Mode, Saved

Values: TypeAlias = Iterable[Saved] | Callable[[], Iterable[Saved]]

# Waking for each step would take the interpreter's lock from the training thread as often.
_WAKE_SECONDS = 0.25
# A disk that has stopped answering must not keep the job from ending.
_PATIENCE_SECONDS = 60.0
_SMALL_BYTES = 256  # What a queued value costs besides its elements.
_file_numbers = itertools.count()
_writers: "weakref.WeakSet[Writer]" = weakref.WeakSet()


class _Save(NamedTuple):
    time: float
    step: int
    mode: Mode
    mode_step: int | None
    values: Values
    size: int

    @property
    def is_large(self) -> bool:
        return self.size > 1 << 20


def _detached(saved: Saved) -> tuple[Saved, int]:
    """A copy that later changes to the caller's array cannot reach, and its size."""
    value = saved.value
    if isinstance(value, Bits):
        return saved._replace(value=Bits(value.dtype, value.array.copy())), value.array.nbytes
    if isinstance(value, np.ndarray):
        return saved._replace(value=value.copy()), value.nbytes
    return saved, 0


class Writer:
    """One worker's append-only event file, which `rules` and TensorBoard both read.

        writer = Writer("runs/x")
        writer.write(step, [
            Saved("loss", 0.25, ["losses"]),                           # a number
            Saved("fc.weight", array, ["weights"]),                    # a whole tensor
            Saved("fc.grad", statistics_of(gradient), ["gradients"]),  # its statistics
            Saved("fc.output", Statistics((32, 10))),                  # its shape alone
        ], mode="train")
        writer.close()

    The types are in `trainrules.values`. With several `workers`, each writes into `rank_<rank>/`.
    `worker` names it in alerts, in place of that folder. Every Writer makes a new file, so a
    restarted job overwrites nothing.

    No method raises for a bad value or a full disk: it warns once, and the file records how many
    saves were lost. While `queue_bytes` of tensors, or as much of small values, wait to be
    written, a further save is dropped, or with `when_full="wait"` the caller waits for the disk.
    """

    def __init__(
        self,
        out_dir: str | os.PathLike[str],
        *,
        worker: str = "",
        rank: int = 0,
        workers: int = 1,
        queue_bytes: int = 256 << 20,
        when_full: Literal["drop", "wait"] = "drop",
    ) -> None:
        self.out_dir = Path(out_dir).expanduser().absolute()
        self.folder = self.out_dir / f"rank_{rank}" if workers > 1 else self.out_dir
        self._process = os.getpid()
        self.path = self.folder / (
            f"events.out.tfevents.{int(time.time())}.{socket.gethostname()}"
            f".{self._process}.{next(_file_numbers)}.trainrules"
        )
        self._queue_bytes = queue_bytes
        self._waits_when_full = when_full == "wait"
        self._disk = Guard(f"saves to {self.folder} are being lost")
        self._values = Guard("a value was not saved")

        self._changed = threading.Condition()
        self._queue: deque[_Save] = deque()  # A save stays in it until it is written.
        # Small and large saves are counted apart, so that tensors never cost a step its loss.
        self._queued_bytes = [0, 0]
        self._dropped = 0
        self._hurry = False
        self._outcome: Outcome | None = None

        self._file: FileIO | None = None
        self._last_step = 0
        self._unwritten = memoryview(encoding.header_record(time.time(), worker, rank, workers))
        self._finish_record()
        self._thread = threading.Thread(target=self._work, name="trainrules-writer", daemon=True)
        self._thread.start()
        # Called first by `close`, for an owner that still holds values when the program ends.
        self.before_close: Callable[[], None] = lambda: None
        self.default_outcome: Outcome = "finished"
        atexit.register(self.close)
        # A child of `multiprocessing` may end without running atexit.
        self._finalizer = multiprocessing.util.Finalize(None, self.close, exitpriority=10)
        self.made_by = threading.current_thread()
        _writers.add(self)

    @property
    def closed(self) -> bool:
        return self._outcome is not None or os.getpid() != self._process

    def write(
        self,
        step: int,
        values: Values,
        *,
        mode: Mode = "train",
        mode_step: int | None = None,
        size: int = 0,
        wall_time: float | None = None,
    ) -> None:
        """Queues values of the global `step`. It may be called several times for one step.

        Arrays are copied. To spare the training thread that or any other work, pass a function
        that returns the values: the writing thread calls it, and `size` is the bytes that it holds.
        """
        if self.closed:
            return
        with self._values:
            if not callable(values):
                copies = [_detached(saved) for saved in values]
                values = [saved for saved, _ in copies]
                size = sum(_SMALL_BYTES + elements for _, elements in copies)
            now = time.time() if wall_time is None else wall_time
            self._enqueue(_Save(now, int(step), mode, mode_step, values, size + _SMALL_BYTES))

    def flush(self) -> None:
        """Returns when all that is queued has been written, or lost."""
        if self.closed:
            return
        with self._changed:
            self._wait_until(lambda: not self._queue)

    def close(self, outcome: Outcome | None = None) -> None:
        """Writes what is queued and the end marker. It runs by itself when the program ends.

        The outcome is "failed" if an exception is ending the program. A watcher then does not take
        the job for finished.
        """
        if self.closed:
            return
        error = sys.exc_info()[1]
        if error is None and not hasattr(sys, "ps1") and "IPython" not in sys.modules:
            error = getattr(sys, "last_value", None)
        with self._values:
            self.before_close()
        with self._changed:
            has_failed = isinstance(error, Exception)
            self._outcome = outcome or ("failed" if has_failed else self.default_outcome)
            self._wait_until(lambda: not self._queue)
        self._thread.join(0 if self._queue else _PATIENCE_SECONDS)
        atexit.unregister(self.close)
        self._finalizer.cancel()

    def _wait_until(self, done: Callable[[], bool]) -> None:
        """Hurries the writing thread, and gives up if it makes no headway."""
        self._hurry = True
        self._changed.notify_all()
        while not done():
            if not self._changed.wait(_PATIENCE_SECONDS):
                self._disk.warn("the disk does not answer")
                self._waits_when_full = False
                return

    def _enqueue(self, save: _Save) -> None:
        bound = self._queue_bytes

        def fits() -> bool:
            return self._queued_bytes[save.is_large] < bound

        with self._changed:
            if self._waits_when_full and not fits():
                self._wait_until(fits)
            if not fits():
                self._dropped += 1
                self._disk.warn("the disk is slower than the saves")
                return
            self._queue.append(save)
            self._queued_bytes[save.is_large] += save.size
            if self._queued_bytes[save.is_large] > bound // 8:
                self._hurry = True
                self._changed.notify_all()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._hurry, _WAKE_SECONDS)
                self._hurry = False
                outcome = self._outcome
            while self._queue:
                save = self._queue[0]
                written = self._append(self._records_of(save))
                with self._changed:
                    self._dropped += not written
                    self._queued_bytes[save.is_large] -= self._queue.popleft().size
                    self._changed.notify_all()
            self._record_losses()
            if outcome is not None:
                break
        self._append([encoding.end_record(time.time(), self._last_step, outcome)])
        with self._disk:
            if self._file is not None:
                self._file.close()

    def _records_of(self, save: _Save) -> Iterator[bytes]:
        def encoded() -> Iterator[bytes]:
            for saved in save.values() if callable(save.values) else save.values:
                try:
                    yield encoding.encode_value(saved, save.mode)
                except (TypeError, ValueError, OverflowError) as error:
                    self._values.warn(f"{saved.name!r:.80}: {error}")
                    with self._changed:
                        self._dropped += 1

        self._last_step = save.step
        return encoding.step_records(save.time, save.step, save.mode, save.mode_step, encoded())

    def _record_losses(self) -> None:
        lost = self._dropped
        if lost and self._finish_record():
            self._append([encoding.dropped_record(time.time(), self._last_step, lost)])
            with self._changed:
                self._dropped -= lost

    def _append(self, records: Iterable[bytes]) -> bool:
        """Whether every record is in the file, or will be once the disk has room."""
        with self._values:
            for record in records:
                if not self._finish_record():
                    return False
                self._unwritten = memoryview(record)
                self._finish_record()
            return True
        return False

    def _finish_record(self) -> bool:
        """A record that a full disk cut short is completed later, so the file is never damaged."""
        with self._disk:
            if self._file is None:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._file = FileIO(self.path, "x")
            while self._unwritten:
                self._unwritten = self._unwritten[self._file.write(self._unwritten) or 0 :]
            self._unwritten = memoryview(b"")
        return not self._unwritten


def flush_writers_in(folder: Path) -> bool:
    """Lets a reader see all that this process has saved in or below the folder.

    Returns whether the calling thread is the job that writes there, which cannot go on if it waits.
    """
    writers = [
        writer
        for writer in list(_writers)
        if not writer.closed and writer.out_dir.resolve().is_relative_to(folder.resolve())
    ]
    for writer in writers:
        writer.flush()
    return bool(writers) and all(one.made_by is threading.current_thread() for one in writers)
