"""The base of rules written in Python."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from trainrules import control
from trainrules.safety import logger
from trainrules.smdebug.analysis.utils import no_refresh
from trainrules.smdebug.exceptions import RuleEvaluationConditionMet
from trainrules.smdebug.rules.req_tensors import RequiredTensors
from trainrules.smdebug.trials import Trial


def _action_names(action_str: str | None) -> set[str]:
    try:
        actions = json.loads(action_str or "[]")
        return {
            one["name"].lower() for one in (actions if isinstance(actions, list) else [actions])
        }
    except (AttributeError, KeyError, TypeError, ValueError):
        raise ValueError(
            f'action_str must be JSON such as {{"name": "stoptraining"}}, not {action_str!r}'
        ) from None


class Rule(ABC):
    """Of smdebug's actions, "stoptraining" asks the hook that writes the base trial to stop."""

    def __init__(
        self,
        base_trial: Trial,
        action_str: str | Iterable[Trial] | None = "",
        other_trials: Iterable[Trial] | None = None,
    ) -> None:
        if not isinstance(action_str, str | None):  # smdebug's early releases had no actions.
            other_trials, action_str = action_str, None
        self.base_trial = base_trial
        self.other_trials = None if other_trials is None else list(other_trials)
        self.trials = [base_trial, *(self.other_trials or ())]
        self.req_tensors = RequiredTensors(base_trial)
        self.rule_name = type(self).__name__
        self.logger = logger
        self.report: dict[str, Any] = dict.fromkeys(
            ("RuleTriggered", "Violations", "Datapoints"), 0
        )
        self.report |= {"Details": {}, "RuleParameters": ""}

        actions = _action_names(action_str)
        self._stops_job = "stoptraining" in actions
        if self._stops_job and not Path(base_trial.path).is_dir():
            raise ValueError(f"stoptraining needs the job's own folder, not {base_trial.path}")
        for name in sorted(actions - {"stoptraining"}):
            logger.warning(
                "trainrules: %s will not take the action %r; `rules watch` has outputs for that",
                self.rule_name,
                name,
            )

    def set_required_tensors(self, step: int) -> None:  # noqa: B027
        """May add to `self.req_tensors`. A step that lacks one of those is passed over."""

    @abstractmethod
    def invoke_at_step(self, step: int) -> bool | None:
        """Returns true to fire at this global step."""

    def invoke(self, step: int) -> None:
        """Waits for the step and judges it. Raises RuleEvaluationConditionMet if the rule fires."""
        self.base_trial.wait_for_steps([step])
        with no_refresh(self.trials):
            self.req_tensors.clear()
            self.set_required_tensors(step)
            self.req_tensors.fetch()
            fires = self.invoke_at_step(step)
        if fires:
            fired = RuleEvaluationConditionMet(self.rule_name, step)
            if self._stops_job:
                self._ask_to_stop(str(fired))
            raise fired

    def _ask_to_stop(self, reason: str) -> None:
        request = {"version": control.VERSION, "ask": "stop", "reason": reason}
        with Path(self.base_trial.path, control.FILE_NAME).open("a") as file:
            file.write(f"\n{json.dumps(request)}\n")
        self._stops_job = False
