"""The part of the Keras hook that serves a training loop of the script's own."""

import functools
import json
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from trainrules.safety import Guard
from trainrules.smdebug.core.collection import Collection, as_list
from trainrules.smdebug.core.hook import BaseHook
from trainrules.smdebug.core.modes import ModeKeys
from trainrules.smdebug.core.output import Arrays
from trainrules.smdebug.tensorflow.capture import Capture, Label, replica_number, scale_of
from trainrules.smdebug.tensorflow.naming import VariableNames, numbered, role_of
from trainrules.smdebug.tensorflow.tape import listen_to
from trainrules.values import Array, Bits, UnitShares

# These can be read between steps.
OUTSIDE_THE_GRAPH = ("losses", "metrics", "sm_metrics", "weights", "biases", "optimizer_variables")
_MOST_UNITS = 65_536
_unconverted = tf.autograph.experimental.do_not_convert


class _TensorFlowArrays(Arrays):
    def hold(self, value: Any) -> Any:
        if isinstance(value, keras.Variable | tf.Variable):
            return np.asarray(value.numpy())
        if isinstance(value, tf.IndexedSlices):
            return tf.convert_to_tensor(value)
        return super().hold(value)

    def copy(self, tensor: Any) -> Array | Bits:
        return np.asarray(tensor.numpy()) if isinstance(tensor, tf.Tensor) else super().copy(tensor)

    def units(self, tensor: Any) -> Sequence[UnitShares]:
        axis = 1 if keras.config.image_data_format() == "channels_first" else -1
        if len(tensor.shape) < 2 or tensor.shape[axis] > _MOST_UNITS:
            return ()
        is_off = np.moveaxis(np.asarray(tensor) <= 0, axis, -1)
        return [UnitShares(-math.inf, 0.0, is_off.reshape(-1, is_off.shape[-1]).mean(0))]


