"""Where the project's files are, and a way to run programs."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
RULES = BUILD / "bin/rules"


def run(*command, status=0, **options):
    """Returns stdout, and fails with all the output at any other exit status."""
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=3000, **options
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def package(pattern):
    (found,) = (ROOT / "dist").glob(pattern)
    return found
