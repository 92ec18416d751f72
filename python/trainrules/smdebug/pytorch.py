"""smdebug's hook for PyTorch."""

import functools
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from torch.utils.hooks import RemovableHandle, unserializable_hook

from trainrules.smdebug import (
    Collection,
    CollectionKeys,
    ReductionConfig,
    SaveConfig,
    SaveConfigMode,
    create_trial,
    modes,
)
from trainrules.smdebug.core.hook import BaseHook
from trainrules.smdebug.core.output import Arrays
from trainrules.smdebug.core.singleton_utils import del_hook, set_hook, shared_hook
from trainrules.values import Array, Bits

__all__ = [
    "Collection",
    "CollectionKeys",
    "Hook",
    "ReductionConfig",
    "SaveConfig",
    "SaveConfigMode",
    "create_trial",
    "del_hook",
    "get_hook",
    "modes",
    "set_hook",
]

_MOST_PROBED = 8  # Of a module's numbered tensors, those that tell whether a pattern is for it.


class _TorchArrays(Arrays):
    is_std_of_sample = True

    def hold(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return super().hold(value)
        if hasattr(value, "device_mesh"):
            raise TypeError("a sharded tensor is not saved by Hook; use trainrules.watch")
        tensor = value.detach()
        if tensor.is_nested:
            return tensor.to_padded_tensor(0)
        return tensor if tensor.layout == torch.strided else tensor.to_dense()

    def copy(self, tensor: Any) -> Array | Bits:
        if not isinstance(tensor, torch.Tensor):
            return super().copy(tensor)
        dtype = self.dtype(tensor)
        tensor = tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        if not dtype.startswith(("bfloat", "float8")):
            return np.asarray(tensor.numpy(force=True))
        if tensor.numel() == 1:
            return np.asarray(tensor.float().numpy())
        return Bits(dtype, tensor.view(torch.int16 if dtype == "bfloat16" else torch.uint8).numpy())

    def dtype(self, tensor: Any) -> str:
        return super().dtype(tensor).removeprefix("torch.")

    def widen(self, tensor: Any) -> Any:
        if not isinstance(tensor, torch.Tensor):
            return super().widen(tensor)
        return (tensor.float() if tensor.is_mps else tensor.double()).flatten()


class _Callback:
    """A module's hook. Copies of the module, such as a moving average, get one that is idle."""

    def __init__(self, function: Callable[..., None] | None = None) -> None:
        self._function = function and torch.compiler.disable(function)

    def __call__(self, *arguments: Any) -> None:
        if self._function is not None:
            self._function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Callback, ()


def _tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, tuple | list | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors_in(item)


class Hook(BaseHook):
    """Each call of a registered module begins a step."""

    _FRAMEWORK = "pytorch"
    _ARRAYS = _TorchArrays()
    _PATTERNS: ClassVar = {
        "weights": "^(?!gradient).*weight",
        "biases": "^(?!gradient).*bias",
        "gradients": "^gradient",
        "losses": "[Ll]oss_(?!input).*output",
    }

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._roots: dict[torch.nn.Module, str] = {}
        self._names: dict[torch.nn.Module, str] = {}
        self._losses: set[torch.nn.Module] = set()
        self._called: set[torch.nn.Module] = set()
        self._watched: set[tuple[torch.nn.Module, str]] = set()
        self._counts: Counter[str] = Counter()
        self._scaler: Any = None
        self._lasting: list[RemovableHandle] = []
        # Only a step that saves has these, so that the others run at full speed.
        self._of_step: list[RemovableHandle] = []

    def register_module(self, module: torch.nn.Module) -> None:
        if not isinstance(module, torch.nn.Module):
            raise TypeError(f"register_module needs a torch.nn.Module, not {type(module).__name__}")
        if module in self._roots:
            return
        plain = getattr(module, "_orig_mod", module)  # What torch.compile wrapped.
        name = type(plain).__name__
        if name in self._roots.values():
            name += f"_{len(self._roots)}"
        self._roots[module] = name
        taken = set(self._names.values())
        for path, child in plain.named_modules():
            if path:
                self._names.setdefault(child, f"{name}_{path}" if path in taken else path)
        self._lasting += [
            module.register_forward_pre_hook(_Callback(self._before_root), with_kwargs=True),
            module.register_forward_hook(_Callback(self._after_root)),
        ]

    register_hook = register_module

    def register_loss(self, loss_module: torch.nn.Module) -> None:
        if not isinstance(loss_module, torch.nn.Module):
            raise TypeError(
                "register_loss needs a torch.nn.Module; for the result of a function, call "
                "record_tensor_value('loss', value)"
            )
        if loss_module not in self._losses:
            self._losses.add(loss_module)
            callback = _Callback(self._after_loss)
            self._lasting.append(loss_module.register_forward_hook(callback))

    def register_scaler(self, scaler: Any) -> None:
        """Has gradients saved without a GradScaler's factor, which is saved as `loss_scale`."""
        self._scaler = scaler

    def record_tensor_value(self, tensor_name: str, tensor_value: torch.Tensor) -> None:
        """Saves it as a module's output, `<tensor_name>_output_0`. For a functional loss."""
        self._save_all(f"{tensor_name}_output", tensor_value, None)

    @property
    def should_stop(self) -> bool:
        """Whether a watcher has asked the job to stop. All ranks must read it at the same point."""
        if not torch.distributed.is_available() or not torch.distributed.is_initialized():
            return self._stop_requested
        is_nccl = torch.distributed.get_backend() == "nccl"
        votes = torch.tensor([int(self._stop_requested)], device="cuda" if is_nccl else "cpu")
        torch.distributed.all_reduce(votes)
        self._stop_requested = bool(votes.item())
        return self._stop_requested

    def close(self) -> None:
        for handle in self._lasting + self._of_step:
            handle.remove()
        super().close()

    def _process(self) -> tuple[int, int]:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            return torch.distributed.get_rank(), torch.distributed.get_world_size()
        for rank, size in (("RANK", "WORLD_SIZE"), ("HOROVOD_RANK", "HOROVOD_SIZE")):
            if os.getenv(rank, "").isdigit() and os.getenv(size, "").isdigit():
                return int(os.environ[rank]), int(os.environ[size])
        return 0, 1

    def _can_obey_alone(self) -> bool:
        return True  # Saving takes no collective, and `should_stop` has the ranks agree.

    def _begin_step(self) -> None:
        while self._of_step:
            self._of_step.pop().remove()
        self._counts.clear()
        super()._begin_step()

    def _before_root(self, root: torch.nn.Module, inputs: Any, keywords: Any) -> None:
        with self._guard:
            if root not in self._roots:
                return  # A replica that DataParallel made.
            self._begin_step()
            self._begin_phase("Forward")
            is_saved = self._due or self._saves_everything
            if self._writes and (is_saved or root not in self._called):
                self._called.add(root)
                self._watch_children()
            if self._writes and is_saved:
                self._save_all(f"{self._roots[root]}_input", (inputs, keywords), (root, "inputs"))
                self._watch_parameters(root)

    def _after_root(self, root: torch.nn.Module, inputs: Any, outputs: Any) -> None:
        if root in self._roots:
            self._save_all(f"{self._roots[root]}_output", outputs, (root, "outputs"))
            self._begin_phase(None)

    def _after_loss(self, module: torch.nn.Module, inputs: Any, outputs: Any) -> None:
        with self._guard:
            if not self._roots:
                self._begin_step()
            name = type(module).__name__
            self._save_all(f"{name}_input", inputs, (module, "inputs"))
            self._save_all(f"{name}_output", outputs, (module, "outputs"), role="losses")

    def _watch_parameters(self, called: torch.nn.Module) -> None:
        scale = 1.0
        if self._scaler is not None and self._scaler.is_enabled():
            scale = self._scaler.get_scale()
            self._save_loss_scale(scale)
        for root, prefix in self._roots.items():
            for path, parameter in getattr(root, "_orig_mod", root).named_parameters():
                if torch.nn.parameter.is_lazy(parameter):
                    continue
                name = f"{prefix}_{path}"
                if root is called:
                    self._save(name, parameter)
                if parameter.requires_grad and self._wants(f"gradient/{name}"):
                    save = functools.partial(self._save_gradient, f"gradient/{name}", scale)
                    self._of_step.append(parameter.register_hook(unserializable_hook(save)))

    def _save_gradient(self, name: str, scale: float, gradient: torch.Tensor | None) -> None:
        with self._guard:
            if gradient is not None:
                self._save(name, gradient if scale == 1 else gradient.detach() / scale)

    def _watch_children(self) -> None:
        """torch.compile ignores hooks that come after it has traced, so these are there to stay."""
        included = self._included()
        for child, name in self._names.items():
            for part in ("input", "output"):
                owner = (child, f"{part}s")
                if owner in self._watched or child in self._losses or child in self._roots:
                    continue
                # A hook keeps a module off PyTorch's fused paths, so few should get one.
                is_wanted = any(
                    one.holds(f"{name}_{part}_{number}", owner)
                    for one in included
                    for number in range(_MOST_PROBED)
                )
                if not is_wanted and not self._saves_everything:
                    continue
                callback = _Callback(functools.partial(self._at_child, f"{name}_{part}", owner))
                # Inputs are taken beforehand, since an in-place module overwrites them.
                add = (
                    child.register_forward_pre_hook
                    if part == "input"
                    else child.register_forward_hook
                )
                (self._lasting if is_wanted else self._of_step).append(add(callback))
                if is_wanted:
                    self._watched.add(owner)

    def _at_child(self, stem: str, owner: tuple[Any, str], *call: Any) -> None:
        # During `backward`, this is activation checkpointing doing the same again.
        if torch._C._current_graph_task_id() == -1:
            self._save_all(stem, call[-1], owner)

    def _save_all(
        self, stem: str, value: Any, owner: tuple[Any, str] | None, role: str | None = None
    ) -> None:
        """Tensors are numbered through the step, so a module's second call counts on."""
        if not (self._due or self._saves_everything) or not self._outputs:
            return
        with self._guard:
            for tensor in _tensors_in(value):
                self._save(f"{stem}_{self._counts[stem]}", tensor, role, owner)
                self._counts[stem] += 1


def get_hook(
    json_config_path: str | os.PathLike[str] | None = None, create_if_not_exists: bool = False
) -> Hook | None:
    return shared_hook(Hook, json_config_path, create_if_not_exists)
