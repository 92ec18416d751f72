"""Follows a training loop from one optimizer step to the next."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import nn

from trainrules.control import Control
from trainrules.profiling import Profiler
from trainrules.safety import Guard, logger
from trainrules.values import Mode
from trainrules.watching import activations, structure
from trainrules.watching.calls import Call, Calls
from trainrules.watching.interception import Listener
from trainrules.watching.losses import Loss, Losses
from trainrules.watching.non_finite import Investigator
from trainrules.watching.optimizers import Optimizers
from trainrules.watching.options import Options
from trainrules.watching.outbox import Outbox
from trainrules.watching.parameters import (
    Update,
    add_missing_gradients,
    add_parameters,
    add_running_statistics,
)
from trainrules.watching.replay import replay, undone, with_own_inputs
from trainrules.watching.step import Step
from trainrules.watching.stopping import Stop
from trainrules.watching.transfer import Transfer
from trainrules.writer import Writer

# The rule non_finite asks for five non-finite gradients in a row.
_SAVES_AFTER_A_FAULT = 5
# More than any job accumulates for its first step.
_PASSES_WITHOUT_A_STEP = 2000
_EVERY_NAME = [re.compile("")]


def _compilations() -> int:
    return int(torch._dynamo.utils.counters["stats"]["unique_graphs"])


def _numbered(name: str, part: str, index: int) -> str:
    return f"{name}/{part}_{index}" if index else name


class Loop(Listener):
    """It calls `on_stop` after the step that is to be the last."""

    step: Step

    def __init__(
        self,
        model: nn.Module,
        optimizers: Sequence[Any],
        writer: Writer,
        options: Options,
        on_stop: Callable[[], None],
    ) -> None:
        self.model = structure.unwrap_model(model)
        self._followed = Optimizers(self.model, optimizers)
        self.optimizers = self._followed.watched
        self._writer, self._options, self._on_stop = writer, options, on_stop
        self._guard = Guard("the hook failed and left something out")
        self._calls = Calls(model, self._guard, self._before_forward, self._after_forward)
        self.investigator = Investigator(
            self.model,
            self._calls,
            writer.folder,
            method=options.find_origin,
            check_gradients=options.check_gradients,
            keep_batch=options.keep_batch,
        )
        self.outbox = Outbox(writer, self.investigator.note_scale)
        self.control, self._stop = Control(writer.out_dir), Stop()
        rank, _ = structure.rank_and_workers()
        self._profiler = Profiler(writer.out_dir, "pytorch", options.profiles, rank=rank)

        self._live_pass: ExitStack | None = None
        self._has_been_called = False
        self._saved_until = self._whole_until = options.start_step
        self._own_names: set[str] = set()
        self._arriving_loss: tuple[Transfer, torch.Tensor] | None = None
        self._losses = Losses(self.model, self.optimizers)
        self._saved_passes: set[tuple[int, int]] = set()
        self._skipped_fault_at: int | None = None
        self._passes = 0
        self._has_stepped = False
        self._updating: tuple[Any, Update | None] | None = None
        self._expected = set(range(len(optimizers)))
        self._begin_step(options.start_step)

    def log(self, values: Mapping[str, Any], mode: Mode) -> None:
        is_between = not self._has_begun and self.step.number > self._options.start_step
        logged = Step(self.step.number - is_between, mode=mode)
        for name, value in values.items():
            with self._guard:
                logged.add_scalar(name, value)
        if mode == "train":
            self._own_names.update(values)
        with self._guard:
            self.outbox.add(logged, self.investigator.episode if mode == "train" else None)

    def save_tensors(self, steps: int) -> None:
        first = self.step.number + self._has_begun
        self._whole_until = max(self._whole_until, first + steps)
        if not self._has_begun:
            self.step = self._new_step(first)

    def close(self) -> None:
        with self._guard:
            self._close_live_pass()
            self._calls.close()
            self.investigator.close()
            self._profiler.close()
        with self._guard:
            # A job may well raise an error at a bad loss, before its optimizer's step.
            episode = self.investigator.episode
            self._step_losses |= self._losses.faults()
            is_faulty = episode and episode.step == self.step.number
            if self._stepped or self._step_losses or is_faulty:
                self._name_losses(self.step, self._step_losses)
                self.outbox.add(self.step, episode)
            if 1 < self._passes < _PASSES_WITHOUT_A_STEP:
                self._tell_if_never_stepped()
            self.outbox.send(wait=True)

    def before_backward(self, loss: torch.Tensor | None) -> None:
        with self._guard:
            self._close_live_pass()
            self._profiler.begin_phase("Backward")
            self._calls.is_paused = True  # Checkpointing calls modules again.
            self._arriving_loss = None
            transfer = Transfer()
            if loss is not None and type(loss) is torch.Tensor and loss.is_cpu:
                self._arriving_loss = transfer, loss
            elif (elements := structure.local_elements(loss)) is not None:
                self._arriving_loss = transfer, transfer.start(elements)
                transfer.seal()
            if self._losses.before_backward():
                self._save_skipped_fault()

    def after_backward(self) -> None:
        with self._guard:
            self._profiler.begin_phase(None)
            loss = self._receive_loss()
            if self._losses.after_backward(loss, was_called=self._calls.has_any):
                self._after_own_backward(loss or 0)
        self._calls.is_paused = False

    def before_update(self, optimizer: Any, scaler: Any, *, is_skipped: bool) -> None:
        # A closure may run many times in a step, and a subclass's step may call its parent's.
        if self._updating and self._updating[0] is optimizer:
            return
        # Within a step it is a wrapper's inner one, and within a backward pass one parameter's.
        if optimizer not in self.optimizers and not (self._updating or self._calls.is_paused):
            with self._guard:
                self._followed.follow(optimizer)
        if optimizer not in self.optimizers:
            return
        index = self.optimizers.index(optimizer)
        with self._guard:
            if index in self._stepped:
                self._end_step()
        with self._guard:
            self._profiler.begin_phase("Optimizer")
            self._updating, self._has_begun, self._has_stepped = (optimizer, None), True, True
            step, loss = self.step, self._losses.of(index)
            if loss:
                self._step_losses[index] = loss
            value = loss.value if loss else 0
            self.investigator.before_update(step.number, value, has_scaler=bool(scaler))
            self._save_if_faulty()
            if scaler:
                step.scale = step.transfer.start(scaler._get_scale_async())
            title = _numbered("learning_rate", "optimizer", index)
            for number, group in enumerate(optimizer.param_groups):
                name = _numbered(title, "group", number)
                if group.get("lr") is not None and name not in self._own_names:
                    step.add_scalar(name, group["lr"])
            if step.is_saved:
                self._measure_parameters(optimizer, is_skipped)

    def after_update(self, optimizer: Any) -> None:
        if not self._updating or self._updating[0] is not optimizer:
            return
        update, self._updating = self._updating[1], None
        index = self.optimizers.index(optimizer)
        self._stepped.add(index)
        self._losses.after_update(index)
        with self._guard:
            if update:
                update.add_ratios(self.step)
        if self._stepped >= self._expected:
            with self._guard:
                self._end_step()

    def _new_step(self, number: int) -> Step:
        is_whole = number < self._whole_until
        is_saved = is_whole or number < self._saved_until or number % self._options.interval == 0
        whole = _EVERY_NAME if is_whole else self._options.whole_names
        return Step(number, is_saved=is_saved, whole=whole)

    def _begin_step(self, number: int) -> None:
        self.step = self._new_step(number)
        self._stepped: set[int] = set()
        self._step_losses: dict[int, Loss] = {}
        # Modules whose activations the step has. Micro-batches after the first are left out.
        self._measured: set[nn.Module] = set()
        self._measured_live: set[nn.Module] = set()
        self._has_begun = False
        self._profiler.begin_step(number)

    def _end_step(self) -> None:
        step = self.step
        self._profiler.end_step()
        self._expected = self._stepped
        self._name_losses(step, self._step_losses)
        self._saved_passes = {(one.first_pass, one.last_pass) for one in self._step_losses.values()}
        if step.is_saved:
            self._losses.begin_interval()
        self._calls.is_paused = False
        self._has_been_called |= bool(self._calls.take())
        if not self._has_been_called and self._calls.hook_parts():
            self._saved_until = step.number + 2
        for request in self.control.poll():
            if request.ask == "tensors":
                self._whole_until = max(self._whole_until, step.number + 1 + request.steps)
            elif request.ask == "profile":
                self._profiler.request(request.steps)
            else:
                self._stop.request(step.number)
        self._begin_step(step.number + 1)
        self.outbox.add(step, self.investigator.episode)
        if self._stop.is_due(step.number):
            self._on_stop()

    def _receive_loss(self) -> float | None:
        if not self._arriving_loss:
            return None
        transfer, host = self._arriving_loss
        # This waits only for the forward pass. The device has the backward pass to get on with.
        transfer.wait()
        return float(host.item())

    def _after_own_backward(self, loss: float) -> None:
        self._has_begun = True
        self._passes += 1
        if self._passes == _PASSES_WITHOUT_A_STEP:
            self._tell_if_never_stepped()
        calls = self._calls.take()
        self._has_been_called |= bool(calls)
        self.investigator.after_backward(self.step.number, loss, calls)
        self._save_if_faulty()
        if self.step.is_saved:
            self._complete_activations(calls)

    def _name_losses(self, step: Step, losses: Mapping[int, Loss]) -> None:
        """A loss that several optimizers share is saved once, as the first one's."""
        seen = set(self._saved_passes)
        for index, loss in sorted(losses.items()):
            name, passes = _numbered("loss", "optimizer", index), (loss.first_pass, loss.last_pass)
            # The job's own loss replaces ours, but it may well leave out a batch that it skips.
            is_wanted = name not in self._own_names or not math.isfinite(loss.value)
            if passes not in seen and is_wanted:
                step.losses[name] = loss.value
            seen.add(passes)

    def _save_skipped_fault(self) -> None:
        """A job that skips bad batches may never end this step."""
        if self._skipped_fault_at != self.step.number:
            self._skipped_fault_at = self.step.number
            early = Step(self.step.number)
            self._name_losses(early, self._losses.faults())
            self.outbox.add(early, self.investigator.episode)

    def _tell_if_never_stepped(self) -> None:
        if not self._has_stepped:
            logger.warning(
                "trainrules: no step was saved, as no optimizer has stepped after %d backward "
                "passes. Is optimizer.step() missing?",
                self._passes,
            )

    def _save_if_faulty(self) -> None:
        episode = self.investigator.episode
        if episode and episode.step == self.step.number:
            self.step.is_saved = True
            self._saved_until = episode.step + _SAVES_AFTER_A_FAULT

    def _measure_parameters(self, optimizer: Any, is_skipped: bool) -> None:
        owners = {
            parameter: owner
            for owner in self.optimizers
            for parameter in structure.parameters_of(owner)
        }
        # Those that no optimizer has go with the first to step.
        others = None if self._stepped else optimizer
        named = structure.named_parameters(self.model)
        parameters = [item for item in named if owners.get(item[1], others) is optimizer]
        if not self._stepped:
            add_running_statistics(self.step, self.model)
        owned = [item for item in parameters if item[1] in owners]
        add_missing_gradients(self.step, owned, self._losses.unreached)
        add_parameters(self.step, parameters, getattr(optimizer, "grad_scale", None))
        if not is_skipped:
            self._updating = optimizer, Update(parameters)

    def _wants_activations(self, entry: nn.Module) -> bool:
        return self.step.is_saved and self._options.activations and entry not in self._measured

    def _before_forward(self, entry: nn.Module) -> None:
        self._close_live_pass()  # An interrupt may have left one open.
        self._has_begun = True
        self._profiler.begin_phase("Forward")
        if self._calls.is_compiled or not self._wants_activations(entry):
            return
        if structure.has_compiled_part(self.model):
            self._calls.is_compiled = True
            return
        self._live_pass = ExitStack()
        self._live_pass.callback(self._note_live_pass, entry, _compilations())
        self._live_pass.enter_context(
            activations.measuring(self.model, entry, self.step, self._guard)
        )

    def _after_forward(self) -> None:
        self._close_live_pass()
        self._profiler.begin_phase(None)

    def _close_live_pass(self) -> None:
        live_pass, self._live_pass = self._live_pass, None
        if live_pass:
            live_pass.close()

    def _note_live_pass(self, entry: nn.Module, earlier_compilations: int) -> None:
        if _compilations() == earlier_compilations:
            self._measured_live.add(entry)
        else:  # The pass calls compiled code, which each new set of hooks would compile again.
            self._calls.is_compiled = True
            self._measured_live.clear()
            self.step.forget_activations()

    def _complete_activations(self, calls: Sequence[Call]) -> None:
        """Hooks would change compiled code and its rounding, so an eager pass is made for them."""
        self._measured |= self._measured_live
        missing = [call for call in calls if self._wants_activations(call.module)]
        self._measured.update(call.module for call in missing)
        may_replay = self._calls.is_compiled or self._options.find_origin in ("auto", "replay")
        if not missing or not may_replay or structure.is_sharded(self.model):
            return
        with torch.no_grad(), undone(self.model):
            for call in map(with_own_inputs, missing):
                with activations.measuring(self.model, call.module, self.step, self._guard):
                    replay(call)
