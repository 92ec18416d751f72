"""smdebug's hook for XGBoost."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import xgboost

from trainrules.smdebug import (
    Collection,
    CollectionKeys,
    SaveConfig,
    SaveConfigMode,
    create_trial,
    modes,
)
from trainrules.smdebug.core.hook import BaseHook
from trainrules.smdebug.core.singleton_utils import del_hook, set_hook, shared_hook

__all__ = [
    "Collection",
    "CollectionKeys",
    "Hook",
    "SaveConfig",
    "SaveConfigMode",
    "create_trial",
    "del_hook",
    "get_hook",
    "modes",
    "set_hook",
]

_SCORES = ("auc", "map", "ndcg", "pre", "ams", "interval-regression-accuracy")  # Higher is better.
_IMPORTANCES = ("weight", "gain", "cover", "total_gain", "total_cover")
_COLUMNS = (
    *("Tree", "Node", "ID", "Feature", "Split", "Yes", "No", "Missing"),
    *("Gain", "Cover", "Category"),
)


def _as_matrix(argument: str, data: Any) -> Any:
    """From a DMatrix or a (path, content type). A CSV file has its labels in the first column."""
    if data is None or isinstance(data, xgboost.DMatrix):
        return data
    kind = str(data[1]).lower() if isinstance(data, tuple) and len(data) == 2 else ""
    if "csv" in kind:
        table = np.loadtxt(Path(data[0]).expanduser(), delimiter=",", ndmin=2)
        return xgboost.DMatrix(table[:, 1:], label=table[:, 0])
    if "libsvm" in kind:
        return xgboost.DMatrix(f"{Path(data[0]).expanduser()}?format=libsvm")
    raise TypeError(f"{argument} must be a DMatrix, or a (path, 'csv' or 'libsvm'), not {data!r}")


def _features_of(booster: Any) -> list[str]:
    return booster.feature_names or [f"f{number}" for number in range(booster.num_features())]


def _rows_of(node: Mapping[str, Any], tree: int) -> Iterator[tuple[Any, ...]]:
    """The _COLUMNS of each node, as in XGBoost's `trees_to_dataframe`."""
    head = (tree, node["nodeid"], f"{tree}-{node['nodeid']}")
    if "leaf" in node:
        yield *head, "Leaf", math.nan, "nan", "nan", "nan", node["leaf"], node["cover"], "nan"
        return
    split = node.get("split_condition", math.nan)
    split, categories = (math.nan, str(split)) if isinstance(split, list) else (split, "nan")
    children = (f"{tree}-{node.get(way, node['no'])}" for way in ("yes", "no", "missing"))
    yield *head, node["split"], float(split), *children, node["gain"], node["cover"], categories
    for child in node["children"]:
        yield from _rows_of(child, tree)


