"""Runs a call of the model again, eagerly, and leaves no trace in the job's state."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils import _pytree
from torch.utils._python_dispatch import TorchDispatchMode

from trainrules.watching.calls import Call, random_states
from trainrules.watching.structure import is_distributed, unwrap_model


class _NoCollectives(TorchDispatchMode):
    """The other workers are not replaying, so a collective would hang the job."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if "c10d" in func.namespace:
            raise RuntimeError("the forward pass talks to other workers, so it cannot be run again")
        return func(*args, **(kwargs or {}))


def _set_random_states(states: tuple[torch.Tensor, ...]) -> None:
    for state, restore in zip(
        states, (torch.set_rng_state, torch.cuda.set_rng_state), strict=False
    ):
        restore(state)


def _restore(mapping: dict[str, Any], earlier: dict[str, Any]) -> None:
    for key in mapping.keys() - earlier.keys():
        del mapping[key]
    mapping.update(earlier)


@contextmanager
def undone(model: nn.Module) -> Iterator[None]:
    """Afterwards, buffers, the modules' attributes and the random generators are as before."""
    with ExitStack() as stack:
        stack.callback(_set_random_states, random_states())
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        for module in model.modules():
            stack.callback(_restore, vars(module), dict(vars(module)))
            if buffers := module._buffers:
                stack.callback(_restore, buffers, dict(buffers))
                buffers.update({name: _copy(buffer) for name, buffer in buffers.items()})
        stack.enter_context(torch.compiler.set_stance("force_eager"))
        if is_distributed():
            stack.enter_context(_NoCollectives())
        yield


def _copy(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return value.detach().requires_grad_(value.requires_grad).clone()


def with_own_inputs(call: Call) -> Call:
    """The model may change its inputs in place."""
    args, kwargs = _pytree.tree_map(_copy, (call.args, call.kwargs))
    return call._replace(args=args, kwargs=kwargs)


def replay(call: Call) -> Any:
    """Use it inside `undone`, on the result of `with_own_inputs`."""
    _set_random_states(call.random_states)
    with ExitStack() as stack:
        for kind, dtype in call.autocast.items():
            # The job's own next pass would find our casts in the cache, without their gradients.
            stack.enter_context(torch.autocast(kind, dtype, cache_enabled=False))
        return unwrap_model(call.module)(*call.args, **call.kwargs)
