"""Trains labelled runs for score.py: OUT_DIR/CASE/data and OUT_DIR/CASE/label.json.

Needs torch, tensorboard and scikit-learn. The seed draws the data, the initial weights, the step
of each fault and each log's format and tag spellings. Recorded times are simulated. A run whose
curves contradict its label is drawn again.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import torch

import healthy
import layer_faults
import loss_faults
from labels import UntrueLabelError, label

SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (*healthy.SCENARIOS, *loss_faults.SCENARIOS, *layer_faults.SCENARIOS)
}
DRAWS = 6


def train_case(name: str, seed: int, destination: Path) -> bool:
    """Replaces `destination` only once a draw fits its label, and says whether one did."""
    scenario = SCENARIOS[name]
    for draw in range(DRAWS):
        random.seed(f"{name}/{seed}/{draw}")
        torch.manual_seed(random.getrandbits(63))
        case = scenario()
        with tempfile.TemporaryDirectory() as scratch:
            run = Path(scratch, name)
            try:
                facts = label(case, scenario.__doc__ or name, case.train(run / "data"))
            except UntrueLabelError as reason:
                print(f"{name}: draw {draw} discarded: {reason}", file=sys.stderr)
                continue
            (run / "label.json").write_text(json.dumps(facts, indent=1) + "\n")
            if destination.exists():
                shutil.rmtree(destination)
            shutil.move(run, destination)
            return True
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all")
    parser.add_argument("--seed", type=int, default=0, help="each gives another set (default: 0)")
    args = parser.parse_intermixed_args()
    names = args.cases or list(SCENARIOS)
    for name in names:
        if name not in SCENARIOS:
            parser.error(f"no case is named {name}; there are: {', '.join(SCENARIOS)}")
        if (args.out_dir / name).exists() and not (args.out_dir / name / "label.json").exists():
            parser.error(f"{args.out_dir / name} exists and is not a run, so it is not replaced")

    torch.set_num_threads(1)
    args.out_dir.mkdir(parents=True, exist_ok=True)
    failed = []
    for name in names:
        started = time.process_time()
        if train_case(name, args.seed, args.out_dir / name):
            print(f"{name}: {time.process_time() - started:.1f} CPU-seconds", flush=True)
        else:
            failed.append(name)
    if failed:
        print(f"no draw fitted the label of: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
