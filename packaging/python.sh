#!/usr/bin/env bash
# Prints a Python that has requirements.txt, and installs that into the folder CACHE first if need
# be. Usage: python.sh CACHE
set -euo pipefail

requirements=$(dirname "$0")/requirements.txt
venv=$1/packaging-$(sha256sum <"$requirements" | cut -c1-12)
if [[ ! -e $venv/installed ]]; then
  echo "dev: installing the tools for wheels from PyPI into $venv" >&2
  python3 -m venv "$venv"
  "$venv/bin/pip" install -q --disable-pip-version-check --no-compile -r "$requirements" >&2
  touch "$venv/installed"
fi
echo "$venv/bin/python"
