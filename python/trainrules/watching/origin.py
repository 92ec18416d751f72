"""Finds the operation that made a non-finite value, by running the step again.

Each non-finite tensor inherits the blame of those that it was computed from. So a NaN that is
masked out later, or the -Inf of an attention mask, is never blamed for another's fault.
"""

import linecache
import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from trainrules.values import Frame, Origin
from trainrules.watching.calls import Call
from trainrules.watching.replay import replay, undone, with_own_inputs
from trainrules.watching.structure import local_elements, module_names, tensors_in, unwrap_model

_LIBRARIES = (f"{Path(torch.__file__).parent}/", f"{Path(__file__).parents[1]}/", "<frozen ")


def is_finite(value: object) -> bool:
    tensor = local_elements(value)
    return tensor is None or bool(
        tensor.float().isfinite().all() if tensor.element_size() == 1 else tensor.isfinite().all()
    )


def _could_be_mask(tensor: torch.Tensor) -> bool:
    return bool((tensor < math.inf).all())


def _frames() -> list[FrameType]:
    """Outermost first, from the start of the replay if this is one."""
    frames = []
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code is not replay.__code__:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def users_stack() -> list[Frame]:
    places = ((one.f_code.co_filename, one.f_lineno, one.f_code.co_name) for one in _frames())
    return [
        Frame(path, line, function, linecache.getline(path, line).strip())
        for path, line, function in places
        if not path.startswith(_LIBRARIES)
    ]


class _Site(NamedTuple):
    module: nn.Module | None
    stack: Sequence[Frame]


class _Blame(NamedTuple):
    order: int
    origin: Origin


class _Tracker(TorchDispatchMode):
    def __init__(self, names: dict[nn.Module, str]) -> None:
        super().__init__()
        self._names = names
        self._operations = 0
        # By the address of the storage. None is for an infinity that was put there on purpose.
        self._blames: dict[int, _Blame | None] = {}
        self._site_of_node: dict[int, _Site] = {}

    def blame_inputs(self, call: Call) -> None:
        site = _Site(unwrap_model(call.module), ())
        for tensor in tensors_in((call.args, call.kwargs)):
            if not is_finite(tensor) and not _could_be_mask(tensor):
                self._blames[_address(tensor)] = self._blame("the input of", site, tensor)

    def origin_of(self, tensors: Iterable[torch.Tensor]) -> Origin | None:
        blames = [self._blames.get(_address(one)) for one in tensors if not is_finite(one)]
        first = min(filter(None, blames), key=lambda blame: blame.order, default=None)
        return first.origin if first else None

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._operations += 1
        name = func.overloadpacket.__name__
        if (node := torch._C._current_autograd_node()) is None:
            site = self._site()
            self._site_of_node.setdefault(torch.autograd._get_sequence_nr() - 1, site)
        else:
            name, site = node.name(), self._site_of_node.get(node._sequence_nr(), _Site(None, ()))

        spoilt = [tensor for tensor in tensors_in((args, kwargs)) if not is_finite(tensor)]
        for tensor in spoilt:
            if _address(tensor) not in self._blames and not _could_be_mask(tensor):
                self._blames[_address(tensor)] = self._blame("a stored tensor in", site, tensor)
        blames = filter(None, (self._blames.get(_address(tensor)) for tensor in spoilt))
        inherited = min(blames, key=lambda blame: blame.order, default=None)
        numbers = (*args, *(kwargs or {}).values())
        is_meant = spoilt or any(isinstance(one, float) and math.isinf(one) for one in numbers)

        result = func(*args, **(kwargs or {}))
        for tensor in tensors_in(result):
            if "empty" in func.__name__:
                tensor.zero_()  # What was in that memory before may look like NaN.
            elif not is_finite(tensor):
                is_mask = is_meant and not tensor.isnan().any()
                own = None if is_mask else self._blame(f"{name} in", site, tensor)
                self._blames[_address(tensor)] = inherited or own
        return result

    def _site(self) -> _Site:
        owners = (one.f_locals.get("self") for one in reversed(_frames()))
        modules = (one for one in owners if isinstance(one, nn.Module) and one in self._names)
        return _Site(next(modules, None), users_stack())

    def _blame(self, what: str, site: _Site, tensor: torch.Tensor) -> _Blame:
        kind = "the model" if site.module is None else type(site.module).__name__
        name = self._names.get(site.module, "")
        return _Blame(
            self._operations, Origin(f"{what} {kind}", name, str(tensor.device), site.stack)
        )


def _address(tensor: torch.Tensor) -> int:
    tensor = tensor._values() if tensor.is_sparse else tensor
    return int(tensor.untyped_storage().data_ptr())


def _gradients(call: Call, outputs: list[torch.Tensor]) -> list[torch.Tensor]:
    """The loss function is out of reach, so random slopes stand in for its gradient."""
    outputs = [output for output in outputs if output.requires_grad]
    sources = [*call.module.parameters(), *tensors_in((call.args, call.kwargs))]
    sources = [source for source in sources if source.requires_grad]
    if not outputs or not sources:
        return []
    slopes = [torch.randn_like(output) / output.numel() for output in outputs]
    return tensors_in(torch.autograd.grad(outputs, sources, slopes, allow_unused=True))


def replayed_origin(model: nn.Module, calls: Sequence[Call], *, backward: bool) -> Origin | None:
    """What makes the calls' outputs non-finite, or with `backward` their gradients, if anything."""
    names = module_names(model)
    for original in calls:
        with torch.set_grad_enabled(backward), undone(model):
            call, tracker = with_own_inputs(original), _Tracker(names)
            tracker.blame_inputs(call)
            with tracker:
                results = tensors_in(replay(call))
                if backward:
                    results = _gradients(call, results)
            if origin := tracker.origin_of(results):
                return origin
    return None


def last_spoilt_layer(model: nn.Module, *, gradients: bool) -> Origin | None:
    """A NaN of the backward pass spreads towards the input, so it began at or after this layer."""
    for module, name in reversed(module_names(model).items()):
        for parameter in module.parameters(recurse=False):
            if parameter.requires_grad and not is_finite(
                parameter.grad if gradients else parameter
            ):
                what = "the gradient of" if gradients else "the weights of"
                return Origin(f"{what} {type(module).__name__}", name, str(parameter.device))
    return None
