"""Keeps PyTorch's transformer modules on the fused paths that they take in eval mode.

Those paths give other numbers, and a hook or a function mode takes a module off them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import nn, overrides

WITH_FAST_PATH = (nn.TransformerEncoder, nn.TransformerEncoderLayer, nn.MultiheadAttention)


def may_fuse(module: nn.Module) -> bool:
    if isinstance(module, nn.TransformerEncoder):
        return any(map(may_fuse, module.layers))
    return isinstance(module, WITH_FAST_PATH) and not module.training


def closed_to_lasting_hooks(model: nn.Module) -> set[nn.Module]:
    """The encoder layers that are not being trained, and their parts."""
    return {
        part
        for layer in model.modules()
        if isinstance(layer, nn.TransformerEncoderLayer)
        and not (layer.training and any(one.requires_grad for one in layer.parameters()))
        for part in layer.modules()
    }


def _restore(module: nn.Module, own_forward: object) -> None:
    del vars(module)["forward"], vars(module)["_replicate_for_data_parallel"]
    if own_forward is not None:
        vars(module)["forward"] = own_forward


@contextmanager
def shielded(
    module: nn.Module,
    mode: overrides.TorchFunctionMode,
    unhook: Callable[[nn.Module], None],
    report: Callable[[nn.Module, object, object], None],
) -> Iterator[None]:
    """A call that may fuse runs without `mode` and the parts' hooks, and is reported as a whole."""
    forward, own = module.forward, vars(module).get("forward")

    def shielded_forward(*args: Any, **kwargs: Any) -> Any:
        if torch.compiler.is_compiling() or not may_fuse(module):
            return forward(*args, **kwargs)
        for part in module.modules():
            unhook(part)
        is_ours = overrides._get_current_function_mode() is mode
        with overrides._pop_mode_temporarily() if is_ours else nullcontext():
            output = forward(*args, **kwargs)
        report(module, args, output)
        return output

    def replicate() -> nn.Module:
        """With the wrapper, a replica of DataParallel would run on its original's weights."""
        replica = type(module)._replicate_for_data_parallel(module)
        _restore(replica, own)
        return replica

    vars(module).update(forward=shielded_forward, _replicate_for_data_parallel=replicate)
    try:
        yield
    finally:
        _restore(module, own)
