#!/usr/bin/env bash
# Watches a real PyTorch job that diverges, and stops it. It needs `pip install torch tensorboard`.
set -euo pipefail
here=$(dirname "$0")
EXAMPLE_FOLDER=$(mktemp -d)
export EXAMPLE_FOLDER
trap 'rm -r "$EXAMPLE_FOLDER"' EXIT

timeout 120 "${PYTHON:-python3}" "$here/train.py" "$EXAMPLE_FOLDER" &
trainer=$!
"${RULES:-$here/../../build/bin/rules}" watch --config "$here/config.yaml" "$EXAMPLE_FOLDER" \
  --until-done --pid "$trainer" || echo "The watcher's exit status is $?."

status=0
wait "$trainer" || status=$?
echo "The trainer's exit status is $status."
((status == 143)) # SIGTERM, and not the time-out.
