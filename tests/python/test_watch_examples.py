import runpy
import sys
from pathlib import Path

import pytest
from reading import alerts

import trainrules

EXAMPLES = Path(__file__).parents[2] / "examples/watch"


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    """In this process, which has PyTorch loaded."""
    watchers, watch = [], trainrules.watch

    def run(name, *flags):
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, str(tmp_path), *flags])
        monkeypatch.setattr(trainrules, "watch", lambda *a, **k: watchers.append(watch(*a, **k)))
        try:
            runpy.run_path(str(EXAMPLES / f"{name}.py"))
        finally:
            watchers.pop().close()
        return {alert["rule"]: alert for alert in alerts(tmp_path)}

    return run


def test_dead_relus(run_example):
    assert run_example("dead_relu")["dead_relu"]["series"][0]["name"] == "activations/3.relu"


def test_vanishing_gradients(run_example):
    alert = run_example("vanishing_gradient")["vanishing_gradient"]
    assert alert["series"][0]["name"] == "gradients/0.weight"


def test_a_float16_overflow(run_example):
    origin = run_example("fp16_overflow")["non_finite"]["context"]["origin"]
    assert (origin["op_name"], origin["source_line"]) == ("gate", "weights = x.exp()")


@pytest.mark.parametrize("name", ["dead_relu", "vanishing_gradient", "fp16_overflow"])
def test_the_fixed_job_raises_no_alert(run_example, name):
    assert run_example(name, "--fixed") == {}
