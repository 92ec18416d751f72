"""`rules run` as a function, for notebooks and tests."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, TypeAlias

from trainrules.program import ProgramError, find_program
from trainrules.writer import flush_writers_in

Place: TypeAlias = str | os.PathLike[str]


class ConfigError(ProgramError, ValueError):
    """The config or an argument is wrong. The message shows where."""


@dataclass(frozen=True)
class Alert:
    """docs/commands.md describes the fields."""

    id: str
    rule: str
    severity: Literal["info", "warning", "critical"]
    run: str
    step: int | None
    since_step: int | None
    resolved_step: int | None
    time: float | None
    series: list[dict[str, Any]]
    message: str
    advice: str | None
    context: dict[str, Any]
    caused_by: str | None

    def __repr__(self) -> str:
        place = "" if self.step is None else f" at step {self.step}"
        return f"{self.severity} {self.rule}{place}: {self.message}"


@dataclass(frozen=True)
class Report:
    """It is true only if the data was judged and passed, so a test can assert it."""

    json: dict[str, Any]  # All that `rules run --format json` prints.

    @property
    def verdict(self) -> Literal["passed", "failed", "not_judged"]:
        verdict: Literal["passed", "failed", "not_judged"] = self.json["verdict"]
        return verdict

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def alerts(self) -> list[Alert]:
        return [
            Alert(**{field.name: alert.get(field.name) for field in fields(Alert)})
            for alert in self.json["alerts"]
        ]

    @property
    def rules(self) -> dict[str, str]:
        """Each rule's status: "fired", "passed" or "no_data"."""
        return {rule["name"]: rule["status"] for rule in self.json["rules"]}

    def raise_unless_passed(self) -> None:
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(repr(self))

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [*map(repr, self.alerts), *(self.json.get("not_judged") or ())]
        return "\n  ".join([f"trainrules: {self.verdict.replace('_', ' ')}", *lines])


def _absolute(place: Place) -> str:
    return str(place) if "://" in str(place) else str(Path(place).expanduser().absolute())


def _as_text(config: Mapping[str, Any]) -> str:
    """JSON is YAML. The file lies elsewhere, so paths that it names are made absolute."""
    config = {"version": 1, **config}
    if isinstance(config.get("sources"), list):
        config["sources"] = [
            {**source, "path": _absolute(source["path"])}
            if isinstance(source, Mapping) and "path" in source
            else source
            for source in config["sources"]
        ]
    if isinstance(config.get("packs"), list):
        config["packs"] = [
            _absolute(pack) if str(pack).endswith((".yaml", ".yml")) else pack
            for pack in config["packs"]
        ]
    return json.dumps(config, indent=1, ensure_ascii=False, default=os.fspath)


def _several(places: Place | Iterable[Place] | None) -> list[Place]:
    return [places] if isinstance(places, str | os.PathLike) else list(places or ())


def run(
    path: Place | Iterable[Place] | None = None,
    config: Place | Mapping[str, Any] | None = None,
    *,
    packs: Place | Iterable[Place] = (),
    baseline: Place | Iterable[Place] = (),
    fail_on: Literal["info", "warning", "critical", "never"] | None = None,
) -> Report:
    """Judges files and folders of data, with the default rules or those of `config`.

    `config` is a YAML file, or a dict with the same keys. Without `path`, its sources are judged.
    Raises ConfigError for a mistake in it. Data that cannot be judged gives a false Report.
    """
    words = [*map(_absolute, _several(path))]
    for data in words:
        flush_writers_in(Path(data))
    words += [f"--pack={pack}" for pack in _several(packs)]
    words += [f"--baseline={_absolute(one)}" for one in _several(baseline)]
    words += [f"--fail-on={fail_on}"] if fail_on else []
    with tempfile.TemporaryDirectory(prefix="trainrules-") as folder:
        if isinstance(config, Mapping):
            Path(folder, "config.yaml").write_text(_as_text(config), encoding="utf-8")
            config = Path(folder, "config.yaml")
        words += [f"--config={_absolute(config)}"] if config else []
        done = subprocess.run(
            [find_program(), "run", "--format=json", *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    errors = done.stderr.decode(errors="replace").strip()
    if done.returncode == 2:
        raise ConfigError(errors)
    if done.returncode not in (0, 1, 3) or not done.stdout:
        raise ProgramError(errors or f"`rules run` ended with status {done.returncode}")
    return Report(json.loads(done.stdout))
