"""Trains the small, faulty run that `./dev demo` judges.

Usage: python train.py OUT_DIR        (needs torch and tensorboard; takes four minutes)

The training is real, and has three faults:
  - ten sigmoid layers starve the first ones of gradient;
  - the data loader is slow;
  - from step 520 one input feature has missing values, which turn the loss into NaN.
The GPU log is SIMULATED, since this runs on a CPU: it is what a GPU would show that waited for
this loader, written as nvidia-smi writes it, with times in UTC.
"""

import argparse
import random
import time
from collections import OrderedDict
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

STEPS = 560
FEATURES = 16
FIRST_BAD_STEP = 520
LOADER_SECONDS = 0.4


def build_model() -> nn.Module:
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    for depth in range(1, 11):
        layers[f"fc{depth}"] = nn.Linear(FEATURES, FEATURES)
        layers[f"sigmoid{depth}"] = nn.Sigmoid()
    layers["head"] = nn.Linear(FEATURES, 4)
    return nn.Sequential(layers)


def load_batch(step: int) -> tuple[Tensor, Tensor]:
    time.sleep(LOADER_SECONDS)
    inputs = torch.randn(64, FEATURES)
    labels = inputs[:, :4].argmax(dim=1)
    if step >= FIRST_BAD_STEP:
        inputs[0, 7] = torch.nan
    return inputs, labels


def train(out: Path) -> None:
    model = build_model()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    with SummaryWriter(str(out)) as writer:
        for step in range(STEPS):
            inputs, labels = load_batch(step)
            loss = nn.functional.cross_entropy(model(inputs), labels)
            optimizer.zero_grad()
            loss.backward()
            gradients = {name: p.grad for name, p in model.named_parameters() if p.grad is not None}
            writer.add_scalar("train/loss", loss.item(), step)
            writer.add_scalar("train/lr", optimizer.param_groups[0]["lr"], step)
            writer.add_scalar("train/grad_norm", nn.utils.get_total_norm(gradients.values()), step)
            for name, gradient in gradients.items():
                # add_histogram raises on a tensor that is all NaN.
                if step % 40 == 0 and name.endswith("weight") and gradient.isfinite().all():
                    writer.add_histogram(f"gradients/{name}", gradient, step, bins="auto")
            optimizer.step()
    # The writer puts this machine's name in the file's.
    next(out.glob("events.out.tfevents.*")).rename(out / "events.out.tfevents.demo")


def simulate_gpu_log(path: Path, start: float, end: float) -> None:
    lines = ["timestamp, index, name, utilization.gpu [%], memory.used [MiB]"]
    for second in range(int(start), int(end) + 1):
        stamp = time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(second))
        utilization = max(0, round(random.gauss(14, 6)))
        lines.append(f"{stamp}.000, 0, Simulated GPU, {utilization} %, 2310 MiB")
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the demo run.")
    parser.add_argument("out", type=Path, help="an empty or new folder for the logs")
    out = parser.parse_args().out
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    start = time.time()
    train(out)
    simulate_gpu_log(out / "simulated-gpu.csv", start, time.time())


if __name__ == "__main__":
    main()
