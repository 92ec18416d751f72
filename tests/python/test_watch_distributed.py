import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import torch
from reading import alerts, by_name_and_step
from torch_jobs import assert_describes


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """The folder of all the jobs, and what each rank saw in them."""
    root = tmp_path_factory.mktemp("distributed")
    command = [sys.executable, Path(__file__).with_name("distributed_jobs.py"), root]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    with ExitStack() as stack:
        ranks = [
            subprocess.Popen([*command, rank], stderr=subprocess.PIPE, text=True, env=environment)
            for rank in "01"
        ]
        for process in ranks:
            stack.callback(process.kill)
        for process in ranks:
            errors = process.communicate(timeout=300)[1]
            assert process.returncode == 0, errors
            assert "training goes on" not in errors
    return root, [torch.load(root / f"results-{rank}.pt") for rank in "01"]


@pytest.mark.parametrize("kind", ["ddp", "fsdp1", "fsdp2"])
def test_each_rank_saves_its_own_values_and_trains_as_without(jobs, kind):
    root, results = jobs
    for rank, result in enumerate(results):
        seen, plain = result[kind], result[f"{kind} plain"]
        assert seen["losses"] == plain["losses"]
        assert all(map(torch.equal, seen["final"], plain["final"]))
        saved = by_name_and_step(root / kind, f"rank_{rank}")
        assert [saved["loss", step]["value"] for step in range(9)] == seen["losses"]
        name = "fc2.weight" if kind == "ddp" else f"fc2.weight/shard_{rank}"
        assert_describes(saved[f"weights/{name}", 8], seen["weight"])
        assert_describes(saved[f"gradients/{name}", 8], seen["gradient"])
        assert saved["activations/fc2.tanh", 8]["shape"] == [32, 16]
    assert alerts(root / kind, "replica_divergence") == []


def test_replicas_that_drift_apart_are_named(jobs):
    (alert,) = alerts(jobs[0] / "drift", "replica_divergence")
    assert alert["series"][0]["name"] == "weights/fc2.weight"


def test_a_stop_that_one_rank_sees_ends_both_at_one_step(jobs):
    assert [len(result["stop"]["losses"]) for result in jobs[1]] == [14, 14]


@pytest.mark.parametrize(
    ("fault", "op_type"), [("nan-ddp", "the input of Net"), ("nan-fsdp2", "the input of Linear")]
)
def test_the_rank_with_the_bad_batch_names_the_origin(jobs, fault, op_type):
    (alert,) = alerts(jobs[0] / fault, "non_finite")
    assert (alert["step"], alert["series"][0]["worker"]) == (3, "rank_1")
    assert alert["context"]["origin"]["op_type"] == op_type
