"""Networks small enough to train in seconds on one core."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid, "gelu": nn.GELU}


def mlp(widths: Sequence[int], activation: str = "relu", dropout: float = 0.0) -> nn.Module:
    """Layers are named fc1, relu1, fc2 ... and the last is head."""
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    for number, (inputs, outputs) in enumerate(pairwise(widths[:-1]), 1):
        layers[f"fc{number}"] = nn.Linear(inputs, outputs)
        layers[f"{activation}{number}"] = ACTIVATIONS[activation]()
        if dropout:
            layers[f"drop{number}"] = nn.Dropout(dropout)
    layers["head"] = nn.Linear(*widths[-2:])
    return nn.Sequential(layers)


def cnn() -> nn.Module:
    """Classifies flattened 8x8 images."""
    return nn.Sequential(
        OrderedDict(
            image=nn.Unflatten(1, (1, 8, 8)),
            conv1=nn.Conv2d(1, 8, 3, bias=False),
            bn1=nn.BatchNorm2d(8),
            relu1=nn.ReLU(),
            conv2=nn.Conv2d(8, 16, 3, stride=2, padding=1),
            relu2=nn.ReLU(),
            flatten=nn.Flatten(),
            head=nn.Linear(144, 10),
        )
    )


class Rescaled(nn.Module):
    """Predicts in the target's own units, so the loss and gradients carry them too."""

    def __init__(self, net: nn.Module, scale: float) -> None:
        super().__init__()
        self.net = net
        self.scale = scale

    def forward(self, inputs: Tensor) -> Tensor:
        return self.net(inputs) * self.scale


class Recurrent(nn.Module):
    """Reads a flat input as a sequence of `features` values a step."""

    def __init__(self, cell: type[nn.RNNBase], features: int, outputs: int) -> None:
        super().__init__()
        self.rnn = cell(features, 32, batch_first=True)
        self.head = nn.Linear(32, outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        states, _ = self.rnn(inputs.unflatten(1, (-1, self.rnn.input_size)))
        return self.head(states[:, -1])


class Transformer(nn.Module):
    """One causal block. Logits are (batch, vocabulary, position), as cross_entropy wants them."""

    def __init__(self, vocabulary: int, context: int, width: int = 32) -> None:
        super().__init__()
        self.embed = nn.Embedding(vocabulary, width)
        self.position = nn.Parameter(0.02 * torch.randn(context, width))
        self.block = nn.TransformerEncoderLayer(
            width, 2, 2 * width, dropout=0.0, batch_first=True, norm_first=True
        )
        self.lm_head = nn.Linear(width, vocabulary)
        self.mask = nn.Transformer.generate_square_subsequent_mask(context)

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = self.block(self.embed(tokens) + self.position, self.mask, is_causal=True)
        return self.lm_head(hidden).transpose(1, 2)
