"""Saves what the rules need from a training job, and reads it back. See docs/python.md.

Importing this loads no framework: each name's module is imported on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trainrules.huggingface_callback import HuggingFaceCallback as HuggingFaceCallback
    from trainrules.judging import run as run
    from trainrules.lightning_callback import LightningCallback as LightningCallback
    from trainrules.profiling import Profile as Profile
    from trainrules.smdebug.rules import Rule as Rule
    from trainrules.smdebug.rules import invoke_rule as invoke_rule
    from trainrules.smdebug.trials import create_trial as create_trial
    from trainrules.trees import watch_trees as watch_trees
    from trainrules.watching.watcher import Watcher as Watcher
    from trainrules.watching.watcher import watch as watch
    from trainrules.writer import Writer as Writer

_MODULE_OF = {
    "HuggingFaceCallback": "trainrules.huggingface_callback",
    "LightningCallback": "trainrules.lightning_callback",
    "Profile": "trainrules.profiling",
    "Rule": "trainrules.smdebug.rules",
    "Watcher": "trainrules.watching.watcher",
    "Writer": "trainrules.writer",
    "create_trial": "trainrules.smdebug.trials",
    "invoke_rule": "trainrules.smdebug.rules",
    "run": "trainrules.judging",
    "watch": "trainrules.watching.watcher",
    "watch_trees": "trainrules.trees",
}

__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'trainrules' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULE_OF})
