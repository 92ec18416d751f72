"""Notes how the job calls its model, so that a call can be run again."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import nn

from trainrules.safety import Guard, logger
from trainrules.watching.fast_paths import closed_to_lasting_hooks
from trainrules.watching.structure import is_compiled_wrapper, unwrap_model
from trainrules.watching.transfer import is_capturing

_MOST_CALLS = 64
_is_jit_tracing = getattr(torch.jit, "is_tracing", lambda: False)  # TorchScript is being removed.
_EXPORT_FLAGS = [
    name for name in ("_is_exporting_flag", "_is_compiling_flag") if hasattr(torch.compiler, name)
]


def _is_exporting() -> bool:
    """PyTorch 2.6 lacks `is_exporting`, and 2.11 takes it to be true in all compiled code."""
    if _EXPORT_FLAGS:
        return bool(getattr(torch.compiler, _EXPORT_FLAGS[0]))
    return bool(torch.compiler.is_exporting())


def _nothing(*_: object) -> None:
    pass


class LastingHook:
    """A module's hook that copies of the module do not inherit, such as an average or a pickle."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function

    def __call__(self, *arguments: Any) -> None:
        self.function(*arguments)

    def __deepcopy__(self, memo: object) -> Callable[..., None]:
        return _nothing

    def __reduce__(self) -> tuple[Any, ...]:
        # Level 0 is never logged, so this does nothing, and it loads without this package.
        return functools.partial, (logger.log, 0, "")


class Call(NamedTuple):
    module: nn.Module
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    autocast: dict[str, torch.dtype]
    random_states: tuple[torch.Tensor, ...] = ()  # The CPU's, and then the current GPU's.


def _autocast() -> dict[str, torch.dtype]:
    kinds = ("cpu", "cuda")
    return {one: torch.get_autocast_dtype(one) for one in kinds if torch.is_autocast_enabled(one)}


def random_states() -> tuple[torch.Tensor, ...]:
    if torch.cuda.is_initialized():
        return torch.get_rng_state(), torch.cuda.get_rng_state()
    return (torch.get_rng_state(),)


def _parts(module: nn.Module) -> Iterator[nn.Module]:
    for child in module.children():
        if isinstance(child, nn.ModuleList | nn.ModuleDict):
            yield from _parts(child)
        else:
            yield child


class Calls:
    """Hooks the model's outermost modules. Compiled code runs neither `on_enter` nor `on_exit`."""

    def __init__(
        self,
        model: nn.Module,
        guard: Guard,
        on_enter: Callable[[nn.Module], None],
        on_exit: Callable[[], None],
    ) -> None:
        self.is_paused = False
        self.is_compiled = is_compiled_wrapper(model)
        self.current: nn.Module | None = None
        self._model = unwrap_model(model)
        self._guard, self._on_enter, self._on_exit = guard, on_enter, on_exit
        self._calls: list[Call] = []
        self._traced: tuple[Any, ...] | None = None
        self._has_trained = False
        self._hooked: set[nn.Module] = set()
        self._handles: list[Any] = []
        # The wrapper's hooks run outside the compiled code, and leave that as it is.
        self._hook(model if self.is_compiled else self._model)
        self._is_lightning = hasattr(self._model, "training_step")
        if self._is_lightning or type(self._model).forward is nn.Module.forward:
            self.hook_parts()

    def hook_parts(self) -> bool:
        """For a job that calls the model's parts and never the model. Whether any was new."""
        passed_over = self._hooked | closed_to_lasting_hooks(self._model)
        parts = [part for part in _parts(self._model) if part not in passed_over]
        for part in parts:
            self._hook(part)
        return bool(parts)

    @property
    def has_any(self) -> bool:
        return bool(self._calls or self._traced)

    def take(self) -> list[Call]:
        """The calls since the last time."""
        calls = self._calls + ([Call(*self._traced)] if self._traced else [])
        self._calls, self._traced, self.current = [], None, None
        return calls

    def close(self) -> None:
        for handle in self._handles:
            handle.remove()
        self.take()

    def _hook(self, module: nn.Module) -> None:
        self._hooked.add(module)
        self._handles += [
            module.register_forward_pre_hook(
                LastingHook(self._enter), prepend=True, with_kwargs=True
            ),
            module.register_forward_hook(LastingHook(self._exit), always_call=True),
        ]

    def _enter(self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if self.current is not None or self.is_paused or not torch.is_grad_enabled():
            return
        # Under DDP, Lightning sends training_step through the module in place of forward.
        if self._is_lightning and module is self._model and "forward" in module.__dict__:
            return
        if torch.compiler.is_compiling():
            # The compiler turns these into assignments after its graph, which stays the same.
            if module.training and not _is_exporting():
                self.is_compiled, self.current = True, module
                self._traced = (module, args, kwargs, _autocast())
            return
        with self._guard:
            # A replica of DataParallel has its original's hooks.
            if module not in self._hooked or is_capturing() or _is_jit_tracing():
                return
            self._has_trained |= module.training
            if self._has_trained and not module.training:
                return
            self.current = module
            if len(self._calls) < _MOST_CALLS:
                self._calls.append(Call(module, args, kwargs, _autocast(), random_states()))
            self._on_enter(module)

    def _exit(self, module: nn.Module, *_: object) -> None:
        if module is self.current:
            self.current = None
            if not torch.compiler.is_compiling():
                with self._guard:
                    self._on_exit()
