"""Rules written in Python, which judge a trial step by step."""

from trainrules.smdebug.rules.req_tensors import RequiredTensors
from trainrules.smdebug.rules.rule import Rule
from trainrules.smdebug.rules.rule_invoker import invoke_rule

__all__ = ["RequiredTensors", "Rule", "invoke_rule"]
