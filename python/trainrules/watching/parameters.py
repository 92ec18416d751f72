"""Measures weights, gradients and the size of an update."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import nn

from trainrules.values import Saved, Statistics
from trainrules.watching.step import Step
from trainrules.watching.structure import local_elements, module_names
from trainrules.watching.transfer import dtype_name

# A copy of all weights could cost a large model its memory.
_MOST_SAMPLED = 1 << 18


def add_parameters(
    step: Step, parameters: Sequence[tuple[str, nn.Parameter]], scale: torch.Tensor | None
) -> None:
    """`scale` is what the gradients are still multiplied by, as with a fused optimizer."""
    for name, parameter in parameters:
        # A parameter that was frozen on the way may keep a stale gradient, or one of zeros.
        if parameter.requires_grad and (gradient := local_elements(parameter.grad)) is not None:
            if scale is not None:
                gradient = gradient / scale.to(gradient.device)
            step.add_tensor(f"gradients/{name}", "gradients", gradient)
    for name, parameter in parameters:
        if (weight := local_elements(parameter)) is not None:
            collection = "biases" if "bias" in name.rpartition(".")[2] else "weights"
            step.add_tensor(f"weights/{name}", collection, weight)
    step.reduce()


def add_missing_gradients(
    step: Step, parameters: Sequence[tuple[str, nn.Parameter]], unreached: Sequence[nn.Parameter]
) -> None:
    """Saves zeros for a layer that runs but gets no gradient. One that is not in use gets none."""
    running = {one for layer in step.differentiable_layers for one in layer.parameters()}
    cut_off = running.intersection(unreached)
    zeros = dict.fromkeys(("nan_count", "inf_count", "min", "max", "mean", "std", "abs_mean"), 0)
    missing = [
        Saved(
            f"gradients/{name}",
            Statistics(tuple(one.shape), dtype_name(one), zeros | {"zero_count": one.numel()}),
            ["gradients"],
        )
        for name, one in parameters
        if one in cut_off and one.requires_grad and one.grad is None and one.numel()
    ]
    step.later.append(lambda: iter(missing))


def add_running_statistics(step: Step, model: nn.Module) -> None:
    """Training does not use them, so a NaN there would show only when the model is evaluated."""
    for layer, name in module_names(model).items():
        if isinstance(layer, nn.modules.batchnorm._NormBase):
            for title, buffer in layer.named_buffers(name, recurse=False):
                if not nn.parameter.is_lazy(buffer) and (own := local_elements(buffer)) is not None:
                    step.add_tensor(f"buffers/{title}", "other", own)


def _sample(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.numel() <= _MOST_SAMPLED:
        return tensor.reshape(-1)
    stride = math.ceil(tensor.numel() / _MOST_SAMPLED)
    while math.gcd(stride, tensor.numel()) > 1:  # Or some columns would never be picked.
        stride += 1
    return tensor.reshape(-1)[::stride]


class Update:
    """Remembers weights before the optimizer changes them."""

    def __init__(self, parameters: Sequence[tuple[str, nn.Parameter]]) -> None:
        alike: dict[object, dict[str, torch.Tensor]] = defaultdict(dict)
        self._parameters = dict(parameters)
        for name, parameter in parameters:
            is_trained = parameter.requires_grad and parameter.grad is not None
            if is_trained and (weight := local_elements(parameter)) is not None:
                sample = _sample(weight)
                alike[sample.device, sample.dtype, sample.numel()][name] = sample
        self._before = [(list(group), torch.stack([*group.values()])) for group in alike.values()]

    def add_ratios(self, step: Step) -> None:
        """The mean absolute change over the mean absolute weight."""
        results = []
        for names, before in self._before:
            after = torch.stack([_sample(local_elements(self._parameters[name])) for name in names])
            wide = torch.promote_types(before.dtype, torch.float32)
            change = after.sub_(before).abs_().sum(1, dtype=wide)
            results.append((names, step.transfer.start(change / before.abs_().sum(1, dtype=wide))))

        def values() -> Iterator[Saved]:
            for names, ratios in results:
                for name, ratio in zip(names, ratios.tolist(), strict=True):
                    if math.isfinite(ratio):  # Weights that are all zero have none.
                        yield Saved(f"update_ratio/{name}", ratio)

        step.later.append(values)
