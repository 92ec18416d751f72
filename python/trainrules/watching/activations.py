"""Measures what the layers put out during one forward pass."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from trainrules.safety import Guard
from trainrules.watching import fast_paths
from trainrules.watching.step import Step, Units
from trainrules.watching.structure import local_elements, module_names, tensors_in, unobserved

_FUNCTION_OF_MODULE = {nn.ReLU: "relu", nn.ReLU6: "relu", nn.Tanh: "tanh", nn.Sigmoid: "sigmoid"}
# Where a ReLU is off, and where the others have over a tenth of their steepest slope.
_EDGE = math.sqrt(0.9)
_RANGES = {
    "relu": (-math.inf, 0.0),
    "tanh": (-_EDGE, _EDGE),
    "sigmoid": ((1 - _EDGE) / 2, (1 + _EDGE) / 2),
}
_NOTHING_NEW = (nn.Identity, nn.Flatten, nn.Unflatten, nn.modules.dropout._DropoutNd)
_CHANNELS_FIRST = (nn.modules.conv._ConvNd, nn.modules.batchnorm._NormBase, nn.GroupNorm)
_CHANNELS_LAST = (nn.Linear, nn.Embedding, nn.RNNBase)
_MOST_USES = 4  # Of one layer in a pass. A recurrent cell has one for each token.
_MOST_UNITS = 65_536


def is_layer(module: nn.Module, name: str) -> bool:
    is_scripted = hasattr(module, "_c")  # It takes no hooks.
    if is_scripted or "parametrizations" in name.split("."):  # Those compute weights.
        return False
    has_parts = any(part != "parametrizations" for part in module._modules)
    # Attention uses its part's weights without calling it.
    return isinstance(module, nn.MultiheadAttention) or not has_parts


def _function_of(module: nn.Module) -> str:
    return next(
        (name for kind, name in _FUNCTION_OF_MODULE.items() if isinstance(module, kind)), ""
    )


class _Functions(TorchFunctionMode):
    """Sees activation functions that are no modules, as in `F.relu(self.fc(x))`."""

    def __init__(self, report: Callable[[str, Any], None]) -> None:
        super().__init__()
        self._report = report

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if not torch.compiler.is_compiling():
            name = getattr(func, "__name__", "").removesuffix("_")
            if name in _RANGES:
                self._report(name, result)
        return result


class _Pass:
    def __init__(self, model: nn.Module, entry: nn.Module, step: Step, guard: Guard) -> None:
        self.names = module_names(model)
        self._step, self._guard = step, guard
        self._last_layer = ""
        self._unit_axis = -1
        self._is_in_activation = bool(_function_of(entry))

    def before_activation(self, *_: object) -> None:
        if not torch.compiler.is_compiling():
            self._is_in_activation = True

    def after_layer(self, module: nn.Module, _: object, output: object) -> None:
        if torch.compiler.is_compiling() or module not in self.names:
            return
        self._is_in_activation = False
        if isinstance(module, _CHANNELS_FIRST + _CHANNELS_LAST):
            self._unit_axis = 1 if isinstance(module, _CHANNELS_FIRST) else -1
        if any(tensor.requires_grad for tensor in tensors_in(output)):
            self._step.differentiable_layers.add(module)
        self._last_layer = name = self.names[module] or "model"
        function = _function_of(module)
        # The rules tell the function by the name.
        self._add(name if function in name.lower() else f"{name}.{function}", function, output)

    def after_function(self, function: str, output: object) -> None:
        if not self._is_in_activation:
            self._add(f"{self._last_layer}.{function}".lstrip("."), function, output)

    def _add(self, layer: str, function: str, output: object) -> None:
        uses = ["", *(f"#{use}" for use in range(2, _MOST_USES + 1))]
        names = (f"activations/{layer}{use}" for use in uses)
        name = next((name for name in names if name not in self._step), None)
        with self._guard, torch._C.DisableTorchFunction(), unobserved():
            tensors = (local_elements(tensor) for tensor in tensors_in(output))
            tensor = next((tensor for tensor in tensors if tensor is not None), None)
            # Inside vmap or grad, a tensor must not outlive the transform.
            if name and tensor is not None and not torch._C._are_functorch_transforms_active():
                units = self._count_units(tensor, *_RANGES[function]) if function else None
                self._step.add_tensor(name, "activations", tensor, may_change=True, units=units)

    def _count_units(self, tensor: torch.Tensor, low: float, high: float) -> Units | None:
        if tensor.dim() < 2 or tensor.shape[self._unit_axis] > _MOST_UNITS:
            return None
        inside = tensor <= high if low == -math.inf else tensor.clamp(low, high) == tensor
        others = [axis for axis in range(tensor.dim()) if axis != self._unit_axis % tensor.dim()]
        return Units(low, high, inside.sum(others, dtype=torch.float32))


@contextmanager
def measuring(model: nn.Module, entry: nn.Module, step: Step, guard: Guard) -> Iterator[None]:
    """Measures a call of `entry`. The hooks exist only meanwhile, so other steps pay nothing."""
    if fast_paths.may_fuse(entry):  # Its call has begun, so it is too late to shield it.
        yield
        return
    one_pass = _Pass(model, entry, step, guard)
    functions = _Functions(one_pass.after_function)
    hooks: dict[nn.Module, ExitStack] = defaultdict(ExitStack)
    with ExitStack() as stack:
        for module, name in one_pass.names.items():
            if isinstance(module, fast_paths.WITH_FAST_PATH):
                stack.enter_context(
                    fast_paths.shielded(
                        module, functions, lambda part: hooks[part].close(), one_pass.after_layer
                    )
                )
            if not is_layer(module, name) or isinstance(module, _NOTHING_NEW):
                continue
            own = stack.enter_context(hooks[module])
            own.enter_context(module.register_forward_hook(one_pass.after_layer, prepend=True))
            if _function_of(module):
                own.enter_context(module.register_forward_pre_hook(one_pass.before_activation))
        stack.enter_context(functions)
        yield
    with unobserved():
        step.reduce()
