"""Runs clang-tidy on C++ files, skipping those that passed before with the same content.

A file's key covers clang-tidy's version and settings, its compile command, and the text of the file
and of every project header that it includes.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def with_headers(source: Path, search: list[Path]) -> list[Path]:
    found = [source]
    for path in found:  # The list grows as headers are found.
        for name in INCLUDE.findall(path.read_text()):
            headers = (folder / name for folder in search)
            found += [header for header in headers if header.is_file() and header not in found]
    return found


class Tidy:
    def __init__(self, program: str, build: Path, cache: Path) -> None:
        self.program = program
        self.build = build
        self.cache = cache
        entries = json.loads((build / "compile_commands.json").read_text())
        self.commands = {Path(entry["file"]): entry["command"] for entry in entries}
        self.version = subprocess.check_output([program, "--version"]).split(b"Host CPU")[0]
        cache.mkdir(parents=True, exist_ok=True)

    def key(self, source: Path) -> str:
        digest = hashlib.sha256(self.version)
        digest.update(
            self.commands[source.resolve()]
            .replace(str(Path.cwd()), "")
            .replace(" -Werror", "")
            .encode()
        )
        settings = [folder / ".clang-tidy" for folder in source.parents]
        for path in settings + with_headers(source, [Path(), self.build / "tests"]):
            if path.is_file():
                digest.update(path.read_bytes())
        return digest.hexdigest()

    def check(self, source: Path) -> bool:
        passed = self.cache / self.key(source)
        if passed.exists():
            return True
        command = [
            self.program,
            "--quiet",
            "--extra-arg=-Wno-unknown-warning-option",
            "-p",
            str(self.build),
            str(source),
        ]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            passed.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="clang-tidy")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    jobs = int(os.environ.get("JOBS", len(os.sched_getaffinity(0))))
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(Tidy(args.program, args.build, args.cache).check, args.sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
