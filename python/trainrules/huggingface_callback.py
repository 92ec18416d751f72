"""`trainrules.watch` as a callback of the Hugging Face Trainer."""

import os
from typing import Any

from transformers import TrainerCallback

from trainrules.watching.options import Options
from trainrules.watching.watcher import Watcher, watch

_TIMINGS = ("runtime", "_per_second", "_time", "epoch")


class HuggingFaceCallback(TrainerCallback):
    """Pass it in `Trainer(callbacks=[...])`. `options` are those of `trainrules.watch`."""

    def __init__(self, out_dir: str | os.PathLike[str], **options: Any) -> None:
        Options(**options)  # A mistake should show before the data is loaded.
        self._out_dir, self._options = out_dir, options
        self.watcher: Watcher | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        options = {"start_step": state.global_step} | self._options
        self.watcher = watch(parts["model"], parts["optimizer"], self._out_dir, **options)
        self.watcher.leave_stopping_to_caller()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self.watcher and self.watcher.should_stop:
            control.should_save = control.should_training_stop = True

    def on_evaluate(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        if self.watcher:
            scores = {
                name.removeprefix("eval_"): value
                for name, value in parts["metrics"].items()
                if isinstance(value, int | float) and not name.endswith(_TIMINGS)
            }
            self.watcher.log(scores, mode="eval")

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self.watcher:
            self.watcher.close()
        self.watcher = None
