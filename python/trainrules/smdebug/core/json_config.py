"""Reads the JSON file that describes a hook, as SageMaker writes it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from trainrules.safety import logger
from trainrules.smdebug.core.collection import Collection
from trainrules.smdebug.core.modes import ModeKeys
from trainrules.smdebug.core.reduction_config import ReductionConfig
from trainrules.smdebug.core.save_config import SaveConfig, SaveConfigMode

_SAGEMAKER_CONFIG = "/opt/ml/input/config/debughookconfig.json"
_SAGEMAKER_TENSORBOARD_CONFIG = "/opt/ml/input/config/tensorboardoutputconfig.json"
_SAGEMAKER_OUT_DIR = "/opt/ml/output/tensors"
_SCHEDULE_KEYS = ("save_interval", "start_step", "end_step", "save_steps")
_SHARED_KEYS = {
    *_SCHEDULE_KEYS,
    *(f"{mode.word}.{key}" for mode in ModeKeys for key in _SCHEDULE_KEYS),
    *("include_regex", "reductions", "save_raw_tensor", "save_shape"),
}
_HOOK_KEYS = {"save_all", "include_workers", "export_tensorboard", "tensorboard_dir", "dry_run"}


class HookConfig(NamedTuple):
    arguments: dict[str, Any]  # Of the hook's constructor.
    collections: list[Collection]


def config_path(given: str | os.PathLike[str] | None) -> Path:
    return Path(given or os.getenv("SMDEBUG_CONFIG_FILE_PATH") or _SAGEMAKER_CONFIG)


def read_hook_config(path: Path, default_interval: int) -> HookConfig:
    """Raises FileNotFoundError, or ValueError with the place of the mistake."""
    with _place(str(path)):
        config = _object(json.loads(path.read_bytes()))
        with _place("HookParameters"):
            parameters = _parameters(config.get("HookParameters"), _HOOK_KEYS, path)
            schedules = _schedules(parameters, {"save_interval": default_interval})
            arguments = {
                "out_dir": config.get("LocalPath") or _SAGEMAKER_OUT_DIR,
                "save_config": _save_config(schedules),
                "reduction_config": _reduction_config(parameters),
                "include_regex": _patterns(parameters),
                "include_workers": parameters.get("include_workers", "one"),
                "tensorboard_dir": parameters.get("tensorboard_dir"),
            }
            for key in ("save_all", "export_tensorboard", "dry_run"):
                arguments[key] = _flag(parameters, key)
            if arguments["include_workers"] not in ("one", "all"):
                raise ValueError("include_workers is neither 'one' nor 'all'")
        collections = []
        for number, entry in enumerate(config.get("CollectionConfigurations") or ()):
            with _place(f"CollectionConfigurations[{number}]"):
                collections.append(_collection(_object(entry), schedules, path))
    if folder := _tensorboard_folder():
        arguments |= {"export_tensorboard": True, "tensorboard_dir": folder}
    arguments["include_collections"] = [collection.name for collection in collections]
    return HookConfig(arguments, collections)


@contextmanager
def _place(where: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise ValueError(f"{where}: {error}") from None


def _object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{value!r:.60} is no JSON object")
    return value


def _parameters(value: Any, own_keys: set[str], path: Path) -> dict[str, Any]:
    parameters = {key: item for key, item in _object(value or {}).items() if item is not None}
    # SageMaker passes on any key, so an unknown one must not keep the job from starting.
    for key in sorted(parameters.keys() - _SHARED_KEYS - own_keys):
        logger.warning("trainrules: %s: the parameter %r is not known, and is ignored", path, key)
    return parameters


def _items(value: Any) -> list[str]:
    parts = value if isinstance(value, list) else str(value).split(",")
    return [item for part in parts if (item := str(part).strip())]


def _patterns(parameters: Mapping[str, Any]) -> list[str]:
    return Collection("include_regex", _items(parameters.get("include_regex", ""))).include_regex


def _flag(parameters: Mapping[str, Any], key: str, default: bool = False) -> bool:
    word = str(parameters.get(key, default)).lower()
    if word not in ("true", "false"):
        raise ValueError(f"{key} must be true or false, not {parameters[key]!r}")
    return word == "true"


def _schedule(parameters: Mapping[str, Any], mode: ModeKeys) -> dict[str, Any]:
    found = {
        key: parameters[prefix + key]
        for prefix in ("", f"{mode.word}.")
        for key in _SCHEDULE_KEYS
        if prefix + key in parameters
    }
    if "save_steps" in found:
        found["save_steps"] = _items(found["save_steps"])
    return found


def _schedules(
    parameters: Mapping[str, Any], defaults: dict[str, Any]
) -> dict[ModeKeys, dict[str, Any]]:
    return {mode: defaults | _schedule(parameters, mode) for mode in ModeKeys}


def _save_config(schedules: Mapping[ModeKeys, dict[str, Any]]) -> SaveConfig:
    return SaveConfig({mode: SaveConfigMode(**keys) for mode, keys in schedules.items()})


def _reduction_config(parameters: Mapping[str, Any]) -> ReductionConfig | None:
    names = _items(parameters.get("reductions", ""))
    if not names and not _flag(parameters, "save_shape"):
        return None
    groups: dict[str, list[str]] = {}
    for name in names:
        group = "norms" if name.endswith("_norm") else "reductions"
        group = f"abs_{group}" if name.startswith("abs_") else group
        groups.setdefault(group, []).append(name.removeprefix("abs_").removesuffix("_norm"))
    return ReductionConfig(
        **groups,
        save_raw_tensor=_flag(parameters, "save_raw_tensor"),
        save_shape=_flag(parameters, "save_shape"),
    )


def _collection(
    entry: Mapping[str, Any], inherited: Mapping[ModeKeys, dict[str, Any]], path: Path
) -> Collection:
    name = entry.get("CollectionName")
    if not isinstance(name, str) or not name:
        raise ValueError("it has no CollectionName")
    parameters = _parameters(entry.get("CollectionParameters"), {"save_histogram"}, path)
    reduction_config = _reduction_config(parameters)
    if reduction_config is None and _flag(parameters, "save_raw_tensor"):
        reduction_config = ReductionConfig(save_raw_tensor=True)
    return Collection(
        name,
        _patterns(parameters),
        reduction_config=reduction_config,
        save_config=_save_config(
            {mode: keys | _schedule(parameters, mode) for mode, keys in inherited.items()}
        ),
        save_histogram=_flag(parameters, "save_histogram", default=True),
    )


def _tensorboard_folder() -> str | None:
    path = Path(os.getenv("TENSORBOARD_CONFIG_FILE_PATH") or _SAGEMAKER_TENSORBOARD_CONFIG)
    if not path.is_file():
        return None
    with _place(str(path)):
        return _object(json.loads(path.read_bytes())).get("LocalPath")
