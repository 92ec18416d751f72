"""Collects the tensors that pass through layers and optimizers during one step, or its tracing."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from trainrules.safety import Guard
from trainrules.smdebug.tensorflow.naming import VariableNames, numbered


class Label(NamedTuple):
    name: str
    role: str | None  # Its built-in collection.
    replica: int = 0
    owner: tuple[Any, str] | None = None


def scale_of(optimizer: Any) -> Any:
    """What the optimizer multiplies losses by, or None."""
    is_dynamic = isinstance(optimizer, keras.optimizers.LossScaleOptimizer)
    if is_dynamic or getattr(optimizer, "loss_scale_factor", None) is not None:
        return optimizer.scale_loss(tf.constant(1.0))
    return None


def replica_number() -> int:
    """Within this process."""
    context = tf.distribute.get_replica_context()
    number = None if context is None else tf.get_static_value(context.replica_id_in_sync_group)
    if context is None or not number:
        return 0
    return int(number) % len(context.strategy.extended.worker_devices)


class Capture:
    """While it is entered, Keras's classes call it. They are as before at all other times."""

    def __init__(self, wants: Callable[[Label], bool], names: VariableNames, guard: Guard) -> None:
        self.tensors: dict[tuple[str, int], tuple[Label, Any]] = {}
        self.models: dict[str, Any] = {}  # Those that were called from outside any layer.
        self._wants = wants
        self._names = names
        self._guard = guard
        self._graph = None if tf.executing_eagerly() else tf.compat.v1.get_default_graph()
        self._thread = threading.local()  # Each replica runs in one of its own.
        self._calls: Counter[tuple[str, int]] = Counter()
        self._layer_of: dict[str, Any] = {}
        self._patches = ExitStack()

    def __enter__(self) -> "Capture":
        self._patch(keras.layers.Layer, "__call__", self._call_layer)
        self._patch(keras.optimizers.Optimizer, "apply", self._apply)
        self._patch(keras.optimizers.LossScaleOptimizer, "apply", self._apply)
        return self

    def __exit__(self, *error: object) -> None:
        self._patches.close()

    def add(self, name: str, role: str | None, tensor: Any, owner: Any = None) -> None:
        label = Label(name, role, replica_number(), owner)
        if self._can_keep(tensor) and self._wants(label):
            self.tensors[name, label.replica] = (label, tensor)

    def add_gradients(self, gradients: Any, variables: Any, scale: Any) -> None:
        for gradient, variable in zip(gradients, variables, strict=True):
            if gradient is None or not hasattr(variable, "assign"):
                continue
            name = f"gradients/{self._names.of(variable, self.models)}Grad"
            if self._wants(Label(name, "gradients", replica_number())):
                dense = tf.convert_to_tensor(gradient)  # An embedding's comes in slices.
                unscaled = dense if scale is None else dense / tf.cast(scale, dense.dtype)
                self.add(name, "gradients", unscaled)
        if scale is not None:
            self.add("loss_scale", "loss_scale", scale)

    def _can_keep(self, tensor: Any) -> bool:
        """What is made inside a loop or branch of the graph cannot be reached from outside."""
        if not isinstance(tensor, tf.Tensor):
            return isinstance(tensor, np.ndarray)
        return not tf.is_symbolic_tensor(tensor) or tensor.graph is self._graph

    def _patch(self, kind: type, method: str, replacement: Callable[..., Any]) -> None:
        original = getattr(kind, method)

        @tf.autograph.experimental.do_not_convert
        def patched(instance: Any, /, *arguments: Any, **keywords: Any) -> Any:
            return replacement(original, instance, arguments, keywords)

        if method in vars(kind):
            self._patches.callback(setattr, kind, method, original)
        else:
            self._patches.callback(delattr, kind, method)
        setattr(kind, method, patched)

    def _call_layer(self, call: Any, layer: Any, arguments: Any, keywords: Any) -> Any:
        enclosing = getattr(self._thread, "layers", ())
        self._thread.layers = (*enclosing, layer)
        is_model = not enclosing and isinstance(layer, keras.Model)
        if is_model:
            self.models[layer.name] = layer
        try:
            outputs = call(layer, *arguments, **keywords)
        finally:
            self._thread.layers = enclosing
        with self._guard:
            # A recurrent layer calls its cell for every point in time.
            if not any(isinstance(one, keras.layers.RNN) for one in enclosing):
                inputs = arguments or [one for key, one in keywords.items() if "mask" not in key]
                self._add_call(layer, enclosing, is_model, inputs, outputs)
        return outputs

    def _add_call(
        self, layer: Any, enclosing: Any, is_model: bool, inputs: Any, outputs: Any
    ) -> None:
        if not any(map(self._can_keep, keras.tree.flatten(outputs))):
            return
        path = [one.name for one in (*enclosing, layer)]
        stem = "/".join(path[1:] if path[0] in self.models else path)
        if not is_model and self._layer_of.setdefault(stem, layer) is not layer:
            stem = "/".join(path)  # Two models have a layer of this name.
        earlier_calls = self._calls[stem, replica_number()]
        self._calls[stem, replica_number()] += 1
        if not is_model:
            stem += f"/call_{earlier_calls}" if earlier_calls else ""
            for part, structure in (("inputs", inputs), ("outputs", outputs)):
                for name, tensor in numbered(f"{stem}/{part}", structure):
                    self.add(name, "layers", tensor, (layer, part))
        elif not earlier_calls:
            for name, tensor in numbered("model_input", inputs):
                self.add(name, "inputs", tensor)
            for name, tensor in numbered("predictions", outputs):
                self.add(name, "outputs", tensor)

    def _apply(self, apply: Any, optimizer: Any, arguments: Any, keywords: Any) -> Any:
        # One that scales losses passes the gradients on to another, inside a branch.
        is_outermost = not getattr(self._thread, "is_applying", False)
        graph = None if tf.executing_eagerly() else tf.compat.v1.get_default_graph()
        with self._guard:
            given = dict(zip(("grads", "trainable_variables"), arguments, strict=False)) | keywords
            variables = given.get("trainable_variables")
            if variables is None:
                variables = optimizer._trainable_variables
            if is_outermost and graph is self._graph and isinstance(variables, list | tuple):
                self.add_gradients(given["grads"], variables, scale_of(optimizer))
        self._thread.is_applying = True
        try:
            return apply(optimizer, *arguments, **keywords)
        finally:
            self._thread.is_applying = not is_outermost
