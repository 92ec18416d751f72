"""Writes the licence notices of all that is compiled into `rules`, or shipped beside it.

They are the copyright files of the Debian packages that own the headers which the compiler read,
and the libraries. A new dependency therefore gets its notice by itself.

Usage: notices.py BUILD FOLDER LIBRARY...
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

COMMON_LICENCES = Path("/usr/share/common-licenses")
# The compiler's and the system's own headers put no conditions on a program.
TOOLCHAIN = re.compile(r"(gcc-\d+|glibc|linux|llvm-toolchain-\d+)")
INTRODUCTION = """\
trainrules contains code from the projects below, or comes with their libraries. Each has a file
here with its copyright and licence, and common-licenses/ holds the texts that those refer to.
A notice covers all of its project, including the tools and tests that are not in this package.
On the system that built this package, `apt-get source NAME=VERSION` fetches a project's source.

"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def system_headers(build: Path) -> set[Path]:
    headers: set[str] = set()
    for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        # The objects of tests and benchmarks are in subfolders.
        if record.startswith("CMakeFiles/"):
            headers.update(line.strip() for line in record.splitlines()[1:])
    return {Path(header).resolve() for header in headers if header.startswith("/usr/")}


def embedded_scripts(build: Path) -> set[Path]:
    """Those of the HTML report, which the compiler sees only as text."""
    cache = (build / "CMakeCache.txt").read_text()
    return {Path(path).resolve() for path in re.findall(r"TRAINRULES_DYGRAPHS:\w+=(.+)", cache)}


def owners(files: set[Path]) -> set[str]:
    """Fails at a file that no package owns, since its notice would be missing."""
    # With a merged /usr, dpkg knows some files by their older paths.
    older = {file: Path("/", *file.parts[2:]) for file in files}
    search = ["dpkg-query", "--search", *map(str, [*files, *older.values()])]
    owner_of = {}
    for line in subprocess.run(search, capture_output=True, text=True).stdout.splitlines():
        packages, _, path = line.partition(": ")
        owner_of[Path(path)] = packages.split(", ")[0]
    for file in sorted(files):
        if file not in owner_of and older[file] not in owner_of:
            sys.exit(f"{file}: no Debian package owns it, so its licence is not known")
    return set(owner_of.values())


def write_notices(packages: set[str], folder: Path) -> None:
    (folder / COMMON_LICENCES.name).mkdir(parents=True)
    fields = "${Package} ${source:Package} ${source:Version}\n"
    sources = set()
    for line in output_of("dpkg-query", "--show", "--showformat", fields, *packages).splitlines():
        package, source, version = line.split()
        if TOOLCHAIN.fullmatch(source):
            continue
        sources.add(f"{source}={version}\n")
        notice = Path("/usr/share/doc", package, "copyright").read_bytes()
        (folder / f"{source}.txt").write_bytes(notice)
        for licence in COMMON_LICENCES.iterdir():
            if re.search(re.escape(bytes(licence)) + rb"(?!-|\.\d)", notice):
                shutil.copy(licence, folder / COMMON_LICENCES.name)
    (folder / "README").write_text(INTRODUCTION + "".join(sorted(sources)))


def main(build: str, folder: str, *libraries: str) -> None:
    headers = system_headers(Path(build))
    if not headers:
        sys.exit(f"{build}: Ninja has no record of what was compiled here")
    shipped = embedded_scripts(Path(build)) | {Path(path).resolve() for path in libraries}
    write_notices(owners(headers | shipped), Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