class Hook(BaseHook, xgboost.callback.TrainingCallback):
    """Pass it among the `callbacks`. A step is a boosting round, and nothing is reduced."""

    _INTERVAL = 10
    _REDUCES = False
    _ALWAYS_INCLUDED = ("metrics",)
    _PATTERNS: ClassVar = dict.fromkeys(
        (
            *("metrics", "losses", "hyperparameters", "predictions", "labels"),
            *("feature_importance", "average_shap", "full_shap", "trees"),
        )
    )

    def __init__(
        self,
        *arguments: Any,
        hyperparameters: Mapping[str, Any] | None = None,
        train_data: Any = None,
        validation_data: Any = None,
        **settings: Any,
    ) -> None:
        super().__init__(*arguments, **settings)
        self.hyperparameters = hyperparameters
        self.train_data = _as_matrix("train_data", train_data)
        self.validation_data = _as_matrix("validation_data", validation_data)

    @classmethod
    def hook_from_config(cls, json_config_path: str | os.PathLike[str] | None = None) -> "Hook":
        return cls.create_from_json_file(json_config_path)

    def before_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        with self._guard:
            self._begin_step()
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        self._end_step()
        if self._due or self._saves_everything:
            booster = model.cvfolds[0].bst if hasattr(model, "cvfolds") else model
            with self._guard:
                self._save_metrics(evals_log)
            for save in (
                self._save_data,
                self._save_importances,
                self._save_shap,
                self._save_trees,
            ):
                with self._guard:
                    save(booster)
        return self._stop_requested

    def after_training(self, model: Any) -> Any:
        self.flush()
        return model

    def _process(self) -> tuple[int, int]:
        return xgboost.collective.get_rank(), xgboost.collective.get_world_size()

    def _wants_any(self, collection: str, endings: Iterable[str]) -> bool:
        return any(self._wants(collection + ending, collection) for ending in endings)

    def _has(self, argument: str, collection: str) -> bool:
        """Whether the hook was given the argument that the collection is made from."""
        if getattr(self, argument) is None and collection in self.include_collections:
            self._guard.warn(f"the collection {collection!r} needs the hook's {argument}")
        return getattr(self, argument) is not None

    def _save_metrics(self, evals_log: Mapping[str, Mapping[str, Any]]) -> None:
        for data, metrics in evals_log.items():
            for metric, history in metrics.items():
                value = np.ravel(history[-1])[:1]  # Cross-validation adds the deviation.
                also = () if metric.startswith(_SCORES) and metric != "mape" else ("losses",)
                self._save(f"{data}-{metric}", value, "metrics", also=also)

    def _save_data(self, booster: Any) -> None:
        if self._has("hyperparameters", "hyperparameters"):
            for name, value in (self.hyperparameters or {}).items():
                self._save(f"hyperparameters/{name}", np.atleast_1d(value), "hyperparameters")
        for name in ("predictions", "labels"):
            if self._wants(name, name) and self._has("validation_data", name):
                data = _as_matrix("validation_data", self.validation_data)
                self._save(
                    name, data.get_label() if name == "labels" else booster.predict(data), name
                )

    def _save_importances(self, booster: Any) -> None:
        for kind in ("weight",) if self._is_linear(booster) else _IMPORTANCES:
            endings = (f"/{kind}/{feature}" for feature in _features_of(booster))
            if self._wants_any("feature_importance", endings):
                for feature, score in booster.get_score(importance_type=kind).items():
                    name = f"feature_importance/{kind}/{feature}"
                    self._save(name, np.atleast_1d(score), "feature_importance")

    def _save_shap(self, booster: Any) -> None:
        features = _features_of(booster)
        if not any(
            self._wants_any(one, (f"/{feature}" for feature in features))
            and self._has("train_data", one)
            for one in ("average_shap", "full_shap")
        ):
            return
        data = _as_matrix("train_data", self.train_data)
        shap = booster.predict(data, pred_contribs=True)
        averages = shap.reshape(-1, shap.shape[-1]).mean(axis=0)
        for number, feature in enumerate([*features, "bias"]):
            is_feature = number < len(features)
            average = averages[number : number + 1]
            self._save(f"average_shap/{feature}", average, "average_shap" if is_feature else None)
            # Scripts written for smdebug expect the whole matrix under every name.
            self._save(f"full_shap/{feature}", shap, "full_shap" if is_feature else None)

    def _save_trees(self, booster: Any) -> None:
        if not self._wants_any("trees", (f"/{one}" for one in _COLUMNS)) or self._is_linear(
            booster
        ):
            return
        last = booster.num_boosted_rounds() - 1
        dumps = booster[last : last + 1].get_dump(dump_format="json", with_stats=True)
        rows = [
            row
            for number, dump in enumerate(dumps, last * len(dumps))
            for row in sorted(_rows_of(json.loads(dump), number))
        ]
        for name, column in zip(_COLUMNS, zip(*rows, strict=True), strict=True):
            self._save(f"trees/{name}", np.array(column), "trees")

    @staticmethod
    def _is_linear(booster: Any) -> bool:
        kind = json.loads(booster.save_config())["learner"]["gradient_booster"]["name"]
        return bool(kind == "gblinear")


def get_hook(json_config_path: str | os.PathLike[str] | None = None) -> Hook | None:
    return shared_hook(Hook, json_config_path, create=True)
