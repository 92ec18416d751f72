#!/usr/bin/env bash
# Runs a Python script with the training frameworks, after installing them if need be.
# Usage: with_frameworks.sh SCRIPT [ARGUMENT]...
set -euo pipefail

root=$(dirname "$0")/..
python=$("$root/tools/interop_python.sh" "${XDG_CACHE_HOME:-$HOME/.cache}/trainrules")
PYTHONPATH=$root/python exec "$python" "$@"
