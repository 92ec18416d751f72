"""The installed man page and completions, in the real man and shells."""

import os
import re
import subprocess

import pytest
from project import RULES, run

# zsh completes only on a terminal, so this types into one and records what is offered.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($1/zsh/site-functions \$fpath); autoload compinit; compinit -C -d ../dump"
zpty -w shell '
compadd() {
  if (( ${@[(I)-[OAD]]} )); then builtin compadd "$@"; return; fi
  local -a found; builtin compadd -O found "$@"; print -rl -- $found >>../offered
}
finish() { print FINI""SHED; exit }
comppostfuncs=(finish)'
zpty -n -w shell "$2"$'\t'
zpty -r shell seen '*FINISHED*'
touch ../offered; cat ../offered; rm ../offered
"""
BASH = """
source "$1/bash-completion/completions/rules"
compopt() { compgen -f -- "${COMP_WORDS[COMP_CWORD]#=}"; }
read -ra COMP_WORDS <<<"${2//=/ = }"
[[ $2 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_rules
printf '%s\n' "${COMPREPLY[@]}"
"""
FISH = "source $argv[1]/fish/vendor_completions.d/rules.fish; complete -C $argv[2]"


@pytest.fixture(scope="module")
def options():
    """By command, as the program's help gives them."""
    listing = run(RULES, "--help").split("Commands:\n")[1].split("\n\n")[0]
    return {
        name: set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", run(RULES, name, "--help"), re.MULTILINE))
        for name in re.findall(r"^  (\w+)", listing, re.MULTILINE)
    }


@pytest.fixture(params=["bash", "zsh", "fish"])
def complete(request, prefix, tmp_path):
    command = {
        "bash": ["bash", "-c", BASH, "bash"],
        "zsh": ["zsh", "-f", "-c", ZSH, "zsh"],
        "fish": ["fish", "--no-config", "-c", FISH],
    }[request.param]
    (tmp_path / "here").mkdir()
    (tmp_path / "here/exp7.yaml").touch()
    environment = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(tmp_path), "TERM": "vt100"}

    def offered(line):
        options = {"cwd": tmp_path / "here", "env": environment}
        lines = run("timeout", "60", *command, prefix / "share", line, **options).splitlines()
        return {line.split("\t")[0].split("=")[-1] for line in lines if line}

    return offered


def test_man_page_has_every_command_and_option_and_no_fault(prefix, options):
    result = subprocess.run(
        ["man", "--warnings=w", "--manpath", prefix / "share/man", "rules"],
        capture_output=True,
        text=True,
        env={**os.environ, "MANWIDTH": "100", "LC_ALL": "C"},
    )
    assert (result.returncode, result.stderr) == (0, "")
    sections = re.split(r"^   rules (\w+).*\n", result.stdout, flags=re.MULTILINE)[1:]
    assert sections[::2] == list(options)
    for name, text in zip(sections[::2], sections[1::2], strict=True):
        assert set(re.findall(r"--[\w-]+", text)) >= options[name] - {"--help"}


def test_every_command_and_option_completes(complete, options):
    assert {"run", "init", "generate"} < options.keys()
    assert complete("rules ") == options.keys()
    for name, expected in options.items():
        assert complete(f"rules {name} --") == expected


def test_values_complete(complete):
    assert complete("rules run --fail-on ") == {"info", "warning", "critical", "never"}
    assert complete("rules run --fail-on=cr") == {"critical"}
    assert complete("rules run --pack ll") == {"llm"}
    assert complete("rules explain vanishing") >= {"vanishing_gradient"}
    assert complete("rules generate ") == {"man", "bash", "zsh", "fish", "schema"}
    assert complete("rules import ") == {"sagemaker"}
    assert complete("rules run --jobs ") == set()
    for line in ("rules run ex", "rules run -c ex", "rules import sagemaker ex"):
        assert complete(line) == {"exp7.yaml"}


def test_what_follows_two_dashes_completes_as_a_program(complete):
    assert "uname" in complete("rules exec exp7.yaml -- unam")
    assert complete("rules exec -- cat ex") == {"exp7.yaml"}
