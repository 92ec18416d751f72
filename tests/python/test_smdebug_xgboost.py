"""smdebug's Hook on XGBoost."""

import pickle

import numpy as np
import xgboost
from numpy.testing import assert_allclose, assert_array_equal

import trainrules.smdebug.xgboost as smd
from trainrules import control

PARAMETERS = {"objective": "binary:logistic", "max_depth": 2, "nthread": 1, "subsample": 0.8}
PARAMETERS["eval_metric"] = ["logloss", "auc"]
FEATURES = np.random.default_rng(0).normal(size=(80, 3)).round(3)
LABELS = FEATURES[:, 0] + FEATURES[:, 1] ** 2 > 1


def boost(callbacks, rounds=3, **parameters):
    data, history = xgboost.DMatrix(FEATURES, LABELS), {}
    booster = xgboost.train(
        PARAMETERS | parameters,
        data,
        rounds,
        evals=[(data, "train")],
        evals_result=history,
        callbacks=callbacks,
        verbose_eval=False,
    )
    return booster, history["train"]


def test_saved_values_are_those_of_xgboost_and_training_is_unchanged(tmp_path, caplog):
    data = xgboost.DMatrix(FEATURES, LABELS)
    np.savetxt(tmp_path / "data.csv", np.column_stack([LABELS, FEATURES]), delimiter=",")
    hook = smd.Hook(
        tmp_path / "out",
        save_all=True,
        save_config=smd.SaveConfig(save_interval=1),
        hyperparameters=PARAMETERS,
        train_data=data,
        validation_data=(str(tmp_path / "data.csv"), "text/csv"),
    )
    booster, history = boost([hook])
    assert booster.save_raw() == boost([])[0].save_raw()
    trial = smd.create_trial(tmp_path / "out")
    saved = {name: trial.tensor(name).value(2) for name in trial.tensor_names(step=2)}
    assert [one[0] for one in trial.tensor("train-auc").values().values()] == history["auc"]
    assert trial.tensor_names(collection="losses") == ["train-logloss"]
    assert saved["hyperparameters/objective"] == ["binary:logistic"]
    assert saved["feature_importance/gain/f0"] == booster.get_score(importance_type="gain")["f0"]
    assert_array_equal(saved["predictions"], booster.predict(data))
    assert_array_equal(saved["labels"], LABELS)
    shap = booster.predict(data, pred_contribs=True)
    assert_array_equal(saved["full_shap/f1"], shap)
    assert_allclose(saved["average_shap/f1"], shap[:, 1].mean(), atol=1e-6)
    tree = booster.trees_to_dataframe().query("Tree == 2")
    for column in ("Tree", "Node", "Split", "Gain", "Cover"):
        assert_allclose(saved[f"trees/{column}"], tree[column].to_numpy(float), rtol=1e-6)
    for column in ("ID", "Feature", "Yes", "Missing"):
        assert saved[f"trees/{column}"].tolist() == tree[column].fillna("nan").tolist()
    assert not caplog.messages


def test_metrics_are_saved_every_ten_rounds_by_default(tmp_path):
    boost([smd.Hook(tmp_path)], rounds=12)
    trial = smd.create_trial(tmp_path)
    assert (trial.tensor_names(), trial.steps()) == (["train-auc", "train-logloss"], [0, 10])


def test_cross_validation_a_pattern_and_a_pickle(tmp_path, caplog):
    hook = smd.Hook(tmp_path, include_regex="gain/f0$")
    data = xgboost.DMatrix(FEATURES, LABELS)
    folds = [(np.arange(40), np.arange(40, 80)), (np.arange(40, 80), np.arange(40))]
    result = xgboost.cv(PARAMETERS, data, 1, folds=folds, callbacks=[hook])
    trial = smd.create_trial(tmp_path)
    assert trial.tensor("test-logloss").value(0) == result["test-logloss-mean"][0]
    assert "feature_importance/gain/f0" in trial.tensor_names(collection="default")
    assert pickle.loads(pickle.dumps(hook)).dry_run
    assert not caplog.messages


def test_a_watcher_can_stop_it(tmp_path):
    hook = smd.Hook(tmp_path)
    (tmp_path / control.FILE_NAME).write_text('{"version": 1, "ask": "stop"}\n')
    assert boost([hook], rounds=5)[0].num_boosted_rounds() == 1
