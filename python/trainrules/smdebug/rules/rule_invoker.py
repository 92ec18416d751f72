"""Runs a rule over a trial's steps."""

import itertools

from trainrules.safety import logger
from trainrules.smdebug.exceptions import (
    RuleEvaluationConditionMet,
    StepUnavailable,
    TensorUnavailable,
    TensorUnavailableForStep,
)
from trainrules.smdebug.rules.rule import Rule


def invoke_rule(
    rule_obj: Rule,
    start_step: int | None = 0,
    end_step: int | None = None,
    raise_eval_cond: bool = False,
) -> list[int]:
    """Judges each saved global step before `end_step`, and returns those at which the rule fired.

    It waits for steps to come, and raises NoMoreData if the job ends first. With
    `raise_eval_cond`, the first firing raises RuleEvaluationConditionMet.
    """
    fired = []
    start = start_step or 0
    for step in itertools.count(start) if end_step is None else range(start, end_step):
        try:
            rule_obj.invoke(step)
        except (StepUnavailable, TensorUnavailable, TensorUnavailableForStep) as missing:
            logger.debug("trainrules: %s passes over a step: %s", rule_obj.rule_name, missing)
        except RuleEvaluationConditionMet as firing:
            if raise_eval_cond:
                raise
            logger.warning("trainrules: %s", firing)
            fired.append(step)
            if firing.end_of_rule:
                break
    return fired