class TensorFlowHook(BaseHook):
    """A step is one `with` block of a wrapped tape."""

    _FRAMEWORK = "tensorflow"
    _ARRAYS = _TensorFlowArrays()
    _ALWAYS_INCLUDED = ("losses", "metrics", "sm_metrics")
    _NARROWED_BY_PATTERNS = ("layers", "gradients")
    _PATTERNS: ClassVar = dict.fromkeys(
        (*OUTSIDE_THE_GRAPH, "gradients", "layers", "inputs", "outputs")
    )

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        if keras.backend.backend() != "tensorflow":
            raise RuntimeError(f"KerasHook needs TensorFlow, not {keras.backend.backend()}")
        super().__init__(*arguments, **settings)
        self._names = VariableNames()
        self._registered: list[Any] = []
        self._optimizers: list[Any] = []
        self._strategy: Any = None  # That of the model whose callback it is.
        self._has_tape = False
        self._is_step_open = False
        self._capture: Capture | None = None
        self._tracing = Guard("tensors from inside the model's graph are not saved")
        # During a batch of `fit`, `evaluate` or `predict`: the counters from before it.
        self._before_batch: tuple[Any, ...] | None = None

    def register_model(self, model: Any) -> None:
        """With a tape, all of the model's weights are then saved, and not only those it trains."""
        if not isinstance(model, keras.Model):
            raise TypeError(f"register_model needs a keras.Model, not {type(model).__name__}")
        self._registered.append(model)

    def wrap_optimizer(self, optimizer: Any) -> Any:
        """Returns the same optimizer. `fit` does without this."""
        if not isinstance(optimizer, keras.optimizers.Optimizer):
            raise TypeError(f"wrap_optimizer needs one of Keras, not {type(optimizer).__name__}")
        self._optimizers.append(optimizer)
        return optimizer

    @_unconverted
    def wrap_tape(self, tape: Any) -> Any:
        if not isinstance(tape, tf.GradientTape):
            raise TypeError(f"wrap_tape needs a tf.GradientTape, not {type(tape).__name__}")
        if self.mode is ModeKeys.GLOBAL:
            self.set_mode(ModeKeys.TRAIN)
        self._has_tape = True
        if replica_number() == 0:
            listen_to(tape, _TapeStep(self))
        return tape

    def add_to_collection(self, collection_name: str, variable: Any) -> None:
        self.get_collection(collection_name).add(variable)

    @_unconverted
    def record_tensor_value(self, tensor_name: str, tensor_value: Any) -> None:
        """Saves it among the metrics."""
        self._save_anywhere(Label(tensor_name, "metrics"), tensor_value)

    @_unconverted
    def save_tape_logs(self, model_inputs: Any = None, outputs: Any = None) -> None:
        for name, tensor in numbered("model_input", model_inputs):
            self._save_anywhere(Label(name, "inputs"), tensor)
        for name, tensor in numbered("predictions", outputs):
            self._save_anywhere(Label(name, "outputs"), tensor)

    @_unconverted
    def save_tensor(
        self,
        tensor_name: str,
        tensor_value: Any,
        collections_to_write: str | Iterable[str] = "default",
    ) -> None:
        """Inside a graph, one of the collections must be among the hook's `include_collections`."""
        if tf.executing_eagerly():
            super().save_tensor(tensor_name, tensor_value, collections_to_write)
            return
        for name in as_list(collections_to_write):
            self.get_collection(name).add_tensor_name(tensor_name)
        self._save_anywhere(Label(tensor_name, None), tensor_value)

    @_unconverted
    def save_scalar(
        self, name: str, value: Any, sm_metric: bool = False, timestamp: float | None = None
    ) -> None:
        if tf.executing_eagerly():
            super().save_scalar(name, value, sm_metric, timestamp)
        else:
            self._save_anywhere(Label(f"scalar/{name}", "sm_metrics"), value)

    @property
    def should_stop(self) -> bool:
        """Whether a watcher has asked the job to stop. `fit` then ends by itself."""
        return self._stop_requested

    def profiling_start_batch(self, mode: ModeKeys = ModeKeys.TRAIN) -> None:
        """Begins a step before its tape does, or in a loop that has none."""
        with self._guard:
            self.set_mode(mode)
            self._begin_step()
            self._is_step_open = True

    def profiling_end_batch(self, mode: ModeKeys = ModeKeys.TRAIN) -> None:
        self._is_step_open = False
        self._end_step()

    def profiling_end(self) -> None:
        if self._profiler is not None:
            self._profiler.close()

    @contextmanager
    def profiler(self, mode: ModeKeys = ModeKeys.TRAIN) -> Iterator[None]:
        self.profiling_start_batch(mode)
        try:
            yield
        finally:
            self.profiling_end_batch(mode)

    def _process(self) -> tuple[int, int]:
        config = json.loads(os.getenv("TF_CONFIG") or "{}")
        cluster, task = config.get("cluster", {}), config.get("task", {})
        chiefs, workers = len(cluster.get("chief", ())), len(cluster.get("worker", ()))
        rank = task.get("index", 0) + chiefs if task.get("type") == "worker" else 0
        return rank, max(chiefs + workers, 1)

    def _replica_names(self) -> list[str]:
        if self._strategy is None or self._strategy.num_replicas_in_sync <= self._process()[1]:
            return super()._replica_names()
        return list(self._strategy.extended.worker_devices)

    def _optimizer_variables(self, *more: Any) -> list[tuple[Label, Any]]:
        optimizers = [one for one in (*self._optimizers, *more) if one is not None]
        variables = {id(one): one for optimizer in optimizers for one in optimizer.variables}
        return [
            (Label(f"{self._names.of(one)}:0", "optimizer_variables"), one)
            for one in variables.values()
        ]

    def _wants_label(self, label: Label, among: list[Collection] | None = None) -> bool:
        collections = self._due if among is None else among
        if label.replica > 0 and self.include_workers == "one":
            return False
        if self._saves_everything:
            return True
        if label.role == "loss_scale":
            return any(one.name == "gradients" for one in collections)
        return any(self._holds(one, label.name, label.role, label.owner) for one in collections)

    def _save_labelled(self, label: Label, tensor: Any) -> None:
        if label.role == "loss_scale":
            self._save_loss_scale(float(tensor))
            return
        if label.role in ("losses", "metrics", "optimizer_variables") and np.ndim(tensor) == 0:
            tensor = np.reshape(self._ARRAYS.hold(tensor), 1)
        self._save(label.name, tensor, label.role, label.owner, replica=label.replica)

    def _new_capture(self, among: list[Collection] | None = None) -> Capture:
        wants = functools.partial(self._wants_label, among=among)
        self._capture = Capture(wants, self._names, self._guard)
        return self._capture

    def _save_anywhere(self, label: Label, value: Any) -> None:
        with self._guard:
            if self._before_batch is not None and not tf.executing_eagerly():
                if self._capture is not None:  # Else this is the tracing of Keras's own function.
                    self._capture.add(label.name, label.role, tf.convert_to_tensor(value))
            elif replica_number() == 0 and (self._has_tape or tf.executing_eagerly()):
                self._save_later([(label, value)])

    def _save_later(self, tensors: list[tuple[Label, Any]], begins_step: bool = False) -> None:
        """In a tf.function, it saves them each time that the graph runs."""

        def save(*values: Any) -> None:
            with self._guard:
                if begins_step and not self._is_step_open:
                    self._begin_step()
                for (label, _), value in zip(tensors, values, strict=True):
                    self._save_labelled(label, value)

        if tf.executing_eagerly():
            save(*(tensor for _, tensor in tensors))
        elif tf.__internal__.get_enclosing_xla_context() is not None:
            self._tracing.warn("a function with jit_compile=True cannot call the hook")
        else:
            inputs = [tf.stop_gradient(tf.convert_to_tensor(tensor)) for _, tensor in tensors]
            tf.py_function(_unconverted(save), inputs, [])


