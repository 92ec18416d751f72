"""Set-up for the tests that need real frameworks. `./dev test-interop` runs them."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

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
os.environ.setdefault("TRAINRULES_BIN", str(ROOT / "build/bin/rules"))

# The frameworks are installed without bytecode, and compiling them anew slows each import.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
