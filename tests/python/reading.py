"""Reads what a hook wrote, through the `rules` program."""

import json
import os
import subprocess


def rules(*arguments, statuses=(0, 1, 3)):
    command = [os.environ["TRAINRULES_BIN"], *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert result.returncode in statuses, result.stderr
    return result.stdout


def rules_json(*arguments):
    return json.loads(rules(*arguments, "--format", "json"))


def samples(folder):
    return [json.loads(line) for line in rules("dump", folder).splitlines()]


def by_name_and_step(folder, worker=None):
    return {
        (sample["name"], sample["step"]): sample
        for sample in samples(folder)
        if worker in (None, sample.get("worker"))
    }


def alerts(folder, rule=None):
    """The alerts of one rule, or all that are more than notices."""
    report = rules_json("run", folder)
    assert report["problems"] == []
    return [
        alert
        for alert in report["alerts"]
        if (alert["rule"] == rule if rule else alert["severity"] != "info")
    ]


def ask(folder, what, steps=3):
    request = {"version": 1, "ask": what, "steps": steps, "reason": "a test"}
    with (folder / "trainrules.control").open("a") as file:
        file.write("\n" + json.dumps(request))
