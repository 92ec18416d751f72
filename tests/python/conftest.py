"""Set-up for the tests that need real frameworks. `./dev test-interop` runs them."""

import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
pytest.register_assert_rewrite("reading", "torch_jobs")

# Before any framework is imported. Child processes inherit them.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    GLOO_SOCKET_IFNAME="lo",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_OFFLINE="1",
    JAX_PLATFORMS="cpu",
    NO_GCE_CHECK="true",
    OMP_NUM_THREADS="1",
    PYTHONPATH=os.pathsep.join(filter(None, [str(ROOT / "python"), os.getenv("PYTHONPATH")])),
    RAY_USAGE_STATS_ENABLED="0",
    TF_CPP_MIN_LOG_LEVEL="2",
    WANDB_MODE="offline",
)
if not Path("/dev/nvidiactl").exists():
    os.environ["TRITON_INTERPRET"] = "1"  # Runs the hook's GPU kernel on NumPy.
os.environ.setdefault("TRAINRULES_BIN", str(ROOT / "build/bin/rules"))

# The frameworks are installed without bytecode, and compiling them anew slows each import.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture
def poll_at_once(monkeypatch):
    """Lets a hook see a request at its very next step."""
    monkeypatch.setattr("trainrules.control.POLL_SECONDS", 0)
