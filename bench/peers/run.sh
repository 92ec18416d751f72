#!/usr/bin/env bash
# Times one peer on a folder, after installing it from PyPI if need be. Usage: run.sh PEER FOLDER
set -euo pipefail

here=$(dirname "$0")
peer=$1
cache=${XDG_CACHE_HOME:-$HOME/.cache}/trainrules

if [[ $peer == torch ]]; then
  python=$("$here/../../tools/interop_python.sh" "$cache")
else
  # Their pins conflict, so each has its own environment.
  requirements=$here/requirements-$peer.txt
  venv=$cache/$peer-$(sha256sum <"$requirements" | cut -c1-12)
  if [[ ! -e $venv/installed ]]; then
    echo "bench: installing $peer from PyPI into $venv" >&2
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q -r "$requirements" >&2
    touch "$venv/installed"
  fi
  python=$venv/bin/python
fi
AWS_EC2_METADATA_DISABLED=true exec "$python" "$here/time_peer.py" "$@"
