"""A second copy of a model's step function, which also returns the tensors of the step.

Only steps that save such tensors run it. All others run Keras's own, untouched.
"""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from trainrules.smdebug.tensorflow.capture import Capture, Label
from trainrules.smdebug.tensorflow.naming import numbered


def _untraced(model: Any, phase: str) -> Callable[[Any], Any]:
    """Keras's function as plain Python, with all that it does about replicas."""
    attribute = f"{phase}_function"
    before = getattr(model, attribute), model.run_eagerly
    try:
        model.run_eagerly = True
        getattr(model, f"make_{attribute}")(force=True)
        function: Callable[[Any], Any] = getattr(model, attribute)
        return function
    finally:
        setattr(model, attribute, before[0])
        model.run_eagerly = before[1]


def take_batches(iterator: Any, most: int) -> list[Any]:
    batches: list[Any] = []
    while len(batches) < most and (batch := iterator.get_next_as_optional()).has_value():
        # Datasets hold these in place of None.
        batches.append(
            keras.tree.map_structure(
                lambda part: None if isinstance(part, tf.experimental.Optional) else part,
                batch.get_value(),
            )
        )
    if not batches:
        raise StopIteration
    return batches


class StepFunction:
    """`phase` is "train", "test" or "predict"."""

    def __init__(self, model: Any, phase: str, new_capture: Callable[[], Capture]) -> None:
        self._step = _untraced(model, phase)
        self._strategy = model.distribute_strategy
        self._new_capture = new_capture
        self._labels: dict[int, Label] = {}  # Of every tracing, by the key of the result.
        self._traced = None
        if not model.run_eagerly:
            is_jitted = bool(model.jit_compile) and self._strategy.num_replicas_in_sync == 1
            self._traced = tf.function(
                tf.autograph.experimental.do_not_convert(lambda batch: self._run(batch)),
                reduce_retracing=True,
                jit_compile=is_jitted,
            )

    def trace(self, batch: Any) -> None:
        """Changes nothing in the model, so after an error the step can still be run without it."""
        if self._traced is not None:
            self._traced.get_concrete_function(batch)

    def __call__(self, batch: Any) -> tuple[Any, list[tuple[Label, Any]]]:
        if self._traced is None:
            self._labels.clear()
        result, tensors = (self._traced or self._run)(batch)
        return result, [(self._labels[key], tensors[key]) for key in sorted(tensors)]

    def _run(self, batch: Any) -> tuple[Any, dict[int, Any]]:
        with self._new_capture() as capture:
            result = self._step([batch])
        tensors = {}
        for label, tensor in capture.tensors.values():
            tensors[len(self._labels)] = tensor
            self._labels[len(self._labels)] = label
        return result, tensors


def labels_in(batch: Any, strategy: Any) -> list[tuple[Label, Any]]:
    if not isinstance(batch, tuple | list) or len(batch) not in (2, 3):
        return []
    return [
        (Label(name, "outputs", replica), tensor)
        for replica, targets in enumerate(strategy.experimental_local_results(batch[1]))
        for name, tensor in numbered("labels", targets)
        if isinstance(tensor, tf.Tensor)
    ]
