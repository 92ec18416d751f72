#!/usr/bin/env bash
# Runs hook_overhead.py with the training frameworks, after installing them if need be.
set -euo pipefail
cd "$(dirname "$0")/.."

python=$(tools/interop_python.sh "${XDG_CACHE_HOME:-$HOME/.cache}/trainrules")
PYTHONPATH=python exec "$python" bench/hook_overhead.py
