#!/usr/bin/env bash
# Runs seeds.py with a Python that has PyTorch. Usage: run.sh RULES_BINARY FOLDER
set -euo pipefail
root=$(dirname "$0")/../..
python=$("$root/tools/interop_python.sh" "${XDG_CACHE_HOME:-$HOME/.cache}/trainrules")
exec "$python" "$root/bench/gates/seeds.py" "$@"
