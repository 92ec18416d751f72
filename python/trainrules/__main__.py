"""`python -m trainrules`: runs a training script, unchanged, with a hook attached."""

import argparse
import os
import runpy
import sys
from pathlib import Path
from typing import Any, get_args

from trainrules import attach
from trainrules.profiling import Profile, read_profiler_config
from trainrules.smdebug.core.json_config import read_hook_config
from trainrules.watching.options import DEFAULT_INTERVAL, Method, Options

_OPTIONS = ("interval", "tensors", "activations", "find_origin", "check_gradients", "keep_batch")


def _step_range(text: str) -> tuple[int, int]:
    first, _, count = text.partition(":")
    if not first.isdecimal() or not count.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not FIRST:COUNT, such as 5:3")
    return int(first), int(count)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m trainrules",
        usage="%(prog)s (--out DIR | --config FILE) [OPTION...] (SCRIPT | -m MODULE) [ARGUMENT...]",
        description="Runs a PyTorch or Keras script unchanged, and saves what `rules` needs of it.",
        allow_abbrev=False,
    )

    def add(flag: str, text: str, **settings: Any) -> None:
        parser.add_argument(flag, help=text, default=None, **settings)

    add("--out", "the folder to save into", metavar="DIR")
    add(
        "--config",
        "smdebug's JSON config, in place of the next six options; without --out the default is "
        "$SMDEBUG_CONFIG_FILE_PATH",
        metavar="FILE",
    )
    add("--interval", f"steps between saves ({DEFAULT_INTERVAL})", type=int, metavar="N")
    add("--tensors", "save tensors with such names whole", action="append", metavar="REGEX")
    add("--no-activations", "leave out activations", action="store_false", dest="activations")
    add("--find-origin", "how to find what made a NaN (PyTorch)", choices=get_args(Method))
    add("--check-gradients", "wait for and check each step's (PyTorch)", action="store_true")
    add("--keep-batch", "keep the batch that gave a NaN (PyTorch)", action="store_true")
    add("--profile", "profile these steps", type=_step_range, metavar="FIRST:COUNT")
    add("--python-profiler", "profile Python in them too", choices=["cprofile", "pyinstrument"])
    add("-m", "run a module, as python -m does", dest="is_module", action="store_true")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _absolute(path: str | None) -> Path | None:
    """The script may change the working folder."""
    return Path(path).expanduser().absolute() if path else None


def _plan(arguments: argparse.Namespace) -> attach.Plan:
    given = {name: vars(arguments)[name] for name in _OPTIONS if vars(arguments)[name] is not None}
    config = arguments.config or (None if arguments.out else os.getenv("SMDEBUG_CONFIG_FILE_PATH"))
    if not config and not arguments.out:
        raise ValueError("give --out DIR, or --config FILE")
    if config and given:
        raise ValueError(f"{config} says what is saved, so leave out the options that do")
    if arguments.python_profiler and not arguments.profile:
        raise ValueError("--python-profiler needs --profile FIRST:COUNT")
    if config:
        read_hook_config(Path(config), DEFAULT_INTERVAL)
    profiles, _ = read_profiler_config()
    if arguments.profile:
        first, count = arguments.profile
        profiles = [Profile(first, count, python=arguments.python_profiler)]
    options: dict[str, Any] = given | {"profile": profiles}
    Options(**options)
    return attach.Plan(_absolute(arguments.out), _absolute(config), options)


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command:
        parser.error("name the script to run")
    if not arguments.is_module and not Path(command[0]).exists():
        parser.error(f"there is no script {command[0]}")
    try:
        plan = _plan(arguments)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    attach.when_training_starts(plan)
    sys.argv = command
    if arguments.is_module:
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    else:
        if not getattr(sys.flags, "safe_path", False):
            sys.path[0] = str(Path(command[0]).resolve().parent)
        runpy.run_path(str(Path(command[0]).absolute()), run_name="__main__")


if __name__ == "__main__":
    main()
