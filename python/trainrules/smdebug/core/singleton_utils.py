"""The process's one shared hook."""

import os
from typing import TypeVar

from trainrules.smdebug.core.hook import BaseHook
from trainrules.smdebug.core.json_config import config_path

Hook = TypeVar("Hook", bound=BaseHook)

_shared: list[BaseHook] = []


def shared_hook(
    kind: type[Hook], json_config_path: str | os.PathLike[str] | None, create: bool
) -> Hook | None:
    """With `create`, one is made from the JSON config, unless there is none or USE_SMDEBUG=0."""
    if _shared and isinstance(_shared[0], kind):
        return _shared[0]
    is_off = os.getenv("USE_SMDEBUG", "1").lower() in ("0", "false")
    if not create or is_off or not config_path(json_config_path).exists():
        return None
    hook = kind.create_from_json_file(json_config_path)
    set_hook(hook)
    return hook


def set_hook(custom_hook: BaseHook) -> None:
    if not isinstance(custom_hook, BaseHook):
        raise TypeError(f"{custom_hook!r} is not a hook")
    _shared[:] = [custom_hook]


def del_hook() -> None:
    """Forgets the shared hook, and leaves it open."""
    _shared.clear()
