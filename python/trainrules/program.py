"""Finds the `rules` program, which reads and judges for the Python package."""

import os
import shutil
import sysconfig
from pathlib import Path


class ProgramError(RuntimeError):
    """The `rules` program is missing, or refused what it was asked."""


def find_program() -> Path:
    """That of $TRAINRULES_BIN, else the one installed with this package, else the PATH's."""
    if named := os.environ.get("TRAINRULES_BIN"):
        if found := shutil.which(str(Path(named).expanduser())):
            return Path(found).absolute()
        raise ProgramError(f"TRAINRULES_BIN is {named!r}, which is not a program")
    # A notebook's kernel often runs without its environment's scripts on the PATH.
    own_folders = (Path(__file__).parent / "bin", sysconfig.get_path("scripts"))
    for folder in (*own_folders, None):
        if found := shutil.which("rules", path=folder):
            return Path(found).absolute()
    raise ProgramError(
        "cannot find the `rules` program: put it on the PATH, or set TRAINRULES_BIN to it"
    )
