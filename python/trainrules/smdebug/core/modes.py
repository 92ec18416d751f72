"""The phases of a job."""

from enum import Enum
from typing import cast

from trainrules.values import Mode


class ModeKeys(Enum):
    """Each mode counts its own steps. GLOBAL stands for all of them together."""

    TRAIN = 1
    EVAL = 2
    PREDICT = 3
    GLOBAL = 4

    @property
    def word(self) -> Mode:
        return cast(Mode, self.name.lower())


def as_mode(mode: ModeKeys | str) -> ModeKeys:
    if isinstance(mode, ModeKeys):
        return mode
    if isinstance(mode, str) and mode.upper() in ModeKeys.__members__:
        return ModeKeys[mode.upper()]
    raise ValueError(f"{mode!r} is none of modes.TRAIN, EVAL, PREDICT and GLOBAL")
