"""`python -m trainrules.ray` gives what `rules run` gives."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from trainrules.program import find_program
from trainrules.ray import _plan, private_ray_environment

RUNS = 24
ARGUMENTS = ["sweep", "--format", "json"]

# The workers' `rules`. It notes where each part runs, and does what a test has put in `before`.
WRAPPER = """#!/bin/sh
cd_back=$PWD
cd {folder}
node=$(sed -n 's/^PPid:\\s*//p' /proc/$PPID/status)
echo "$node $2" >>attempts
. ./before
cd "$cd_back"
exec {program} "$@"
"""


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for run in range(RUNS):
        losses = ["nan" if run % 5 == 0 and step > run else 9 / (step + 1) for step in range(50)]
        path = folder / f"sweep/lr_{run}/metrics.csv"
        path.parent.mkdir(parents=True)
        path.write_text("step,loss\n" + "".join(f"{i},{v}\n" for i, v in enumerate(losses)))
    return folder


@pytest.fixture(scope="module")
def cluster():
    # Not under pytest's folder, where the paths of Ray's sockets would be too long.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wrapper = folder / "rules"
        wrapper.write_text(WRAPPER.format(folder=folder, program=find_program()))
        wrapper.chmod(0o755)
        environment = {**os.environ, **private_ray_environment(folder)}
        ready = folder / "ready"
        with subprocess.Popen(
            [sys.executable, Path(__file__).with_name("ray_cluster.py"), ready],
            stdin=subprocess.PIPE,
            env={**environment, "TRAINRULES_BIN": str(wrapper)},
        ) as process:
            wait_until(lambda: ready.exists() or process.poll() is not None)
            yield SimpleNamespace(
                folder=folder,
                process=process,
                environment=environment,
                **json.loads(ready.read_text()),
            )


def start(project, arguments, environment=None):
    return subprocess.Popen(
        [sys.executable, "-m", "trainrules.ray", *arguments],
        cwd=project,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=180)
    finally:
        process.kill()
    return SimpleNamespace(code=process.returncode, out=out, err=err)


def start_on(cluster, project, before, arguments=ARGUMENTS):
    (cluster.folder / "before").write_text(before)
    (cluster.folder / "attempts").write_text("")
    words = ["--address", cluster.address, "--parts", "4", *arguments]
    return start(project, words, cluster.environment)


def attempts(cluster):
    """Each as its node, which is the process id of its worker's raylet, and its part."""
    return [line.split() for line in (cluster.folder / "attempts").read_text().splitlines()]


def assert_as_on_one_machine(project, result, *, all_on_workers=True):
    alone = subprocess.run(
        [find_program(), "run", *ARGUMENTS], cwd=project, capture_output=True, text=True
    )
    verdicts = [run["verdict"] for run in json.loads(alone.stdout)["runs"]]
    assert (alone.returncode, verdicts.count("failed"), len(verdicts)) == (1, 5, RUNS)
    assert (result.code, result.out) == (alone.returncode, alone.stdout), result.err
    assert ("judging here" not in result.err and "judged here" not in result.err) == all_on_workers


def test_starts_a_local_ray_without_an_address(project):
    result = finish(start(project, [*ARGUMENTS, "--junit", "ray.xml"]))
    assert_as_on_one_machine(project, result)
    subprocess.run([find_program(), "run", *ARGUMENTS, "--junit", "alone.xml"], cwd=project)
    assert (project / "ray.xml").read_text() == (project / "alone.xml").read_text()


def test_two_nodes_share_the_runs(cluster, project):
    both_have_begun = 'until [ "$(wc -l <attempts)" -gt 1 ]; do sleep 0.1; done'
    assert_as_on_one_machine(project, finish(start_on(cluster, project, both_have_begun)))
    assert len(attempts(cluster)) == 4
    assert len({node for node, _ in attempts(cluster)}) == 2


def test_parts_of_a_killed_worker_and_program_run_again(cluster, project):
    kill_once = """
        if [ "$2" = --part=2/4 ] && mkdir worker_killed; then kill -9 $PPID $$; fi
        if [ "$2" = --part=3/4 ] && mkdir program_killed; then kill -9 $$; fi
    """
    assert_as_on_one_machine(project, finish(start_on(cluster, project, kill_once)))
    assert sorted(part[-3] for _, part in attempts(cluster)) == list("122334")


def test_a_part_that_keeps_failing_is_judged_by_the_driver(cluster, project):
    result = finish(start_on(cluster, project, '[ "$2" != --part=1/4 ] || kill -9 $$'))
    assert_as_on_one_machine(project, result, all_on_workers=False)
    assert "part 1/4: `rules` was ended by signal 9" in result.err


def test_a_wrong_config_is_shown_once(cluster, project):
    (project / "wrong.yaml").write_text("sorces: [sweep]\n")
    result = finish(start_on(cluster, project, "", ["wrong.yaml"]))
    assert (result.code, result.out) == (2, "")
    assert result.err.count("wrong.yaml:1:1: error: unknown key 'sorces'") == 1


def test_parts_of_a_killed_node_run_on_the_other(cluster, project):
    """The last to use the cluster."""
    hang_on_second = f"""
        if [ "$node" = {cluster.second} ]; then
            touch hanging
            while kill -0 $PPID && [ -e hanging ]; do sleep 0.1; done
            exit 9
        fi
        until [ -e hanging ]; do sleep 0.1; done
    """
    process = start_on(cluster, project, hang_on_second)
    try:
        wait_until(lambda: (cluster.folder / "hanging").exists() or process.poll() is not None)
        cluster.process.stdin.write(b"kill\n")
        cluster.process.stdin.flush()
        assert_as_on_one_machine(project, finish(process))
    finally:
        process.kill()
    assert len({part for node, part in attempts(cluster) if node != cluster.second}) == 4


def test_an_address_where_nothing_listens_is_refused(project):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{bound.getsockname()[1]}"
        result = finish(start(project, ["--address", address, *ARGUMENTS]))
    assert result.code == 3
    assert f"cannot reach Ray at {address}" in result.err


@pytest.mark.parametrize(
    ("cores", "jobs", "plan"),
    [
        ([0, 64, 64], None, (16, 16, 16)),
        ([4, 8], None, (4, 4, 6)),
        ([4, 8], 32, (32, 8, 2)),
        ([0], None, (1, 1, 2)),
    ],
)
def test_tasks_fit_the_nodes(cores, jobs, plan):
    assert _plan(cores, jobs, None) == plan
