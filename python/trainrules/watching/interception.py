"""Tells listeners of backward passes and optimizer steps, which is how one line can be enough.

PyTorch has no hook for the loss, nor for a step that a GradScaler skips. So while anyone listens,
`torch.autograd.backward` and `GradScaler.step` are wrapped. Listeners must not raise errors.
"""

import functools
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook as register_post_hook
from torch.optim.optimizer import register_optimizer_step_pre_hook as register_pre_hook

from trainrules.watching.structure import unwrap_optimizer
from trainrules.watching.transfer import is_capturing


class Listener:
    def before_backward(self, loss: torch.Tensor | None) -> None:
        pass

    def after_backward(self) -> None:
        pass

    def before_update(self, optimizer: Any, scaler: Any, *, is_skipped: bool) -> None:
        pass

    def after_update(self, optimizer: Any) -> None:
        pass


class _ThreadState(threading.local):
    scaler: Any = None
    has_stepped = False


_state = _ThreadState()
_listeners: list[Listener] = []
_installed = ExitStack()


def _tell(event: str, *args: Any, **kwargs: Any) -> None:
    if not is_capturing():
        for listener in _listeners:  # One that joins meanwhile is told too.
            getattr(listener, event)(*args, **kwargs)


def _wrap_backward(original: Callable[..., None]) -> Callable[..., None]:
    def backward(tensors: Any, grad_tensors: Any = None, *args: Any, **kwargs: Any) -> None:
        # Reentrant checkpointing starts a pass inside a pass.
        if torch._C._current_graph_task_id() != -1:
            return original(tensors, grad_tensors, *args, **kwargs)
        loss = tensors[0] if isinstance(tensors, list | tuple) and len(tensors) == 1 else tensors
        is_loss = grad_tensors is None and isinstance(loss, torch.Tensor) and loss.numel() == 1
        _tell("before_backward", loss if is_loss else None)
        original(tensors, grad_tensors, *args, **kwargs)
        return _tell("after_backward")

    wrapped: Callable[..., None] = torch.compiler.disable(backward)
    return wrapped


def _wrap_scaler_step(original: Callable[..., Any]) -> Callable[..., Any]:
    def step(scaler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if not scaler.is_enabled():
            return original(scaler, optimizer, *args, **kwargs)
        _state.scaler, _state.has_stepped = scaler, False
        try:
            result = original(scaler, optimizer, *args, **kwargs)
        finally:
            _state.scaler = None
        if not _state.has_stepped:
            torch.compiler.disable(_skip)(unwrap_optimizer(optimizer), scaler)
        return result

    return step


def _skip(optimizer: Any, scaler: Any) -> None:
    _tell("before_update", optimizer, scaler, is_skipped=True)
    _tell("after_update", optimizer)


def _before_step(optimizer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    _state.has_stepped = True
    tell = functools.partial(_tell, "before_update", optimizer, _state.scaler, is_skipped=False)
    closure = args[1] if len(args) > 1 else kwargs.get("closure")
    if not callable(closure):
        return tell()

    # The gradients do not exist until the optimizer has called its closure.
    def closure_and_tell(*args: Any, **kwargs: Any) -> Any:
        loss = closure(*args, **kwargs)
        torch.compiler.disable(tell)()
        return loss

    if len(args) > 1:
        return (args[0], closure_and_tell, *args[2:]), kwargs
    return args, kwargs | {"closure": closure_and_tell}


def _after_step(optimizer: Any, *_: object) -> None:
    _tell("after_update", optimizer)


def _replace(owner: Any, name: str, wrap: Callable[[Any], Any]) -> None:
    original = getattr(owner, name)
    if getattr(original, "_trainrules", False):
        return
    wrapper = functools.update_wrapper(wrap(original), original, updated=())
    vars(wrapper)["_trainrules"] = True
    setattr(owner, name, wrapper)

    @_installed.callback
    def restore() -> None:
        if getattr(owner, name) is wrapper:  # Or another library has wrapped it since.
            setattr(owner, name, original)


def listen(listener: Listener) -> None:
    if not _listeners:
        _replace(torch.autograd, "backward", _wrap_backward)
        _replace(torch.amp.GradScaler, "step", _wrap_scaler_step)
        _installed.enter_context(register_pre_hook(torch.compiler.disable(_before_step)))
        _installed.enter_context(register_post_hook(torch.compiler.disable(_after_step)))
    if listener not in _listeners:
        _listeners.append(listener)


def stop_listening(listener: Listener) -> None:
    _listeners.remove(listener)
    if not _listeners:
        _installed.close()
