"""Scores the default rules on labelled runs: FOLDER/CASE/data and FOLDER/CASE/label.json.

A fault is caught when a rule in `expect_any` pages between `onset_step` and `deadline_step`,
inclusive, and nothing pages before the onset. Any page on a healthy run is a false alarm. A page
is a warning or a critical alert. Exits 1 on any miss or false alarm.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]
LABEL_KEYS = ("healthy", "onset_step", "deadline_step", "expect_any")
JUDGED_EXIT_CODES = (0, 1, 3)


class WrongAnswerError(Exception):
    """The alerts on one run do not fit its label."""


def read_label(path: Path) -> Json:
    try:
        label = json.loads(path.read_text())
        return {key: label[key] for key in LABEL_KEYS}
    except KeyError as key:
        raise ValueError(f"{path}: the key {key} is missing") from None
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None


def run_rules(binary: Path, data: Path) -> Json:
    command = [str(binary.resolve()), "run", str(data), "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in JUDGED_EXIT_CODES:
        raise WrongAnswerError(f"exit status {done.returncode}: {done.stderr.strip()}")
    try:
        report: Json = json.loads(done.stdout)
    except ValueError as error:
        raise WrongAnswerError(f"the report is not JSON: {error}") from None
    return report


def judge(label: Json, report: Json) -> int | None:
    """Returns the delay of a caught fault and None for a quiet healthy run, or raises."""
    pages = [
        (alert["rule"], int(alert["step"] or 0))
        for alert in report["alerts"]
        if alert["severity"] in ("warning", "critical")
    ]
    heard = ", ".join(f"{rule} at {step}" for rule, step in pages) or "no page"
    if label["healthy"]:
        if pages:
            raise WrongAnswerError(f"false alarm: {heard}")
        if all(rule["status"] != "passed" for rule in report["rules"]):
            raise WrongAnswerError("not judged: no rule had data")
        return None
    onset, deadline, accepted = label["onset_step"], label["deadline_step"], label["expect_any"]
    if any(step < onset for _, step in pages):
        raise WrongAnswerError(f"false alarm before the onset at {onset}: {heard}")
    delays: list[int] = [s - onset for rule, s in pages if rule in accepted and s <= deadline]
    if not delays:
        raise WrongAnswerError(f"miss: no {' or '.join(accepted)} in {onset}..{deadline}: {heard}")
    return min(delays)


def score(binary: Path, folder: Path) -> bool:
    labels = {path.parent: read_label(path) for path in sorted(folder.glob("*/label.json"))}
    if not labels:
        raise ValueError(f"{folder}: no CASE/label.json in it")
    delays, quiet = [], 0
    for case, label in labels.items():
        try:
            delay = judge(label, run_rules(binary, case / "data"))
        except WrongAnswerError as reason:
            print(f"{case.name}: {reason}")
            continue
        if delay is None:
            quiet += 1
        else:
            delays.append(delay)
    healthy = sum(label["healthy"] for label in labels.values())
    print(f"caught {len(delays)}/{len(labels) - healthy} faulty runs")
    print(f"quiet on {quiet}/{healthy} healthy runs")
    if delays:
        print(f"median delay {statistics.median(delays):g} steps")
    return len(delays) + quiet == len(labels)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules_binary", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    try:
        return 0 if score(args.rules_binary, args.folder) else 1
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
