import functools
import math
import sys

import jax
import numpy as np
import pytest
from jax import numpy as jnp
from reading import alerts, ask, by_name_and_step, rules_json

import trainrules


@functools.partial(jax.jit, donate_argnums=0)
def train_step(weights, x):
    def loss_of(weights):
        return jnp.mean(jnp.tanh(x @ weights["dense"]["kernel"] + weights["dense"]["bias"]) ** 2)

    loss, gradients = jax.value_and_grad(loss_of)(weights)
    updates = jax.tree.map(lambda gradient: -0.1 * gradient, gradients)
    return jax.tree.map(jnp.add, weights, updates), loss, gradients, updates


def train(save, steps):
    random = np.random.default_rng(0)
    weights = {"dense": {"kernel": jnp.array(random.normal(size=(4, 3))), "bias": jnp.ones(3)}}
    for step in range(steps):
        weights, loss, gradients, updates = train_step(weights, random.normal(size=(8, 4)))
        save(step, loss=loss, weights=weights, gradients=gradients, updates=updates)
    return np.array(weights["dense"]["kernel"]), np.array(gradients["dense"]["kernel"]), loss


@pytest.mark.parametrize("whole", [(), "kernel"])
def test_a_jax_job_with_donated_weights_is_saved_and_unchanged(tmp_path, caplog, whole):
    with trainrules.watch_trees(tmp_path, interval=2, tensors=whole) as save:
        kernel, gradient, loss = train(save, 5)
    assert np.array_equal(kernel, train(lambda *_, **__: None, 5)[0])
    assert "trainrules" not in caplog.text
    saved = by_name_and_step(tmp_path)
    assert saved["loss", 4]["value"] == float(loss)
    assert [step for name, step in saved if name == "weights/dense.kernel"] == [0, 2, 4]
    for name, array in (("weights", kernel), ("gradients", gradient)):
        sample = saved[f"{name}/dense.kernel", 4]
        assert [sample[key] for key in ("min", "max", "mean", "std")] == pytest.approx(
            [array.min(), array.max(), array.mean(), array.std()], rel=1e-5
        )
    ratio = 0.1 * np.abs(gradient).mean() / np.abs(kernel).mean()
    assert saved["update_ratio/dense.kernel", 4]["value"] == pytest.approx(ratio, rel=1e-5)
    assert saved["weights/dense.bias", 4]["collections"] == ["biases"]


@pytest.mark.parametrize("kind", ["bfloat16", "numpy"])
def test_non_finite_elements_are_counted_and_alerted(tmp_path, monkeypatch, kind):
    elements = [math.nan, math.inf, 0, 2, 4]
    array = jnp.array(elements, jnp.bfloat16) if kind == "bfloat16" else np.array(elements)
    if kind == "numpy":
        monkeypatch.delitem(sys.modules, "jax")
    with trainrules.watch_trees(tmp_path) as save:
        save(0, weights={"layers": [{"w": array, "count": 3, "none": None}]})
        monkeypatch.undo()
    (sample,) = by_name_and_step(tmp_path).values()
    figures = {"nan_count": 1, "inf_count": 1, "zero_count": 1, "max": 4, "mean": 2}
    assert sample.items() >= figures.items()
    assert alerts(tmp_path, "non_finite")[0]["series"][0]["name"] == "weights/layers.0.w"


def test_requests_are_obeyed_and_jax_is_profiled(tmp_path, poll_at_once):
    with trainrules.watch_trees(tmp_path, profile=trainrules.Profile(1, 3)) as save:
        ask(tmp_path, "tensors", 2)
        train(save, 6)
        assert not save.should_stop
        ask(tmp_path, "stop")
        save(6)
        assert save.should_stop
    saved = by_name_and_step(tmp_path)
    assert [step for name, step in saved if name == "weights/dense.kernel"] == [0, 1, 2]
    assert {one["step"] for one in rules_json("profile", tmp_path / "plugins")["steps"]} == {
        1,
        2,
        3,
    }
