"""The names that smdebug gives to the tensors of Keras."""

from collections.abc import Container, Iterator
from typing import Any

import keras


def numbered(name: str, structure: Any) -> Iterator[tuple[str, Any]]:
    """Each tensor of a nested structure. Only several get numbers."""
    tensors = [one for one in keras.tree.flatten(structure) if hasattr(one, "shape")]
    for number, tensor in enumerate(tensors):
        yield name if len(tensors) == 1 else f"{name}_{number}", tensor


def role_of(weight_name: str) -> str:
    return "biases" if "bias" in weight_name.rpartition("/")[2] else "weights"


class VariableNames:
    """Paths such as "dense/kernel", with their model's name only where that keeps two apart."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, str]] = {}  # Holding a variable keeps its id its own.
        self._taken: set[str] = set()

    def of(self, variable: Any, models: Container[str] = ()) -> str:
        key = id(variable)
        if key not in self._known:
            path = getattr(variable, "path", None) or variable.name.partition(":")[0]
            model, _, rest = path.partition("/")
            name = rest if model in models and "/" in rest and rest not in self._taken else path
            if name in self._taken:
                name = f"{name}_{len(self._taken)}"
            self._taken.add(name)
            self._known[key] = (variable, name)
        return self._known[key][1]
