import json
import time

import pytest
from reading import rules_json

from trainrules.profiling import Profile, Profiler, read_profiler_config


def busy_function():
    end = time.perf_counter() + 0.01
    while time.perf_counter() < end:
        pass


def run_steps(profiler, steps):
    for step in steps:
        profiler.begin_step(step)
        profiler.begin_phase("Forward")
        busy_function()
        profiler.end_step()


def profiled_steps(folder):
    return [step["step"] for step in rules_json("profile", folder)["steps"]]


def test_the_timeline_has_the_range_and_what_was_asked_for_later(tmp_path):
    profiler = Profiler(tmp_path, None, [Profile(2, 3)])
    run_steps(profiler, range(7))
    profiler.request(2)
    run_steps(profiler, range(7, 12))
    assert profiled_steps(tmp_path) == [2, 3, 4, 7, 8]


def test_closing_saves_the_steps_that_ended(tmp_path):
    profiler = Profiler(tmp_path, None, [Profile(1, None)])
    run_steps(profiler, range(3))
    profiler.begin_step(3)
    profiler.close()
    assert profiled_steps(tmp_path) == [1, 2]


@pytest.mark.parametrize("python", ["cprofile", "pyinstrument"])
def test_python_profilers_find_the_busy_function(tmp_path, python):
    run_steps(Profiler(tmp_path, None, [Profile(1, 3, python=python)]), range(5))
    functions = rules_json("profile", tmp_path, "--top", "0")["python"]
    (busy,) = (row for row in functions if "busy_function" in row["name"])
    assert python != "cprofile" or busy["count"] == 3


def test_a_folder_that_cannot_be_made_warns_once(tmp_path, caplog):
    (tmp_path / "file").touch()
    run_steps(Profiler(tmp_path / "file", None, [Profile(0, 1), Profile(2, 1)]), range(4))
    assert caplog.text.count("a profile was not saved") == 1


def test_sagemakers_profiler_config_is_read(tmp_path, monkeypatch):
    parameters = {
        "LocalPath": str(tmp_path),
        "DetailedProfilingConfig": '{"StartStep": 5, "NumSteps": 3, }',
        "PythonProfilingConfig": '{"DurationInSeconds": 2, "ProfilerName": "Pyinstrument"}',
    }
    config = tmp_path / "profiler.json"
    config.write_text(json.dumps({"ProfilingParameters": parameters}))
    monkeypatch.setenv("SMPROFILER_CONFIG_PATH", str(config))
    assert read_profiler_config() == (
        [
            Profile(0, None, framework=False),
            Profile(5, 3, timeline=False),
            Profile(0, None, timeline=False, framework=False, python="pyinstrument", seconds=2),
        ],
        tmp_path,
    )

    parameters["DetailedProfilingConfig"] = '{"StartStep": "soon"}'
    config.write_text(json.dumps({"ProfilingParameters": parameters}))
    with pytest.raises(ValueError, match=r"profiler\.json: DetailedProfilingConfig: .*soon"):
        read_profiler_config()
