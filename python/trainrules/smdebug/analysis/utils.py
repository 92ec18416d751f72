"""Turns trials' refreshing off and on, and parses rules' parameters."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from trainrules.smdebug.trials import Trial


@contextmanager
def _refreshing(trials: Trial | Iterable[Trial], is_on: bool) -> Iterator[Any]:
    each = [trials] if isinstance(trials, Trial) else trials
    before = {trial: trial.dynamic_refresh for trial in each}
    try:
        for trial in before:
            trial.dynamic_refresh = is_on
        yield trials
    finally:
        for trial, was_on in before.items():
            trial.dynamic_refresh = was_on


def no_refresh(trials: Trial | Iterable[Trial]) -> AbstractContextManager[Any]:
    return _refreshing(trials, False)


def refresh(trials: Trial | Iterable[Trial]) -> AbstractContextManager[Any]:
    return _refreshing(trials, True)


def parse_list_from_str(arg: str | list[str] | None, delimiter: str = ",") -> list[str]:
    if isinstance(arg, str):
        return arg.split(delimiter) if arg else []
    return list(arg or ())


def parse_bool(arg: str | bool | None, default: bool) -> bool:
    word = str(default if arg is None else arg).lower()
    if word not in ("true", "false"):
        raise ValueError(f"{arg!r} is neither true nor false")
    return word == "true"
