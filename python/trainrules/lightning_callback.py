"""`trainrules.watch` as a callback of Lightning's Trainer."""

import os
import sys
from pathlib import Path
from typing import Any

from trainrules.watching.options import Options
from trainrules.watching.watcher import Watcher, watch

# A Trainer takes only callbacks of its own package, and there are two.
if "pytorch_lightning" in sys.modules and "lightning.pytorch" not in sys.modules:
    from pytorch_lightning import Callback
else:
    from lightning.pytorch import Callback


class LightningCallback(Callback):
    """Pass it in `Trainer(callbacks=[...])`. `options` are those of `trainrules.watch`."""

    def __init__(self, out_dir: str | os.PathLike[str], **options: Any) -> None:
        Options(**options)  # A mistake should show before the data is loaded.
        self._out_dir, self._options = Path(out_dir).expanduser(), options
        self._metrics_before: dict[str, Any] = {}
        self.watcher: Watcher | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"watcher": None}

    def on_train_start(self, trainer: Any, pl_module: Any) -> None:
        # Lightning counts each optimizer's step.
        start = {"start_step": trainer.global_step // max(len(trainer.optimizers), 1)}
        self.watcher = watch(pl_module, trainer.optimizers, self._out_dir, **start | self._options)
        self.watcher.leave_stopping_to_caller()

    def on_train_batch_start(self, trainer: Any, pl_module: Any, batch: Any, *_: Any) -> None:
        if self.watcher and self._options.get("keep_batch"):
            self.watcher.set_batch(batch)

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        if self.watcher and self.watcher.should_stop and not trainer.should_stop:
            trainer.save_checkpoint(self._out_dir / f"checkpoint-{self.watcher.step}.ckpt")
            trainer.should_stop = True

    def on_validation_start(self, trainer: Any, pl_module: Any) -> None:
        self._metrics_before = dict(trainer.callback_metrics)

    def on_validation_end(self, trainer: Any, pl_module: Any) -> None:
        if self.watcher:
            metrics = trainer.callback_metrics.items()
            new = {name: one for name, one in metrics if one is not self._metrics_before.get(name)}
            self.watcher.log(new, mode="eval")

    def on_train_end(self, trainer: Any, pl_module: Any) -> None:
        if self.watcher:
            self.watcher.close()
        self.watcher = None

    def on_exception(self, trainer: Any, pl_module: Any, exception: BaseException) -> None:
        if self.watcher:
            self.watcher.close("failed" if isinstance(exception, Exception) else "stopped")
        self.watcher = None
