"""Per-layer logging: norms and histograms of weights, gradients and activations."""

from collections.abc import Collection
from functools import partial
from typing import Literal

from torch import Tensor, nn

from loggers import Logger
from models import ACTIVATIONS

Watch = Literal["lr", "grad_norm", "timing", "layer_norms", "weights", "gradients", "activations"]
HISTOGRAMS = frozenset({"weights", "gradients", "activations"})


class Probe:
    def __init__(self, model: nn.Module, watch: Collection[Watch]) -> None:
        self._model = model
        self._watch = watch
        self._outputs: dict[str, Tensor] = {}
        if "activations" in watch:
            for name, layer in model.named_modules():
                if type(layer) in ACTIVATIONS.values():
                    layer.register_forward_hook(partial(self._keep, name))

    def _keep(self, name: str, _layer: nn.Module, _inputs: object, output: Tensor) -> None:
        self._outputs[name] = output.detach()

    def record(self, log: Logger) -> None:
        for name, parameter in self._model.named_parameters():
            self._record_tensor(log, "weights", "layer_weight_norm", name, parameter.detach())
            if parameter.grad is not None:
                self._record_tensor(log, "gradients", "layer_grad_norm", name, parameter.grad)
        for name, output in self._outputs.items():
            log.histogram("activations", output, name)
            log.note(f"dead/{name}", (output == 0).all(dim=0).float().mean().item())
            at_bounds = (output.abs() > 0.99) | (output.abs() < 0.01)
            log.note(f"at_bounds/{name}", at_bounds.float().mean().item())
            log.note(f"std/{name}", output.std().item())

    def _record_tensor(
        self, log: Logger, histogram_role: str, norm_role: str, name: str, values: Tensor
    ) -> None:
        if histogram_role in self._watch:
            log.histogram(histogram_role, values, name)
        norm = values.double().norm().item()
        if "layer_norms" in self._watch:
            log.scalar(norm_role, norm, name)
        elif histogram_role in self._watch:
            log.note(f"{norm_role}/{name}", norm)
