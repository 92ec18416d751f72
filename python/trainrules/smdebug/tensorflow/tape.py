"""Lets a hook hear of what is done with one GradientTape."""

import functools
from typing import Any, Protocol

import tensorflow as tf


class TapeListener(Protocol):
    def on_enter(self) -> None: ...
    def on_exit(self) -> None: ...
    def on_gradient(self, target: Any, sources: Any, gradients: Any) -> None: ...


@functools.cache
def _reporting(kind: Any) -> type:
    def enter(tape: Any) -> Any:
        tape.listener.on_enter()
        return kind.__enter__(tape)

    def leave(tape: Any, *error: Any) -> Any:
        tape.listener.on_exit()
        return kind.__exit__(tape, *error)

    def gradient(tape: Any, target: Any, sources: Any, *more: Any, **options: Any) -> Any:
        gradients = kind.gradient(tape, target, sources, *more, **options)
        tape.listener.on_gradient(target, sources, gradients)
        return gradients

    methods = {"__enter__": enter, "__exit__": leave, "gradient": gradient}
    unconverted = tf.autograph.experimental.do_not_convert
    return type(kind.__name__, (kind,), {name: unconverted(one) for name, one in methods.items()})


def listen_to(tape: Any, listener: TapeListener) -> None:
    """The tape stays the same object, and a GradientTape."""
    if not hasattr(tape, "listener"):
        tape.__class__ = _reporting(tape.__class__)
    tape.listener = listener
