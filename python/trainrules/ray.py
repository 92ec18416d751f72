"""`rules run` on a Ray cluster: `python -m trainrules.ray sweep/`. See docs/fleets.md.

Each task runs `rules run --part`, and `rules run --merge` makes the result here, so this module
knows nothing of alerts or formats.
"""

import argparse
import contextlib
import logging
import os
import secrets
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType

from trainrules.program import ProgramError, find_program

_EXIT_USAGE = 2
_EXIT_NOT_JUDGED = 3
_MOST_THREADS = 16  # As in `rules`: memory bandwidth runs out before cores do.
# Each part searches all the sources, so there are few; two leave a quick node more to take.
_PARTS_PER_SLOT = 2
_RETRIES = 3


class _Failure(Exception):
    def __init__(self, message: str, status: int = _EXIT_NOT_JUDGED) -> None:
        super().__init__(message)
        self.status = status


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _parse(words: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """Returns this module's options, and the words that are for `rules run`."""
    parser = argparse.ArgumentParser(
        prog="python -m trainrules.ray",
        usage="%(prog)s [OPTION]... TARGET...",
        description="Judges a sweep on a Ray cluster, with the output and exit status of "
        "`rules run`, whose arguments it takes. Every node must see the data at the same path.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--address",
        default=os.environ.get("RAY_ADDRESS") or "local",
        help="the cluster: HOST:PORT, or auto (default: $RAY_ADDRESS, or else a local Ray)",
    )
    parser.add_argument(
        "--parts",
        type=_positive,
        metavar="N",
        help="how many tasks share the runs (default: twice as many as can run at once)",
    )
    parser.add_argument(
        "-j",
        "--jobs",
        type=_positive,
        metavar="N",
        help=f"threads of each task (default: the smallest node's cores, up to {_MOST_THREADS})",
    )
    options, arguments = parser.parse_known_args(words)
    if not arguments:
        parser.error("name a config, or files or folders of data")
    if any(word.split("=")[0] in ("--part", "--merge") for word in arguments):
        parser.error("--part and --merge are given by this command; did you mean --parts?")
    if any(word.split("=")[0] == "--html" for word in arguments):
        parser.error("--html needs all the data in one process; use `rules run` for it")
    return options, arguments


@contextlib.contextmanager
def _environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(changes)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextlib.contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Ray prints its warnings on stdout, some from C++, where they would spoil the JSON."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def private_ray_environment(home: Path) -> dict[str, str]:
    """Variables that keep a new Ray on loopback, sending nothing, with its files in `home`."""
    # Without this file, Ray asks the clouds' metadata services where it runs, whatever is set.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, this is "loopback only".
        "RAY_TMPDIR": os.environ.get("RAY_TMPDIR", str(home)),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # Or a cluster may report that it does not report.
    }


def _check_reachable(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not host or not port.isdecimal():
        return
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, OverflowError) as error:
        raise _Failure(f"cannot reach Ray at {address}: {error}") from None


@contextlib.contextmanager
def _connected(address: str) -> Iterator[ModuleType]:
    """Gives the `ray` module, which reads its variables as it is imported."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(_stdout_to_stderr())
        local_options: dict[str, object] = {}
        if address == "local":
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            stack.enter_context(_environment(private_ray_environment(home)))
            local_options = {"include_dashboard": False, "object_store_memory": 256 << 20}
        try:
            import ray
        except ImportError as error:
            raise _Failure(f"{error}; install it with: pip install ray", _EXIT_USAGE) from None
        _check_reachable(address)
        try:
            ray.init(address, logging_level=logging.ERROR, **local_options)
        except Exception as error:
            raise _Failure(f"cannot use Ray at {address}: {error}") from None
        stack.callback(ray.shutdown)
        yield ray


def _judge_part(
    arguments: list[str], folder: str, variables: dict[str, str]
) -> subprocess.CompletedProcess[bytes]:
    """Runs on a worker. What it raises is tried again."""
    done = subprocess.run(
        [find_program(), "run", *arguments],
        # A job's working directory is unpacked on each node, and the worker starts in it.
        cwd=folder if Path(folder).is_dir() else None,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if done.returncode < 0:
        raise ProgramError(f"`rules` was ended by signal {-done.returncode}")
    return done


def _plan(cores: list[int], jobs: int | None, parts: int | None) -> tuple[int, int, int]:
    """Returns each task's threads, the cores that it reserves, and the number of tasks."""
    cores = [count for count in cores if count > 0] or [1]  # The cluster may still be growing.
    jobs = jobs or min(*cores, _MOST_THREADS)
    reserved = min(jobs, max(cores))  # A task that no node can hold would wait for ever.
    return jobs, reserved, parts or _PARTS_PER_SLOT * sum(count // reserved for count in cores)


def _save_parts(options: argparse.Namespace, arguments: list[str], folder: Path) -> None:
    # The time zone decides how some logs are read. Credentials are the cluster's own.
    variables = {
        name: value
        for name, value in os.environ.items()
        if name == "TZ" or options.address == "local"
    }
    with _connected(options.address) as ray:
        cores = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        jobs, reserved, parts = _plan(cores, options.jobs, options.parts)
        task = ray.remote(num_cpus=reserved, max_retries=_RETRIES, retry_exceptions=True)(
            _judge_part
        )
        pending = {}
        for number in range(1, parts + 1):
            words = [f"--part={number}/{parts}", f"--jobs={jobs}", *arguments]
            pending[task.remote(words, str(Path.cwd()), variables)] = number

        failures = []
        while pending:
            [ready], _ = ray.wait(list(pending))
            number = pending.pop(ready)
            try:
                done = ray.get(ready)
            except ray.exceptions.RayError as error:
                failures.append(f"part {number}/{parts}: {getattr(error, 'cause', error)}")
                continue
            message = done.stderr.decode(errors="replace").rstrip()
            if done.returncode == _EXIT_USAGE:
                raise _Failure(f"a worker refused the arguments\n{message}", _EXIT_USAGE)
            if done.returncode == 0:
                (folder / f"part-{number}").write_bytes(done.stdout)
            else:
                failures.append(f"part {number}/{parts}: {message.partition(os.linesep)[0]}")
    if failures:
        print(
            f"trainrules.ray: warning: {len(failures)} of {parts} parts failed, and their runs "
            f"are judged here. The first was {failures[0]}",
            file=sys.stderr,
        )


def main(words: Sequence[str]) -> int:
    """Returns the exit status."""
    options, arguments = _parse(words)
    try:
        program = find_program()
        with tempfile.TemporaryDirectory() as folder:
            _save_parts(options, arguments, Path(folder))
            merge = [f"--merge={folder}"] if any(Path(folder).iterdir()) else []
            status = subprocess.run([program, "run", *merge, *arguments], check=False).returncode
    except (_Failure, ProgramError) as error:
        print(f"trainrules.ray: error: {error}", file=sys.stderr)
        return error.status if isinstance(error, _Failure) else _EXIT_USAGE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status if status >= 0 else _EXIT_NOT_JUDGED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
