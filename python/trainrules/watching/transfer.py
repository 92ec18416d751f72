"""Brings tensors to the host without making it wait for the device."""

from typing import Any

import torch

from trainrules.values import Array, Bits

_INTEGER_OF_WIDTH = {1: torch.uint8, 2: torch.int16}


def dtype_name(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def whole_value(host: torch.Tensor) -> Array | Bits:
    name = dtype_name(host)
    if name.startswith(("bfloat", "float8")):
        return Bits(name, host.view(_INTEGER_OF_WIDTH[host.element_size()]).numpy())
    return host.numpy()


def is_capturing() -> bool:
    """Whether a CUDA graph is being recorded, which a copy or a wait would spoil."""
    return bool(torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())


class Transfer:
    """Copies that arrive together. Their results may be read once it is sealed and done."""

    def __init__(self) -> None:
        self._devices: set[torch.device] = set()
        self._events: list[Any] = []

    def start(self, tensor: torch.Tensor) -> torch.Tensor:
        if tensor.is_cuda:
            self._devices.add(tensor.device)
        return tensor.detach().to("cpu", non_blocking=tensor.is_cuda, copy=True)

    def seal(self) -> None:
        for device in self._devices:
            self._events.append(torch.cuda.current_stream(device).record_event())

    def is_done(self) -> bool:
        return not self._events or all(event.query() for event in self._events)

    def wait(self) -> None:
        for event in self._events:
            event.synchronize()
