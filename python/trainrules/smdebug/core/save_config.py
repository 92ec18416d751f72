"""When tensors are saved."""

from collections.abc import Iterable, Mapping
from typing import Any

from trainrules.smdebug.core.modes import ModeKeys, as_mode

DEFAULT_INTERVAL = 500


def _whole_number(name: str, value: Any, least: int) -> int:
    try:
        if int(value) == float(value) and int(value) >= least:
            return int(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name} must be a whole number from {least}, not {value!r}")


class SaveConfigMode:
    """The `save_steps`, and the multiples of `save_interval` in [`start_step`, `end_step`)."""

    def __init__(
        self,
        save_interval: int | str | None = None,
        start_step: int | str | None = None,
        end_step: int | str | None = None,
        save_steps: Iterable[int | str] | None = None,
    ) -> None:
        interval = DEFAULT_INTERVAL if save_interval is None else save_interval
        self.save_interval = _whole_number("save_interval", interval, 1)
        self.start_step = _whole_number("start_step", start_step or 0, 0)
        self.end_step = None if end_step is None else _whole_number("end_step", end_step, 0)
        if save_steps is None:
            save_steps = ()
        if isinstance(save_steps, str) or not isinstance(save_steps, Iterable):
            raise ValueError(f"save_steps must be a list of steps, not {save_steps!r}")
        self.save_steps = [_whole_number("each of save_steps", step, 0) for step in save_steps]

    def should_save_step(self, step_num: int) -> bool:
        in_range = self.start_step <= step_num and (
            self.end_step is None or step_num < self.end_step
        )
        return (in_range and step_num % self.save_interval == 0) or step_num in self.save_steps

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SaveConfigMode) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"SaveConfigMode({', '.join(f'{k}={v}' for k, v in vars(self).items())})"


class SaveConfig:
    """One schedule for all modes, or one for each. A mode that has none follows the hook's."""

    def __init__(
        self,
        mode_save_configs: Mapping[ModeKeys, SaveConfigMode | None] | None = None,
        save_interval: int | str | None = None,
        start_step: int | str | None = None,
        end_step: int | str | None = None,
        save_steps: Iterable[int | str] | None = None,
    ) -> None:
        if mode_save_configs is None:
            shared = SaveConfigMode(save_interval, start_step, end_step, save_steps)
            mode_save_configs = {mode: SaveConfigMode(**vars(shared)) for mode in ModeKeys}
        if not isinstance(mode_save_configs, Mapping):
            raise TypeError(
                f"mode_save_configs must map modes to SaveConfigMode, not be {mode_save_configs!r}"
            )
        self.mode_save_configs: dict[ModeKeys, SaveConfigMode | None] = dict.fromkeys(ModeKeys)
        for mode, schedule in mode_save_configs.items():
            self.set_save_config(mode, schedule)

    @classmethod
    def parse(cls, settings: Any) -> "SaveConfig":
        """From whatever a `save_config` argument may be."""
        if isinstance(settings, SaveConfig):
            return settings
        if isinstance(settings, SaveConfigMode):
            return cls(dict.fromkeys(ModeKeys, settings))
        return cls({} if settings is None else settings)

    def get_save_config(self, mode: ModeKeys) -> SaveConfigMode:
        return self.mode_save_configs[mode] or SaveConfigMode()

    def set_save_config(self, mode: ModeKeys, save_config_mode: Any) -> None:
        if isinstance(save_config_mode, Mapping):
            save_config_mode = SaveConfigMode(**save_config_mode)
        if not isinstance(save_config_mode, SaveConfigMode | None):
            raise TypeError(f"{mode} needs a SaveConfigMode, not {save_config_mode!r}")
        self.mode_save_configs[as_mode(mode)] = save_config_mode

    def should_save_step(self, mode: ModeKeys, step_num: int) -> bool:
        return self.get_save_config(mode).should_save_step(step_num)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SaveConfig) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"SaveConfig({self.mode_save_configs})"
