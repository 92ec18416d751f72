"""The tensors without which a rule cannot judge a step."""

from collections.abc import Iterable

from trainrules.smdebug.core.tensor import Tensor
from trainrules.smdebug.trials import Trial


class RequiredTensors:
    """`trial` is the rule's base trial unless it is given."""

    def __init__(self, base_trial: Trial, other_trials: Iterable[Trial] | None = None) -> None:
        self.base_trial = base_trial
        self._steps: dict[tuple[Trial, str], list[int]] = {}

    def add(
        self,
        name: str,
        steps: Iterable[int],
        trial: Trial | None = None,
        should_match_regex: bool = False,
    ) -> None:
        trial, steps = trial or self.base_trial, list(steps)
        for one in trial.tensor_names(regex=name) if should_match_regex else [name]:
            self._steps.setdefault((trial, trial.tensor(one).name), []).extend(steps)

    def get_names(self, trial: Trial | None = None) -> list[str]:
        return [name for owner, name in self._steps if owner is (trial or self.base_trial)]

    def get(self, trial: Trial | None = None) -> list[Tensor]:
        return [(trial or self.base_trial).tensor(name) for name in self.get_names(trial)]

    def get_tensor_steps(self, name: str, trial: Trial | None = None) -> list[int]:
        return self._steps[trial or self.base_trial, name]

    def clear(self) -> None:
        self._steps.clear()

    def fetch(self) -> None:
        """Waits for their steps, and raises if one was not saved."""
        for (trial, name), steps in self._steps.items():
            trial.wait_for_steps(steps)
            for step in steps:
                trial.tensor(name).workers(step)
