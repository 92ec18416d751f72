"""Fixtures for `./dev test-packages`, which first makes the packages in dist/."""

import os
import shutil
from pathlib import Path

import pytest
from clean_system import CleanSystem
from project import BUILD, run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """What `cmake --install` leaves, moved afterwards."""
    folder = tmp_path_factory.mktemp("cmake")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def new_system(tmp_path):
    """Makes a system with the essential packages and those named."""
    if os.geteuid() != 0:
        pytest.fail("making and entering a clean system needs root")
    root = tmp_path / "root"
    yield lambda *packages: CleanSystem(root, Path(os.environ["TRAINRULES_CACHE"]), packages)
    shutil.rmtree(root, ignore_errors=True)
