"""Looks at each layer's output at every step, for a model whose steps cannot be run again."""

import math
import weakref

import torch
from torch import nn

from trainrules.safety import Guard
from trainrules.values import Origin
from trainrules.watching.activations import is_layer
from trainrules.watching.calls import Calls, LastingHook
from trainrules.watching.fast_paths import closed_to_lasting_hooks
from trainrules.watching.structure import local_elements, module_names, tensors_in, unobserved

_MOST_PROBES = 100_000


class Probes:
    """A maximum takes one kernel, and shows NaN and +Inf but not the -Inf of a mask."""

    def __init__(self, model: nn.Module, calls: Calls, guard: Guard) -> None:
        self._names, self._calls, self._guard = module_names(model), calls, guard
        self._peaks: list[tuple[str, nn.Module, torch.Tensor]] = []
        self._last_output: weakref.ref[torch.Tensor] | None = None
        self._layers = {one for one, name in self._names.items() if is_layer(one, name)}
        self._layers -= closed_to_lasting_hooks(model)
        self._handles = [
            module.register_forward_hook(LastingHook(self._probe), prepend=True)
            for module in self._layers | {model}
        ]

    def origin(self) -> Origin | None:
        for what, module, peak in self._peaks:
            if not peak < math.inf:
                return Origin(what + type(module).__name__, self._names[module], str(peak.device))
        return None

    def clear(self) -> None:
        self._peaks.clear()

    def close(self) -> None:
        for handle in self._handles:
            handle.remove()

    def _probe(self, module: nn.Module, args: object, output: object) -> None:
        if torch.compiler.is_compiling() or self._calls.current is None:
            return
        if module not in self._names or len(self._peaks) > _MOST_PROBES:
            return
        with self._guard, unobserved():
            # Code between the layers may be at fault, and then an input is bad first.
            inputs = tensors_in(args)[:1] if module in self._layers else []
            for what, tensors in (("the input of ", inputs), ("", tensors_in(output)[:1])):
                for tensor in tensors:
                    is_new = not (what and self._last_output and self._last_output() is tensor)
                    if is_new and (elements := local_elements(tensor)) is not None:
                        self._peaks.append((what, module, elements.amax()))
                        self._last_output = weakref.ref(tensor)
