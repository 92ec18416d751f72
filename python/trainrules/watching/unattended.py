"""Finds the model and optimizers of a script that `python -m trainrules` runs.

A new optimizer announces a training. The first call of a module that it trains tells the model,
and by then that is on its device and in its wrappers.
"""

import functools
import gc
import os
import weakref
from collections.abc import KeysView, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import nn

from trainrules.attach import Plan
from trainrules.profiling import Profile
from trainrules.safety import Guard
from trainrules.smdebug.pytorch import Hook
from trainrules.watching import interception, structure
from trainrules.watching.smdebug_driver import Driver
from trainrules.watching.watcher import Watcher, watch
from trainrules.writer import Writer


def _instances(kind: type) -> list[Any]:
    # Not isinstance, which would wake other libraries' lazy objects.
    return [one for one in gc.get_objects() if issubclass(type(one), kind)]


def _model_with(trained: KeysView[nn.Parameter], called: nn.Module | None) -> nn.Module | None:
    if called is not None and trained <= set(called.parameters()):
        return called
    modules = [one for one in _instances(nn.Module) if "_parameters" in vars(one)]
    owners = [one for one in modules if not trained.isdisjoint(one.parameters())]
    inner = {child for owner in owners for child in owner.children()}
    roots = [structure.unwrap_model(one) for one in owners if one not in inner]
    if len(roots) < 2:
        return roots[0] if roots else None
    order = {parameter: place for place, parameter in enumerate(trained)}
    roots.sort(key=lambda root: min(order.get(one, len(order)) for one in root.parameters()))
    named = nn.ModuleDict()
    for root in roots:
        name = type(root).__name__
        named[f"{name}_{len(named)}" if name in named else name] = root
    return named


def _is_past(profile: Profile, step: int) -> bool:
    has_end = profile.num_steps is not None or profile.seconds is not None
    return has_end and profile.start_step < step


class _Finder(interception.Listener):
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._process = os.getpid()
        self._guard = Guard("the hook was not attached")
        self._new: list[weakref.ref[Any]] = []
        self._waiting = ExitStack()
        self._watcher: Watcher | None = None
        self._run_parameters: weakref.WeakValueDictionary[int, nn.Parameter]
        self._run_parameters = weakref.WeakValueDictionary()

    def note(self, optimizer: Any) -> None:
        self._new.append(weakref.ref(optimizer))
        self._waiting.close()
        interception.listen(self)
        call = nn.Module.__call__

        def call_and_look(module: nn.Module, *args: Any, **kwargs: Any) -> Any:
            if not torch.compiler.is_compiling():
                self._look(module)
            return call(module, *args, **kwargs)

        self._waiting.callback(setattr, nn.Module, "__call__", call)
        nn.Module.__call__ = call_and_look

    def before_backward(self, loss: torch.Tensor | None) -> None:
        if self._new:  # Only compiled code has called the model.
            self._look(None)

    def _look(self, called: nn.Module | None) -> None:
        # A data loader's transforms are modules too, and may run in a child process.
        if os.getpid() != self._process or (
            called is not None and next(called.parameters(), None) is None
        ):
            return
        with self._guard:
            optimizers = [optimizer for one in self._new if (optimizer := one()) is not None]
            groups = (group for one in optimizers for group in one.param_groups)
            trained = dict.fromkeys(one for group in groups for one in group["params"]).keys()
            if called is not None and trained and trained.isdisjoint(called.parameters()):
                return
            self._new.clear()
            self._waiting.close()
            if (model := _model_with(trained, called)) is not None and trained:
                self._attach(model, optimizers)

    def _attach(self, model: nn.Module, optimizers: Sequence[Any]) -> None:
        self._plan.is_attached = True
        if self._plan.config:
            scalers = (one for one in _instances(torch.amp.GradScaler) if one.is_enabled())
            self._driver.register(model, optimizers, next(scalers, None))
            return
        start = 0
        parameters = {id(one): one for one in model.parameters()}
        if self._watcher:  # A second phase of training goes on in the same file.
            start = self._watcher.step
            self._watcher.detach()
        if start and parameters.keys().isdisjoint(self._run_parameters):
            self._writer.before_close = lambda: None  # It would keep the old model in memory.
            self._plan.begin_next_run(self._writer.close)
            del self._writer
            self._run_parameters.clear()
            start = 0
        self._run_parameters.update(parameters)
        ahead = [one for one in self._plan.options["profile"] if not _is_past(one, start)]
        options = self._plan.options | {"start_step": start, "profile": ahead}
        self._watcher = watch(model, optimizers, self._writer, **options)
        self._watcher.take_requests_from(str(self._plan.out_dir))

    @functools.cached_property
    def _writer(self) -> Writer:
        rank, workers = structure.rank_and_workers()
        return Writer(self._plan.run_dir, rank=rank, workers=workers)

    @functools.cached_property
    def _driver(self) -> Driver:
        return Driver(self._plan.configured_hook(Hook))


def attach(plan: Plan) -> None:
    finder = _Finder(plan)
    initialise = torch.optim.Optimizer.__init__

    @functools.wraps(initialise)
    def initialise_and_note(optimizer: Any, *args: Any, **kwargs: Any) -> None:
        initialise(optimizer, *args, **kwargs)
        finder.note(optimizer)

    torch.optim.Optimizer.__init__ = initialise_and_note
