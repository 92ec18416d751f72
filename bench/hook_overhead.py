"""Times a small transformer's training with `trainrules.watch`, and with TensorBoard histograms.

In a round, each variant runs one saving interval. They take short turns, so that a drift of the
machine's speed falls on all alike, and each turn waits for its own writes.
A second plain variant shows the noise. `./dev bench hook` runs it.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

import trainrules
from trainrules.watching.options import DEFAULT_INTERVAL

TARGET = 0.02
# Waiting for a GPU after very few steps would count work that training overlaps.
STEPS_IN_A_TURN = {"cpu": 2, "cuda": 20}
VOCABULARY = 1024
# Width, layers, batch and length of a sequence.
# With the second on a GPU, the host cannot launch kernels fast enough, so all its time counts.
SIZES = {"cpu": [(256, 2, 8, 64)], "cuda": [(512, 6, 64, 512), (512, 6, 32, 256)]}
VARIANTS = ("plain", "plain again", "watch", "watch with probes", "TensorBoard histograms")


class Job:
    def __init__(self, device: str, size: Sequence[int]) -> None:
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
def variant(
    name: str, job: Job, first_step: int
) -> Iterator[tuple[Callable[[int], object], Callable[[], None]]]:
    """Gives a function that takes a step, and one that waits for the disk."""
    with tempfile.TemporaryDirectory() as folder:
        if name.startswith("watch"):
            options = {"find_origin": "probe"} if "probes" in name else {}
            with trainrules.watch(
                job.model, job.optimizer, folder, start_step=first_step, **options
            ) as watcher:
                yield job.step, watcher.flush
        elif name.startswith("TensorBoard"):
            with SummaryWriter(folder) as writer:
                yield (lambda number: log_histograms(job, writer, number)), writer.flush
        else:
            yield job.step, lambda: None


def seconds_of_turn(name: str, job: Job, first_step: int) -> float:
    device = getattr(torch, job.device)
    with variant(name, job, first_step) as (step, flush):
        device.synchronize()
        start = time.perf_counter()
        for number in range(first_step, first_step + STEPS_IN_A_TURN[job.device]):
            step(number)
        device.synchronize()
        flush()
        return time.perf_counter() - start


def measure(device: str, size: Sequence[int], rounds: int, variants: Sequence[str]) -> bool:
    """Prints the figures, and returns whether the target is met."""
    job = Job(device, size)

    for name in variants:
        seconds_of_turn(name, job, 0)  # Warms up.
    times = {name: [0.0] * rounds for name in variants}  # Of a step.
    shuffler = random.Random(0)
    for number in range(rounds):
        for first_step in range(0, DEFAULT_INTERVAL, STEPS_IN_A_TURN[device]):
            for name in shuffler.sample(variants, len(variants)):
                times[name][number] += seconds_of_turn(name, job, first_step) / DEFAULT_INTERVAL

    machine = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
    parameters = sum(parameter.numel() for parameter in job.model.parameters())
    print(
        f"hook: a transformer of {parameters / 1e6:.1f} million parameters on {machine}, with "
        f"{size[2]} x {size[3]} tokens a step and a save every {DEFAULT_INTERVAL} steps\n"
        f"  medians of {rounds} rounds, with the quartiles of the overhead"
    )
    overheads = {}
    for name, own in times.items():
        shares = [one / plain - 1 for one, plain in zip(own, times["plain"], strict=True)]
        low, overheads[name], high = statistics.quantiles(shares, method="inclusive")
        print(
            f"  {name:<23} {1000 * statistics.median(own):7.2f} ms a step  "
            f"{overheads[name]:+.1%} ({low:+.1%} to {high:+.1%})"
        )
    is_met = overheads["watch"] < TARGET
    print(f"  target watch under {TARGET:.0%}: {'met' if is_met else 'NOT MET'}")
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=SIZES)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only-watch", action="store_true", help="skip probes and histograms")
    parser.add_argument("--size", type=int, nargs=4, metavar=("WIDTH", "LAYERS", "BATCH", "LENGTH"))
    arguments = parser.parse_args()
    device = arguments.device or ("cuda" if torch.cuda.is_available() else "cpu")
    sizes = [arguments.size] if arguments.size else SIZES[device]
    variants = VARIANTS[:3] if arguments.only_watch else VARIANTS
    met = [measure(device, size, arguments.rounds, variants) for size in sizes]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
