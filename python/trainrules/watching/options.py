"""The keyword arguments of `trainrules.watch`. They need no framework."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from trainrules.profiling import Profile

Method = Literal["auto", "replay", "probe", "off"]
DEFAULT_INTERVAL = 100


@dataclass(frozen=True)
class Options:
    """docs/python.md describes them."""

    interval: int = DEFAULT_INTERVAL
    start_step: int = 0
    activations: bool = True
    tensors: str | Sequence[str] = ()
    find_origin: Method = "auto"
    check_gradients: bool | None = None
    keep_batch: bool = False
    profile: Profile | Sequence[Profile] = ()

    def __post_init__(self) -> None:
        for name, least in (("interval", 1), ("start_step", 0)):
            value = getattr(self, name)
            if not hasattr(value, "__index__") or value < least:
                raise ValueError(f"{name} must be a whole number from {least}, not {value!r}")
        if self.find_origin not in get_args(Method):
            choices = ", ".join(get_args(Method))
            raise ValueError(f"find_origin must be one of {choices}, not {self.find_origin!r}")
        if not all(isinstance(one, Profile) for one in self.profiles):
            raise ValueError(f"profile must be a trainrules.Profile, not {self.profile!r}")
        try:
            _ = self.whole_names
        except (re.error, TypeError) as error:
            message = f"tensors must be regular expressions, not {self.tensors!r}: {error}"
            raise ValueError(message) from None

    @functools.cached_property
    def whole_names(self) -> list[re.Pattern[str]]:
        patterns = [self.tensors] if isinstance(self.tensors, str) else self.tensors
        return [re.compile(pattern) for pattern in patterns]

    @property
    def profiles(self) -> Sequence[Profile]:
        return self.profile if isinstance(self.profile, Sequence) else [self.profile]
