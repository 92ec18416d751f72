#!/usr/bin/env bash
# Runs tests/browser in the system's Chromium. Playwright goes into the folder CACHE.
# Usage: test_browser.sh CACHE [PYTEST ARGUMENT]...
set -euo pipefail
cd "$(dirname "$0")/.."

requirements=tests/browser/requirements.txt
venv=$1/browser-$(sha256sum <$requirements | cut -c1-12)
shift
if [[ ! -e $venv/installed ]]; then
  echo "dev: installing Playwright and pytest from PyPI into $venv" >&2
  python3 -m venv "$venv"
  "$venv/bin/pip" install -q -r $requirements >&2
  touch "$venv/installed"
fi
exec "$venv/bin/python" -m pytest tests/browser "$@"