class _TapeStep:
    """The step of one tape. In a tf.function, it is known only later which steps are saved."""

    def __init__(self, hook: TensorFlowHook) -> None:
        self._hook = hook
        self._is_traced = not tf.executing_eagerly()
        self._capture: Capture | None = None
        self._has_begun = False

    def on_enter(self) -> None:
        hook = self._hook
        with hook._guard:
            if hook._before_batch is not None:
                return  # In a model's own train_step, the callback saves the step.
            if not self._has_begun:
                hook._open()  # On this thread, which a graph's callbacks do not run on.
                hook._save_later([], begins_step=True)
            self._has_begun = True
            among = hook._included() if self._is_traced else hook._due
            if hook._writes and (among or hook._saves_everything):
                self._capture = hook._new_capture(among).__enter__()

    def on_exit(self) -> None:
        if self._capture is not None:
            self._capture.__exit__()

    def on_gradient(self, target: Any, sources: Any, gradients: Any) -> None:
        hook, capture = self._hook, self._capture
        if capture is None:
            return
        with hook._guard:
            scales = (scale_of(optimizer) for optimizer in hook._optimizers)
            scale = next((one for one in scales if one is not None), None)
            capture.models |= {model.name: model for model in hook._registered}
            variables = [one for one in keras.tree.flatten(sources) if hasattr(one, "assign")]
            if not variables:
                return  # As for a gradient penalty.
            if isinstance(target, tf.Tensor):
                capture.add(
                    "loss",
                    "losses",
                    target if scale is None else target / tf.cast(scale, target.dtype),
                )
            capture.add_gradients(keras.tree.flatten(gradients), keras.tree.flatten(sources), scale)
            tensors = list(capture.tensors.values())
            capture.tensors.clear()

            weights = [one for model in hook._registered for one in model.weights] + variables
            stored = hook._optimizer_variables()
            for variable in {id(one): one for one in weights}.values():
                path = hook._names.of(variable, capture.models)
                stored.append(
                    (Label(f"weights/{path}:0", role_of(path), 0, (variable, "value")), variable)
                )
            among = hook._included() if self._is_traced else None
            hook._save_later(tensors + [one for one in stored if hook._wants_label(one[0], among)])
