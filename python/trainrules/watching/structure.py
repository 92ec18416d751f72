"""Sees through the wrappers of torch.compile, DDP, FSDP and Accelerate."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import nn
from torch.utils import _python_dispatch, _pytree

_WRAPPER_ATTRIBUTES = {"_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module"}


def is_compiled_wrapper(module: nn.Module) -> bool:
    return "_orig_mod" in module._modules


def unwrap_model(model: nn.Module) -> nn.Module:
    if is_compiled_wrapper(model):
        return unwrap_model(model._orig_mod)
    if isinstance(model, nn.parallel.DistributedDataParallel | nn.DataParallel):
        return unwrap_model(model.module)
    return model


def unwrap_optimizer(optimizer: Any) -> Any:
    # Accelerate's and Lightning's wrappers hand the steps on to this.
    inner = vars(optimizer).get("optimizer") or vars(optimizer).get("_optimizer")
    return unwrap_optimizer(inner) if isinstance(inner, torch.optim.Optimizer) else optimizer


def parameters_of(optimizer: Any) -> list[nn.Parameter]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


def plain_name(name: str) -> str:
    return ".".join(part for part in name.split(".") if part not in _WRAPPER_ATTRIBUTES)


def module_names(model: nn.Module) -> dict[nn.Module, str]:
    return {module: plain_name(name) for name, module in model.named_modules()}


def has_compiled_part(model: nn.Module) -> bool:
    return any(is_compiled_wrapper(one) or one._compiled_call_impl for one in model.modules())


def _flat_shard(model: nn.Module) -> int | None:
    """This worker's shard under FullyShardedDataParallel, whose parameters are plain tensors."""
    for module in model.modules():
        if "_fsdp_wrapped_module" in module._modules:
            return int(module.rank)
    return None


def is_sharded(model: nn.Module) -> bool:
    return _flat_shard(model) is not None or any(
        hasattr(parameter, "device_mesh") for parameter in model.parameters()
    )


def _shard_of(tensor: Any) -> int | None:
    shard = None
    for axis, placement in enumerate(getattr(tensor, "placements", ())):
        mesh = tensor.device_mesh
        if not placement.is_replicate() and mesh.size(axis) > 1:
            shard = (shard or 0) * mesh.size(axis) + mesh.get_local_rank(axis)
    return shard


def named_parameters(model: nn.Module) -> Iterator[tuple[str, nn.Parameter]]:
    """A shard has a name of its own, so that rules compare it only with replicas of that shard."""
    flat_shard = _flat_shard(model)
    for name, parameter in model.named_parameters():
        if not nn.parameter.is_lazy(parameter):
            shard = _shard_of(parameter) if flat_shard is None else flat_shard
            yield plain_name(name) + ("" if shard is None else f"/shard_{shard}"), parameter


def local_elements(value: object) -> torch.Tensor | None:
    """The floating-point elements that this worker holds of a value, if there are any."""
    if not isinstance(value, torch.Tensor) or not value.is_floating_point() or value.is_meta:
        return None
    tensor = value.detach()
    if hasattr(tensor, "to_local"):
        tensor = tensor.to_local()
    if tensor.is_sparse:
        tensor = tensor.coalesce().values()
    is_dense = tensor.layout == torch.strided and not tensor.is_nested
    return tensor if is_dense and tensor.numel() else None


def tensors_in(value: object) -> list[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        return [value]
    return [leaf for leaf in _pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor)]


@contextmanager
def unobserved() -> Iterator[None]:
    """Hides the hook's operations from modes that count them, as selective checkpointing does."""
    has_modes = torch._C._len_torch_dispatch_stack()
    with torch.no_grad(), _python_dispatch._disable_current_modes() if has_modes else nullcontext():
        yield


def is_distributed() -> bool:
    return bool(torch.distributed.is_available() and torch.distributed.is_initialized())


def rank_and_workers() -> tuple[int, int]:
    if is_distributed():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    return int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
