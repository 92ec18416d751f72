"""smdebug's API: write `trainrules.smdebug` wherever a script imports `smdebug`.

docs/smdebug-api.md lists it, and how it differs.
"""

from trainrules.smdebug.core.collection import Collection, CollectionKeys
from trainrules.smdebug.core.modes import ModeKeys
from trainrules.smdebug.core.reduction_config import ReductionConfig
from trainrules.smdebug.core.save_config import SaveConfig, SaveConfigMode
from trainrules.smdebug.trials import create_trial

modes = ModeKeys

__all__ = [
    "Collection",
    "CollectionKeys",
    "ReductionConfig",
    "SaveConfig",
    "SaveConfigMode",
    "create_trial",
    "modes",
]
