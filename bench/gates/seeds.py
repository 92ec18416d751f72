"""Trains a small network on many seeds, some with a regression, and counts the gate's mistakes.

Usage: seeds.py RULES_BINARY FOLDER [FIRST_SEED]
"""

import csv
import json
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

STEPS = 600
EVAL_EVERY = 50
FEATURES, WIDTH, CLASSES = 8, 64, 6


@dataclass(frozen=True)
class Recipe:
    learning_rate: float = 3e-3
    label_noise: float = 0
    hidden_layers: int = 2
    slowdown: float = 0


REGRESSIONS = {
    "learning_rate": Recipe(learning_rate=1e-3),
    "label_noise": Recipe(label_noise=0.05),
    "dropped_layer": Recipe(hidden_layers=1),
    "slower_step": Recipe(slowdown=0.15),
}


def make_data() -> tuple[torch.Tensor, torch.Tensor]:
    """The same for every seed. A fixed random network gives the labels."""
    generator = torch.Generator().manual_seed(0)
    inputs = torch.randn(24_000, FEATURES, generator=generator)
    scores = inputs
    for before, after in pairwise([FEATURES, 16, 16, CLASSES]):
        weights = torch.randn(before, after, generator=generator) * 1.5 / before**0.5
        scores = torch.tanh(scores @ weights)
    return inputs, scores.argmax(1)


def train(folder: Path, seed: int, recipe: Recipe) -> None:
    inputs, labels = make_data()
    torch.manual_seed(seed)
    layers: list[nn.Module] = []
    for before, after in pairwise([FEATURES] + [WIDTH] * recipe.hidden_layers):
        layers += [nn.Linear(before, after), nn.ReLU()]
    model = nn.Sequential(*layers, nn.Linear(WIDTH, CLASSES))
    optimizer = torch.optim.Adam(model.parameters(), recipe.learning_rate)
    rows = []
    for step in range(1, STEPS + 1):
        start = time.perf_counter()
        batch = torch.randint(20_000, (256,))
        is_noise = torch.rand(len(batch)) < recipe.label_noise
        targets = torch.where(is_noise, torch.randint(CLASSES, batch.shape), labels[batch])
        loss = nn.functional.cross_entropy(model(inputs[batch]), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        end = start + (time.perf_counter() - start) * (1 + recipe.slowdown)
        while time.perf_counter() < end:
            pass
        row = {"step": step, "loss": loss.item(), "step_time": time.perf_counter() - start}
        if step % EVAL_EVERY == 0:
            with torch.no_grad():
                scores = model(inputs[20_000:])
            row["val_loss"] = nn.functional.cross_entropy(scores, labels[20_000:]).item()
            row["val_acc"] = (scores.argmax(1) == labels[20_000:]).float().mean().item()
        rows.append(row)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "metrics.csv").open("w") as file:
        writer = csv.DictWriter(file, list(rows[-1]))
        writer.writeheader()
        writer.writerows(rows)


def train_all(folder: Path, first_seed: int) -> None:
    """The kinds take turns, so that a drift in the machine's speed touches all alike."""
    torch.set_num_threads(1)
    train(folder / "warm_up", 0, Recipe())
    turn = ["baseline", *["seed"] * 4, *REGRESSIONS, *["seed"] * 4]
    for seed, kind in enumerate(turn * 5, first_seed):
        train(folder / kind / str(seed), seed, REGRESSIONS.get(kind, Recipe()))


def count_failures(binary: str, folder: Path, runs: list[Path], counts: Counter[str]) -> None:
    baseline = folder / "baseline.json"
    subprocess.run([binary, "baseline", *runs, "-o", baseline], check=True, capture_output=True)
    for kind in ["seed", *REGRESSIONS]:
        command = [binary, "run", str(folder / kind), "--baseline", str(baseline), "--format=json"]
        report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        for run in report["runs"]:
            counts[kind] += 1
            counts[f"{kind} failed"] += run["verdict"] == "failed"


def main(binary: str, folder: Path, first_seed: int) -> int:
    train_all(folder, first_seed)
    seeds = sorted((folder / "baseline").iterdir())
    results = []
    for title, baselines in {
        "5 seeds": [seeds],
        "1 seed, each in turn": [[s] for s in seeds],
    }.items():
        counts: Counter[str] = Counter()
        for runs in baselines:
            count_failures(binary, folder, runs, counts)
        print(f"Runs that fail the gate, with a baseline of {title}")
        for kind in ["seed", *REGRESSIONS]:
            print(f"  {kind:14}{counts[f'{kind} failed']:3} of {counts[kind]}")
        results.append(counts)
    caught = sum(results[0][f"{kind} failed"] for kind in REGRESSIONS)
    return 0 if results[0]["seed failed"] <= 1 and caught >= 19 else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 1000))
