"""Prints the CPU time of HolisticTraceAnalysis's load and temporal breakdown, without imports."""

import contextlib
import importlib
import json
import logging
import os
import sys


def cpu_seconds() -> float:
    """Of this process and of those that it has waited for."""
    return sum(os.times()[:4])


def main() -> None:
    analysis = importlib.import_module("hta.trace_analysis")
    logging.disable(logging.WARNING)
    start = cpu_seconds()
    with contextlib.redirect_stdout(sys.stderr):
        trace = analysis.TraceAnalysis(trace_dir=sys.argv[1])
        row = trace.get_temporal_breakdown(visualize=False).iloc[0]
    busy = float(row["kernel_time(us)"] - row["idle_time(us)"])
    print(json.dumps({"cpu_seconds": cpu_seconds() - start, "busy_us": busy}))


if __name__ == "__main__":
    main()
