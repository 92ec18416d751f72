import math
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from reading import alerts
from torch_jobs import new_job, train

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


def test_a_watchers_alert_stops_the_job_with_a_checkpoint(tmp_path, poll_at_once, monkeypatch):
    # On its own host, a watcher would wait for this process to end, and not for the end marker.
    monkeypatch.setattr("socket.gethostname", lambda: "another-host")
    run = tmp_path / "run"
    run.mkdir()
    config = tmp_path / "config.yaml"
    config.write_text(
        "version: 1\nsources: [{path: run}]\n"
        "actions: [{control: {path: run, ask: stop, rules: [non_finite]}}]\n"
    )
    command = [os.environ["TRAINRULES_BIN"], "watch", config, "--until-done"]
    model, optimizer = new_job()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            with pytest.raises(SystemExit), trainrules.watch(model, optimizer, run):
                train(model, optimizer, 3)
                model.fc2.weight.data[0, 0] = math.nan
                for _ in range(600):
                    train(model, optimizer, 1)
                    time.sleep(0.1)
            time.sleep(1)
            torch.save(model.state_dict(), run / "last.pt")  # It is no sign that the job goes on.
            output, _ = watcher.communicate(timeout=60)
        finally:
            watcher.kill()
    assert watcher.returncode == 1
    assert "the weights of Linear fc2" in output
    assert len(list(run.glob("checkpoint-*.pt"))) == 1
