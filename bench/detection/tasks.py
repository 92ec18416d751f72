"""Data sets with their losses: scikit-learn's bundled digits, and synthetic ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch
from sklearn.datasets import load_digits
from torch import Tensor
from torch.nn import functional

Batch = tuple[Tensor, Tensor]
VOCABULARY = 32
CONTEXT = 12
FEATURES = 12
HELD_OUT = 400


@dataclass(frozen=True)
class Task:
    train: Batch
    validation: Batch
    loss: Callable[[Tensor, Tensor], Tensor]
    input_noise: float = 0.0

    def batches(self, size: int) -> Iterator[Batch]:
        """Endless shuffled epochs of whole batches."""
        inputs, targets = self.train
        while True:
            for rows in torch.randperm(len(inputs)).split(size)[: len(inputs) // size]:
                batch = inputs[rows]
                if self.input_noise:
                    batch = batch + self.input_noise * torch.randn_like(batch)
                yield batch, targets[rows]

    def map_inputs(self, change: Callable[[Tensor], Tensor]) -> "Task":
        return replace(
            self,
            train=(change(self.train[0]), self.train[1]),
            validation=(change(self.validation[0]), self.validation[1]),
        )


def _split(inputs: Tensor, targets: Tensor, loss: Callable[[Tensor, Tensor], Tensor]) -> Task:
    order = torch.randperm(len(inputs))
    held, kept = order[:HELD_OUT], order[HELD_OUT:]
    return Task((inputs[kept], targets[kept]), (inputs[held], targets[held]), loss)


def digits(input_noise: float = 0.2) -> Task:
    """The noise is the augmentation that keeps so small a set from being memorised."""
    images, classes = load_digits(return_X_y=True)
    inputs = torch.tensor(images / 16, dtype=torch.float32)
    task = _split(inputs, torch.tensor(classes), functional.cross_entropy)
    return replace(task, input_noise=input_noise)


def denoising() -> Task:
    images = torch.tensor(load_digits().data / 16, dtype=torch.float32)
    return replace(_split(images, images, functional.mse_loss), input_noise=0.1)


def clusters(spread: float) -> Task:
    """Five Gaussian classes, which overlap at a spread of 1.5 and are separable at 0.3."""
    classes = torch.randint(5, (20_000,))
    inputs = torch.randn(5, FEATURES)[classes] + spread * torch.randn(len(classes), FEATURES)
    return _split(inputs, classes, functional.cross_entropy)


def regression(scale: float = 1.0, noise: float = 0.2, rows: int = 20_000) -> Task:
    inputs = torch.randn(rows + HELD_OUT, FEATURES)
    signal = torch.tanh(inputs @ torch.randn(FEATURES, 6) / 3) @ torch.randn(6, 1)
    targets = signal / signal.std() + noise * torch.randn_like(signal)
    return _split(inputs, scale * targets, functional.mse_loss)


def heavy_tailed_regression() -> Task:
    task = regression(noise=0.0)
    noise = torch.distributions.StudentT(3.0, scale=0.2)
    train, validation = ((x, y + noise.sample(y.shape)) for x, y in (task.train, task.validation))
    return Task(train, validation, functional.smooth_l1_loss)


def density() -> Task:
    """Gaussian negative log-likelihood of a predicted mean and log standard deviation."""

    def likelihood(outputs: Tensor, targets: Tensor) -> Tensor:
        mean, log_std = outputs.chunk(2, dim=1)
        return -torch.distributions.Normal(mean, log_std.exp()).log_prob(targets).mean()

    return replace(regression(noise=0.1), loss=likelihood)


def forecasting(length: int) -> Task:
    """The next value of a noisy sine wave."""
    rows = 8000
    phase = 6.28 * torch.rand(rows, 1) + (0.3 + torch.rand(rows, 1)) * torch.arange(length + 1)
    waves = phase.sin() + 0.1 * torch.randn_like(phase)
    return _split(waves[:, :-1], waves[:, -1:], functional.mse_loss)


def language(rows: int = 20_000) -> Task:
    """Next-token prediction on a random Markov chain."""
    transitions = torch.softmax(3 * torch.randn(VOCABULARY, VOCABULARY), dim=1)
    tokens = [torch.randint(VOCABULARY, (rows + HELD_OUT, 1))]
    for _ in range(CONTEXT):
        tokens.append(torch.multinomial(transitions[tokens[-1][:, 0]], 1))
    text = torch.cat(tokens, dim=1)
    return _split(text[:, :-1], text[:, 1:], functional.cross_entropy)
