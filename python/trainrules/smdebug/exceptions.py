"""What trials and rules raise."""

from trainrules.smdebug.core.modes import ModeKeys


class SMDebugError(Exception):
    """Its `args` are those of the constructor, so that it can pass between processes."""


class _StepError(SMDebugError):
    def __init__(self, step: int, mode: ModeKeys = ModeKeys.GLOBAL) -> None:
        super().__init__(step, mode)
        self.step = step
        self.mode = mode


class StepUnavailable(_StepError):
    def __str__(self) -> str:
        return f"{self.mode.word} step {self.step} was not saved"


class StepNotYetAvailable(_StepError):
    def __str__(self) -> str:
        return f"the job has not finished saving {self.mode.word} step {self.step}"


class NoMoreData(_StepError):
    def __init__(self, step: int, mode: ModeKeys, last_step: int) -> None:
        super().__init__(step, mode)
        self.args += (last_step,)
        self.last_step = last_step

    def __str__(self) -> str:
        return f"the job has ended, and its last saved {self.mode.word} step is {self.last_step}"


class TensorUnavailable(SMDebugError):
    def __init__(self, tname: str) -> None:
        super().__init__(tname)
        self.tname = tname

    def __str__(self) -> str:
        return f"no tensor {self.tname!r} was saved; trial.tensor_names() lists those that were"


class TensorUnavailableForStep(_StepError):
    def __init__(
        self, tname: str, step: int, mode: ModeKeys = ModeKeys.GLOBAL, has_reductions: bool = False
    ) -> None:
        super().__init__(step, mode)
        self.args = (tname, step, mode, has_reductions)
        self.tname = tname
        self.has_reductions = has_reductions

    def __str__(self) -> str:
        place = f"{self.mode.word} step {self.step}"
        if self.has_reductions:
            return f"at {place}, all that was saved of {self.tname!r} is in its reduction_values()"
        return f"no value of {self.tname!r} was saved at {place}"


class ShapeUnavailableForStep(_StepError):
    def __init__(self, tname: str, step: int, mode: ModeKeys = ModeKeys.GLOBAL) -> None:
        super().__init__(step, mode)
        self.args = (tname, step, mode)
        self.tname = tname

    def __str__(self) -> str:
        return f"the shape of {self.tname!r} was not saved at {self.mode.word} step {self.step}"


class InvalidWorker(SMDebugError):
    def __init__(self, worker: str) -> None:
        super().__init__(worker)
        self.worker = worker

    def __str__(self) -> str:
        return f"there is no worker {self.worker!r}; trial.workers() lists those that there are"


class MissingCollectionFiles(SMDebugError):
    """The path holds nothing that can be read."""


class IndexReaderException(SMDebugError):
    """A tensor was listed, but its file is now gone or damaged."""


class RuleEvaluationConditionMet(SMDebugError):
    def __init__(self, rule_name: str, step: int, end_of_rule: bool = False) -> None:
        super().__init__(rule_name, step, end_of_rule)
        self.rule_name = rule_name
        self.step = step
        self.end_of_rule = end_of_rule

    def __str__(self) -> str:
        return f"the rule {self.rule_name} fired at step {self.step}"


class InsufficientInformationForRuleInvocation(SMDebugError):
    def __init__(self, rule_name: str, message: str) -> None:
        super().__init__(rule_name, message)
        self.rule_name = rule_name
        self.message = message

    def __str__(self) -> str:
        return f"the rule {self.rule_name} lacks what it needs: {self.message}"
