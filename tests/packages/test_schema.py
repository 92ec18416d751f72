"""The installed JSON Schema must agree with the program about configs."""

import json
import re

import pytest
from jsonschema import Draft7Validator
from project import ROOT, RULES, run
from ruamel.yaml import YAML, YAMLError

yaml = YAML(typ="safe", pure=True)
# Editors take a date for text.
yaml.constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
load = yaml.load


@pytest.fixture(scope="module")
def schema(prefix):
    return json.loads((prefix / "share/trainrules/config.schema.json").read_text())


def faults(schema, config):
    return [error.message[:300] for error in Draft7Validator(schema).iter_errors(config)]


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword in ("properties", "definitions"):
                value = list(value.values())
            for item in value if isinstance(value, list) else [value]:
                yield from subschemas(item)


def documented_yaml():
    """Each YAML file and block that users are shown, and the configs inside manifests."""
    for folder in ("configs", "examples"):
        for path in sorted((ROOT / folder).rglob("*.y*ml")):
            for document in YAML(typ="safe", pure=True).load_all(path.read_text()):
                yield path, document
                if document.get("kind") == "ConfigMap":
                    yield from ((path, load(text)) for text in document["data"].values())
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for block in re.findall(r"^ *```yaml\n(.*?)^ *```", path.read_text(), re.M | re.S):
            try:
                yield path, load(block)
            except YAMLError as error:
                pytest.fail(f"{path}: {error}")


def is_for_another_reader(document):
    """Manifests, workflows, Prometheus' own configs and tests of rules."""
    keys = {"apiVersion", "services", "jobs", "steps", "route", "scrape_configs", "tests"}
    if not isinstance(document, dict):
        return False
    is_gitlab = any(isinstance(job, dict) and "script" in job for job in document.values())
    return is_gitlab or bool(keys & document.keys())


def test_it_is_a_schema_with_no_stray_keyword(schema):
    Draft7Validator.check_schema(schema)
    # An unquoted comma in the YAML source would make one.
    keywords = {keyword for part in subschemas(schema) for keyword in part}
    assert keywords <= Draft7Validator.META_SCHEMA["properties"].keys()


def test_it_accepts_every_config_that_users_are_shown(schema):
    configs = [item for item in documented_yaml() if not is_for_another_reader(item[1])]
    assert len(configs) >= 15
    found = []
    for path, config in configs:
        is_list_of_rules = isinstance(config, list)
        found += [
            (path, f) for f in faults(schema, {"rules": config} if is_list_of_rules else config)
        ]
    assert found == []


def test_it_accepts_every_built_in_rule_and_what_init_suggests(schema):
    files = [p for p in (ROOT / "rules/builtin").rglob("*.yaml") if ".test." not in p.name]
    assert len(files) >= 50
    for path in files:
        assert faults(schema, {"rules": [load(path.read_text())]}) == [], path
    text = run(RULES, "init", ROOT / "examples/demo/run", "--output", "-")
    assert faults(schema, load(text)) == []
    assert faults(schema, load(re.sub(r"^( *)# ", r"\1", text, flags=re.M))) == []


def test_it_knows_every_key_that_the_readers_allow(schema):
    known = {key for part in subschemas(schema) for key in part.get("properties", ())}
    # These read the built-in tables, not configs.
    sources = [p for p in (ROOT / "cli/config").glob("*.cc") if p.name != "builtins.cc"]
    lists = re.findall(r"AllowKeys\((.*?)\);", "".join(p.read_text() for p in sources), re.S)
    allowed = set(re.findall(r'"(\w+)"', " ".join(lists)))
    assert {"fail_on", "pid_file", "any_of"} < allowed
    assert allowed - known == set()


@pytest.mark.parametrize(
    "text",
    [
        "source: [a]",
        "version: 2",
        "fail_on: sometimes",
        "packs: [defualt]",
        "sources: [{path: a, steps: b}]",
        "sources: [{run: a}]",
        "rules: [{name: a, select: {name: b}}]",
        "rules: [{name: a, select: {nmae: b}, when: value > 1}]",
        "rules: [{name: a, select: {mode: test}, when: value > 1}]",
        "rules: [{use: overfit, when: value > 1}]",
        "rules: [{use: overfit, enabled: perhaps}]",
        "outputs: [{slack: {channel: a}}]",
        "waivers: [{rule: overfit, reason: known}]",
        "waivers: [{rule: overfit, reason: known, expires: soon}]",
        "outputs: [{teams: a}]",
        "actions: [{signal: {grace: 1m}}]",
        "actions: [{command: scancel 1}]",
    ],
)
def test_it_refuses_what_the_program_refuses(schema, tmp_path, text):
    (tmp_path / "config.yaml").write_text(text)
    run(RULES, "check", tmp_path / "config.yaml", status=2)
    assert faults(schema, load(text))


def test_it_offers_the_built_in_rules_and_their_parameters(schema):
    definitions = schema["definitions"]
    listed = json.loads(run(RULES, "list", "--format", "json"))["rules"]
    offered = {choice["const"] for choice in definitions["builtin_rule"]["anyOf"]}
    assert offered >= {rule["name"] for rule in listed}
    (params,) = (
        case["then"]["properties"]["params"]["properties"]
        for case in definitions["builtin_params"]["allOf"]
        if Draft7Validator(case["if"]).is_valid({"use": "loss_spike"})
    )
    assert params["sigmas"]["description"].endswith("Default: 6")
