"""Attaches a hook to a script that knows nothing of it.

No framework is imported here, since a script may set its environment before it imports one.
"""

import atexit
import functools
import importlib.abc
import importlib.util
import inspect
import sys
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from trainrules.control import Control
from trainrules.safety import Guard, logger
from trainrules.watching.options import Options

_guard = Guard("the hook was not attached")
# `rules watch` ends once all runs that it knows have, so it must find the next one first.
_HANDOVER_SECONDS = 60


@dataclass
class Plan:
    out_dir: Path | None
    config: Path | None  # smdebug's JSON. Without it, `options` are those of `trainrules.watch`.
    options: dict[str, Any]
    is_attached: bool = False
    models: int = 1

    @property
    def run_dir(self) -> Path:
        """Each wholly new model is a run of its own."""
        return Path(str(self.out_dir), f"model_{self.models}" if self.models > 1 else "")

    def begin_next_run(self, end_last_run: Callable[[], None]) -> None:
        self.models += 1
        timer = threading.Timer(_HANDOVER_SECONDS, end_last_run)
        timer.daemon = True
        timer.start()

    def configured_hook(self, kind: Any) -> Any:
        hook = kind.create_from_json_file(self.config, out_dir=self.out_dir)
        hook.set_profiles(self.options["profile"])
        return hook


class _AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self._name, self._action = name, action
        self._is_searching = False

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if fullname != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = importlib.util.find_spec(fullname)
        finally:
            self._is_searching = False
        loader: Any = spec and spec.loader
        if loader:
            execute = loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == self._name:
                    with _guard:
                        self._action()

            loader.exec_module = execute_and_act
        return spec


def _attach_to_pytorch(plan: Plan) -> None:
    from trainrules.watching import unattended

    unattended.attach(plan)


def _keras_hook(plan: Plan) -> Any:
    from trainrules.smdebug import ReductionConfig, SaveConfig
    from trainrules.smdebug.tensorflow import KerasHook

    if plan.config:
        return plan.configured_hook(KerasHook)
    options = Options(**plan.options)
    collections = ["weights", "biases", "gradients", *(["layers"] if options.activations else [])]
    hook = KerasHook(
        plan.run_dir,
        save_config=SaveConfig(save_interval=options.interval),
        include_collections=[*collections, *(["whole"] if options.tensors else [])],
        include_workers="all",
    )
    statistics = ReductionConfig(["min", "max", "mean", "std"], ["mean"], ["l2"])
    for name in collections:
        hook.get_collection(name).reduction_config = statistics
    hook.get_collection("whole").include([pattern.pattern for pattern in options.whole_names])
    hook.get_collection("losses").save_config = SaveConfig(save_interval=1)
    hook.set_profiles(options.profiles)
    hook.control = Control(str(plan.out_dir))
    return hook


def _attach_to_keras(plan: Plan) -> None:
    keras = sys.modules["keras"]
    hook = functools.cache(lambda: _keras_hook(plan))
    trained_layers: weakref.WeakSet[Any] = weakref.WeakSet()
    has_trained = False

    def note_training(model: Any) -> None:
        nonlocal has_trained
        layers = list(model._flatten_layers())
        if has_trained and not plan.config and trained_layers.isdisjoint(layers):
            plan.begin_next_run(hook().close)
            hook.cache_clear()
            trained_layers.clear()
        trained_layers.update(layers)
        has_trained = True

    def with_hook(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(*args: Any, **kwargs: Any) -> Any:
            with _guard:
                if keras.backend.backend() != "tensorflow":
                    raise RuntimeError("it needs Keras's TensorFlow backend")
                bound = inspect.signature(method).bind(*args, **kwargs)
                if method.__name__ == "fit":
                    note_training(args[0])
                callbacks = bound.arguments.get("callbacks") or []
                # `fit` hands its own list, which has the hook, on to `evaluate`.
                if not isinstance(callbacks, keras.callbacks.CallbackList):
                    given = callbacks if isinstance(callbacks, list | tuple) else [callbacks]
                    bound.arguments["callbacks"] = [*given, hook()]
                    args, kwargs, plan.is_attached = bound.args, bound.kwargs, True
            return method(*args, **kwargs)

        return call

    for name in ("fit", "evaluate", "predict"):
        setattr(keras.Model, name, with_hook(getattr(keras.Model, name)))


def when_training_starts(plan: Plan) -> None:
    for name, action in (("torch", _attach_to_pytorch), ("keras", _attach_to_keras)):
        if name in sys.modules:
            action(plan)
        else:
            sys.meta_path.insert(0, _AfterImport(name, functools.partial(action, plan)))

    @atexit.register
    def tell_if_idle() -> None:
        if not plan.is_attached:
            logger.warning(
                "trainrules: nothing was saved, as this process trained with no PyTorch optimizer "
                "and no Keras fit(). For workers that the script starts, call trainrules.watch."
            )
