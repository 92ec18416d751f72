"""Times a small transformer's training with `trainrules.watch`, and with TensorBoard histograms.

The variants take turns, in blocks of one saving interval, so that a drift of the machine's speed
falls on all alike. A second plain variant shows the noise. `./dev bench hook` runs it.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

import trainrules
from trainrules.watching.options import DEFAULT_INTERVAL

TARGET = 0.02
VOCABULARY = 1024
# Width, layers, batch and length of a sequence.
SIZES = {"cpu": (128, 2, 8, 64), "cuda": (512, 6, 32, 256)}
VARIANTS = ("plain", "plain again", "watch", "watch with probes", "TensorBoard histograms")


class Job:
    def __init__(self, device: str, size: tuple[int, ...]) -> None:
        width, layers, batch, length = size
        torch.manual_seed(0)
        blocks = (
            nn.TransformerEncoderLayer(width, 4, 4 * width, 0, batch_first=True, norm_first=True)
            for _ in range(layers)
        )
        self.model = nn.Sequential(
            nn.Embedding(VOCABULARY, width), *blocks, nn.Linear(width, VOCABULARY)
        ).to(device)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), 1e-4)
        self.device = device
        self._tokens = torch.randint(VOCABULARY, (64, batch, length + 1), device=device)

    def step(self, number: int) -> torch.Tensor:
        tokens = self._tokens[number % len(self._tokens)]
        self.optimizer.zero_grad()
        with torch.autocast(self.device, torch.bfloat16, enabled=self.device == "cuda"):
            logits = self.model(tokens[:, :-1])
            loss = nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
        loss.backward()
        self.optimizer.step()
        return loss


def log_histograms(job: Job, writer: SummaryWriter, number: int) -> None:
    """Weights and gradients only, which is less than `watch` saves."""
    loss = job.step(number)
    if number % DEFAULT_INTERVAL == 0:
        writer.add_scalar("loss", loss.item(), number)
        for name, parameter in job.model.named_parameters():
            writer.add_histogram(f"weights/{name}", parameter, number)
            writer.add_histogram(f"gradients/{name}", parameter.grad, number)


@contextmanager
def variant(name: str, job: Job) -> Iterator[tuple[Callable[[int], object], Callable[[], None]]]:
    """Gives a function that takes a step, and one that waits for the disk."""
    with tempfile.TemporaryDirectory() as folder:
        if name.startswith("watch"):
            method = "probe" if "probes" in name else "auto"
            with trainrules.watch(job.model, job.optimizer, folder, find_origin=method) as watcher:
                yield job.step, watcher.flush
        elif name.startswith("TensorBoard"):
            with SummaryWriter(folder) as writer:
                yield (lambda number: log_histograms(job, writer, number)), writer.flush
        else:
            yield job.step, lambda: None


def seconds_per_step(name: str, job: Job) -> float:
    device = getattr(torch, job.device)
    with variant(name, job) as (step, flush):
        device.synchronize()
        start = time.perf_counter()
        for number in range(DEFAULT_INTERVAL):
            step(number)
        device.synchronize()
        flush()
        return (time.perf_counter() - start) / DEFAULT_INTERVAL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=SIZES)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--size", type=int, nargs=4, metavar=("WIDTH", "LAYERS", "BATCH", "LENGTH"))
    arguments = parser.parse_args()
    device = arguments.device or ("cuda" if torch.cuda.is_available() else "cpu")
    size = arguments.size or SIZES[device]
    job = Job(device, size)

    times: dict[str, list[float]] = {name: [] for name in VARIANTS}
    shuffler = random.Random(0)
    for _ in range(arguments.rounds + 1):
        for name in shuffler.sample(VARIANTS, len(VARIANTS)):
            times[name].append(seconds_per_step(name, job))

    machine = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
    parameters = sum(parameter.numel() for parameter in job.model.parameters())
    print(
        f"hook: a transformer of {parameters / 1e6:.1f} million parameters on {machine}, with "
        f"{size[2]} x {size[3]} tokens a step and a save every {DEFAULT_INTERVAL} steps\n"
        f"  medians of {arguments.rounds} rounds, with the quartiles of the overhead"
    )
    overheads = {}
    for name, own in times.items():
        # The first round warms up.
        shares = [one / plain - 1 for one, plain in zip(own[1:], times["plain"][1:], strict=True)]
        low, overheads[name], high = statistics.quantiles(shares, method="inclusive")
        print(
            f"  {name:<23} {1000 * statistics.median(own[1:]):7.2f} ms a step  "
            f"{overheads[name]:+.1%} ({low:+.1%} to {high:+.1%})"
        )
    is_met = overheads["watch"] < TARGET
    print(f"  target watch under {TARGET:.0%}: {'met' if is_met else 'NOT MET'}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
