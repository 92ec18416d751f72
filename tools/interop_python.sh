#!/usr/bin/env bash
# Prints a Python that has the training frameworks of tests/python/requirements.txt, and installs
# them into the folder CACHE first if need be. Usage: interop_python.sh CACHE
set -euo pipefail

readonly UV_VERSION=0.13.15
cache=$1
requirements=$(dirname "$0")/../tests/python/requirements.txt
venv=$cache/interop-$(sha256sum <"$requirements" | cut -c1-12)
uv=$cache/uv-$UV_VERSION

mkdir -p "$cache"
exec 9>"$cache/interop.lock"
flock 9
if [[ ! -e $venv/installed ]]; then
  echo "dev: installing the training frameworks (8 GB) from PyPI into $venv" >&2
  if [[ ! -x $uv/bin/uv ]]; then
    python3 -m venv "$uv"
    "$uv/bin/pip" install -q "uv==$UV_VERSION" >&2
  fi
  "$uv/bin/uv" venv -q --allow-existing --python python3 "$venv" >&2
  "$uv/bin/uv" pip sync -q --python "$venv/bin/python" "$requirements" >&2
  touch "$venv/installed"
fi
echo "$venv/bin/python"
