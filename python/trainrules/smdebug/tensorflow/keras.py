"""The hook, as a callback of `fit`, `evaluate` and `predict`."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from trainrules.smdebug.core.collection import Collection
from trainrules.smdebug.core.modes import ModeKeys
from trainrules.smdebug.tensorflow.capture import Label
from trainrules.smdebug.tensorflow.hook import OUTSIDE_THE_GRAPH, TensorFlowHook
from trainrules.smdebug.tensorflow.naming import role_of
from trainrules.smdebug.tensorflow.step_function import StepFunction, labels_in, take_batches

_MODES = {"train": ModeKeys.TRAIN, "test": ModeKeys.EVAL, "predict": ModeKeys.PREDICT}


class KerasHook(TensorFlowHook, keras.callbacks.Callback):
    """A step is one batch, or one `with` block of a wrapped tape."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        keras.callbacks.Callback.__init__(self)
        super().__init__(*arguments, **settings)
        self._functions: dict[tuple[Any, ...], StepFunction | None] = {}
        self._put_back: Callable[[], None] | None = None
        self._last_logs: Mapping[str, Any] = {}
        self._logged: set[str] = set()

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._begin_batch("train")

    def on_test_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._begin_batch("test")

    def on_predict_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._begin_batch("predict")

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._end_batch(logs)
        if self._stop_requested:
            self.model.stop_training = True

    def on_test_batch_end(self, batch: int, logs: Any = None) -> None:
        self._end_batch(logs)

    def on_predict_batch_end(self, batch: int, logs: Any = None) -> None:
        self._end_batch(None)

    def on_test_begin(self, logs: Any = None) -> None:
        self._end_pass(self._last_logs)

    def on_test_end(self, logs: Any = None) -> None:
        self._end_pass(logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._end_pass(logs)

    def on_predict_end(self, logs: Any = None) -> None:
        self._end_pass(None)

    def _begin_batch(self, phase: str) -> None:
        with self._guard:
            self._undo_empty_batch()
            self._before_batch = (self.step, dict(self.mode_steps), self._moment)
            self._strategy = self.model.distribute_strategy
            self.set_mode(_MODES[phase])
            self._begin_step()
            due = [
                one for one in self._due if one.name not in OUTSIDE_THE_GRAPH or one.include_regex
            ]
            # Workers that write nothing do the same, since all must run the same graph.
            if due or self._saves_everything:
                self._replace_function(phase, due)

    def _undo_empty_batch(self) -> None:
        """Keras begins a batch before it finds that a dataset of unknown length has run out."""
        if self._put_back is not None:
            self._put_back()
        if self._before_batch is not None:
            self.step, self.mode_steps, self._moment = self._before_batch
            self._before_batch = None

    def _end_batch(self, logs: Any) -> None:
        with self._guard:
            self._before_batch = None
            self._end_step()
            self._last_logs, self._logged = dict(logs or {}), set()
            if (self._due or self._saves_everything) and self._outputs:
                self._save_logs(self._last_logs)
                self._save_variables()

    def _end_pass(self, logs: Any) -> None:
        """The figures of a whole epoch or evaluation are saved whatever the schedule."""
        with self._guard:
            self._undo_empty_batch()
            if self.step >= 0:
                due, self._due = self._due, self._included()
                self._save_logs(logs or {})
                self._due, self._last_logs = due, {}

    def _save_logs(self, logs: Mapping[str, Any]) -> None:
        is_evaluation = self._moment.mode == "eval"
        for name, value in logs.items():
            role = "losses" if name.endswith("loss") else "metrics"
            # After validation, the training's figures come again beside those with "val_".
            is_stale = is_evaluation and f"val_{name}" in logs
            if name not in self._logged and not is_stale and self._wants(name, role):
                self._logged.add(name)
                self._save(name, np.atleast_1d(value), role)

    def _save_variables(self) -> None:
        for variable in self.model.weights:
            path = self._names.of(variable, [self.model.name])
            name = f"{path.partition('/')[0]}/weights/{path}:0"
            self._save_variable(Label(name, role_of(path), owner=(variable, "value")), variable)
        if self._moment.mode == "train":
            for label, variable in self._optimizer_variables(self.model.optimizer):
                self._save_variable(label, variable)

    def _save_variable(self, label: Label, variable: Any) -> None:
        if not self._wants_label(label):
            return
        copies = [variable]
        if len(self._outputs or ()) > 1:
            copies = self._strategy.experimental_local_results(variable.value)
        for replica, copy in enumerate(copies):
            self._save_labelled(label._replace(replica=replica), copy)

    def _replace_function(self, phase: str, due: list[Collection]) -> None:
        """For one call. It puts Keras's own back before anything can go wrong."""
        model, attribute = self.model, f"{phase}_function"
        original = getattr(model, attribute)

        def put_back() -> None:
            self._put_back = None
            setattr(model, attribute, original)

        def run_batch(batch: Any, is_saved: bool) -> Any:
            key = (phase, original, self._saves_everything, *due)
            with self._tracing:
                if key not in self._functions:
                    self._functions[key] = None
                    new_capture = functools.partial(self._new_capture, due)
                    function = StepFunction(model, phase, new_capture)
                    function.trace(batch)
                    self._functions[key] = function
            if (capturing := self._functions.get(key)) is None:
                return original([batch])
            result, tensors = capturing(batch)
            self._capture = None
            with self._guard:
                for label, tensor in tensors + labels_in(batch, self._strategy) if is_saved else ():
                    self._save_labelled(label, tensor)
            return result

        def run(data: Any) -> Any:
            put_back()
            is_list = phase == "predict"
            batches = data if is_list else take_batches(data, model.steps_per_execution)
            results = [run_batch(batch, batch is batches[-1]) for batch in batches]
            if is_list and len(results) > 1:
                return keras.tree.map_structure(lambda *parts: tf.concat(parts, 0), *results)
            return results[-1]

        self._put_back = put_back
        setattr(model, attribute, run)
