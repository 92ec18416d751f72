"""Runs clang-tidy on C++ files, skipping those that passed before with the same content.

A file's key covers clang-tidy's version and settings, its compile command, and the text of the file
and of every project header that it includes.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
PRECOMPILED = re.compile(r" -Winvalid-pch(?: -Xclang -include-pch -Xclang \S+)?.*? (\S+\.hxx)(?= )")


def with_headers(source: Path, search: list[Path]) -> list[Path]:
    found = [source]
    for path in found:  # The list grows as headers are found.
        for name in INCLUDE.findall(path.read_text()):
            headers = (folder / name for folder in search)
            found += [header for header in headers if header.is_file() and header not in found]
    return found


class Precompiler:
    """Compiles the build's precompiled headers again, as clang cannot read those of GCC."""

    def __init__(self, tidy: str, folder: Path) -> None:
        real = Path(shutil.which(tidy) or tidy).resolve()
        self.compiler = next(iter(sorted(real.parent.glob("clang++*"))), None)
        self.folder = folder
        self.lock = threading.Lock()

    def flags_for(self, header: str, flags: list[str]) -> list[str]:
        if self.compiler is None:
            return []
        output = self.folder / hashlib.sha256(repr((header, flags)).encode()).hexdigest()
        with self.lock:
            if not output.exists():
                command = [*flags, "-w", "-fpch-instantiate-templates", "-x", "c++-header", header]
                subprocess.run([self.compiler, *command, "-o", output], check=True)
        return ["-include-pch", str(output)]


class Tidy:
    def __init__(self, program: str, build: Path, cache: Path, precompiler: Precompiler) -> None:
        self.program = program
        self.build = build
        self.cache = cache
        self.precompiler = precompiler
        entries = json.loads((build / "compile_commands.json").read_text())
        self.commands: dict[Path, str] = {Path(one["file"]): one["command"] for one in entries}
        self.version = subprocess.check_output([program, "--version"]).split(b"Host CPU")[0]
        cache.mkdir(parents=True, exist_ok=True)

    def flags(self, source: Path) -> list[str]:
        """Without the compiler, its input and output, and the precompiled header."""
        words = shlex.split(PRECOMPILED.sub("", self.commands[source.resolve()]))
        flags = [word for word in words[1 : words.index("-o")] if word != "-Werror"]
        return [*flags, "-Wno-unknown-warning-option"]

    def key(self, source: Path) -> str:
        digest = hashlib.sha256(self.version)
        digest.update(" ".join(self.flags(source)).replace(str(Path.cwd()), "").encode())
        settings = [folder / ".clang-tidy" for folder in source.parents]
        for path in settings + with_headers(source, [Path(), self.build / "tests"]):
            if path.is_file():
                digest.update(path.read_bytes())
        return digest.hexdigest()

    def check(self, source: Path) -> bool:
        passed = self.cache / self.key(source)
        if passed.exists():
            return True
        flags = self.flags(source)
        if header := PRECOMPILED.search(self.commands[source.resolve()]):
            flags += self.precompiler.flags_for(header[1], flags)
        command = [self.program, "--quiet", str(source.resolve()), "--", *flags]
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
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        tidy = Tidy(args.program, args.build, args.cache, Precompiler(args.program, Path(folder)))
        # Such as those that need the CUDA toolkit, where there is none.
        if unbuilt := [one for one in args.sources if one.resolve() not in tidy.commands]:
            print("clang-tidy: not in this build:", *unbuilt)
        results = list(pool.map(tidy.check, [one for one in args.sources if one not in unbuilt]))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
