"""Named groups of tensors, each with its own settings."""

import re
from collections.abc import Iterable
from typing import Any

from trainrules.smdebug.core.reduction_config import ReductionConfig
from trainrules.smdebug.core.save_config import SaveConfig


class CollectionKeys:
    ALL = "all"
    AVERAGE_SHAP = "average_shap"
    BIASES = "biases"
    DEFAULT = "default"
    FEATURE_IMPORTANCE = "feature_importance"
    FULL_SHAP = "full_shap"
    GRADIENTS = "gradients"
    HYPERPARAMETERS = "hyperparameters"
    INPUTS = "inputs"
    LABELS = "labels"
    LAYERS = "layers"
    LOSSES = "losses"
    METRICS = "metrics"
    OPTIMIZER_VARIABLES = "optimizer_variables"
    OUTPUTS = "outputs"
    PREDICTIONS = "predictions"
    SM_METRICS = "sm_metrics"
    TREES = "trees"
    WEIGHTS = "weights"


def as_list(items: str | Iterable[str] | None) -> list[str]:
    return [items] if isinstance(items, str) else list(items or ())


class Collection:
    """The tensors that it lists, and those in whose names one of its patterns is found.

    While `save_config` or `reduction_config` is None, the hook's own applies.
    """

    def __init__(
        self,
        name: str,
        include_regex: str | Iterable[str] | None = None,
        tensor_names: Iterable[str] | None = None,
        reduction_config: ReductionConfig | None = None,
        save_config: Any = None,
        save_histogram: bool = True,
    ) -> None:
        self.name = name
        self.include_regex: list[str] = []
        self.include(include_regex or ())
        self.tensor_names = set(as_list(tensor_names))
        self.reduction_config = reduction_config
        self.save_config = save_config
        self.save_histogram = save_histogram
        # Modules, layers and variables, whose tensors' names only the hook knows.
        self._owners: list[tuple[Any, str]] = []

    @property
    def save_config(self) -> SaveConfig | None:
        return self._save_config

    @save_config.setter
    def save_config(self, settings: Any) -> None:
        self._save_config = None if settings is None else SaveConfig.parse(settings)

    def include(self, t: str | Iterable[str]) -> None:
        """Adds one regular expression or several."""
        for pattern in as_list(t):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"collection {self.name!r}: {pattern!r}: {error}") from None
            if pattern not in self.include_regex:
                self.include_regex.append(pattern)

    def add_tensor_name(self, tname: str) -> None:
        self.tensor_names.add(tname)

    def remove_tensor_name(self, tname: str) -> None:
        self.tensor_names.discard(tname)

    def has_tensor_name(self, tname: str) -> bool:
        return tname in self.tensor_names

    def add_module_tensors(self, module: Any, inputs: bool = False, outputs: bool = True) -> None:
        """Adds what goes into or comes out of a PyTorch module."""
        self._owners += [(module, "inputs")] * inputs + [(module, "outputs")] * outputs

    def add_keras_layer(self, layer: Any, inputs: bool = False, outputs: bool = True) -> None:
        self.add_module_tensors(layer, inputs, outputs)

    def add(self, arg: Any) -> None:
        """Adds one of a Keras model's weights, or several."""
        variables = arg if isinstance(arg, list | tuple | set) else [arg]
        self._owners += [(variable, "value") for variable in variables]

    def holds(self, name: str, owner: tuple[Any, str] | None = None) -> bool:
        if name in self.tensor_names or any(re.search(one, name) for one in self.include_regex):
            return True
        return owner is not None and any(
            thing is owner[0] and part == owner[1] for thing, part in self._owners
        )

    def __repr__(self) -> str:
        return f"Collection({self.name!r}, include_regex={self.include_regex})"
