"""smdebug's hook for Keras 3 on TensorFlow."""

import os

from trainrules.smdebug import (
    Collection,
    CollectionKeys,
    ReductionConfig,
    SaveConfig,
    SaveConfigMode,
    create_trial,
    modes,
)
from trainrules.smdebug.core.singleton_utils import del_hook, set_hook, shared_hook
from trainrules.smdebug.tensorflow.keras import KerasHook

__all__ = [
    "Collection",
    "CollectionKeys",
    "KerasHook",
    "ReductionConfig",
    "SaveConfig",
    "SaveConfigMode",
    "create_trial",
    "del_hook",
    "get_hook",
    "modes",
    "set_hook",
]


def get_hook(
    hook_type: str | None = None,
    json_config_path: str | os.PathLike[str] | None = None,
    create_if_not_exists: bool = False,
) -> KerasHook | None:
    if hook_type not in (None, "keras"):
        raise ValueError(f"hook_type must be 'keras': there is no hook for a {hook_type!r}")
    return shared_hook(KerasHook, json_config_path, create_if_not_exists)
