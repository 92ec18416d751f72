"""Prints, as JSON, how long a peer takes over a folder, without its imports, and what it found.

Usage: time_peer.py PEER FOLDER
"""

import contextlib
import json
import logging
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

# Does the work, and returns a figure by which the caller can tell that it was done.
Work = Callable[[], float | None]


def tensorboard(folder: Path) -> Work:
    """Only loads, and by default verifies no checksum."""
    server = import_module("tensorboard_data_server").server_binary()
    flags = ["--host=127.0.0.1", "--port=0", "--reload=once", "--verbose", "--die-after-stdin"]

    def load() -> None:
        with subprocess.Popen(
            [server, f"--logdir={folder}", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout is not None
            if not any(b"Finished load cycle" in line for line in process.stdout):
                raise RuntimeError("the data server ended before it had loaded the folder")

    return load


def smdebug(folder: Path) -> Work:
    """Counts the tensors that are not finite."""
    trials, numpy = import_module("smdebug.trials"), import_module("numpy")

    def reduce() -> int:
        trial = trials.create_trial(str(folder))
        rows = []
        for step in trial.steps():
            for name in trial.tensor_names():
                x = trial.tensor(name).value(step)
                rows.append((numpy.isfinite(x).all(), x.mean(), numpy.count_nonzero(x), x.var()))
        return sum(not finite for finite, *_ in rows)

    return reduce


def torch(folder: Path) -> Work:
    """Counts the tensors that are not finite."""
    safetensors = import_module("safetensors")
    import_module("torch")

    def reduce() -> int:
        rows = []
        for path in sorted(folder.glob("*/*.safetensors")):
            with safetensors.safe_open(path, "pt") as file:
                for name in file.keys():  # noqa: SIM118 (it is no dict)
                    x = file.get_tensor(name)
                    rows.append((x.isfinite().all(), x.mean(), x.count_nonzero(), x.var()))
        return sum(not finite for finite, *_ in rows)

    return reduce


def hta(folder: Path) -> Work:
    """Loads a trace and breaks its time down. Gives the microseconds that the GPU was busy."""
    analysis = import_module("hta.trace_analysis")

    def break_down() -> float:
        trace = analysis.TraceAnalysis(trace_dir=str(folder))
        row = trace.get_temporal_breakdown(visualize=False).iloc[0]
        return float(row["kernel_time(us)"] - row["idle_time(us)"])

    return break_down


def cpu_seconds() -> float:
    """Of this process and of those that it has waited for."""
    return sum(os.times()[:4])


def main() -> None:
    peers = {peer.__name__: peer for peer in (tensorboard, smdebug, torch, hta)}
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", FutureWarning)
    with contextlib.redirect_stdout(sys.stderr):
        work = peers[sys.argv[1]](Path(sys.argv[2]))
        start, cpu_start = time.perf_counter(), cpu_seconds()
        found = work()
        seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu_start
    print(json.dumps({"seconds": seconds, "cpu_seconds": cpu, "found": found}))


if __name__ == "__main__":
    main()
