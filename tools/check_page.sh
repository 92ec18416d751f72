#!/usr/bin/env bash
# Checks the formatting and the types of the HTML report's scripts and style, or formats them.
# Prettier and TypeScript come from conda-forge, or else from npm, and go into the folder CACHE.
# Usage: check_page.sh CACHE --check|--write
set -euo pipefail
cd "$(dirname "$0")/../outputs/html/page"

readonly PRETTIER=3.8.1 TYPESCRIPT=5.9.3
prefix=$1/page-tools-$PRETTIER-$TYPESCRIPT
if [[ ! -x $prefix/bin/tsc ]]; then
  echo "dev: installing Prettier and TypeScript into $prefix" >&2
  if command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$prefix" -c conda-forge "prettier=$PRETTIER" "typescript=$TYPESCRIPT" >&2
  elif command -v npm >/dev/null; then
    npm install --global --prefix "$prefix" "prettier@$PRETTIER" "typescript@$TYPESCRIPT" >&2
  else
    echo "dev: checking the report's scripts needs micromamba or npm" >&2
    exit 1
  fi
fi
export PATH=$prefix/bin:$PATH CONDA_PREFIX=$prefix

prettier "$2" --log-level warn --print-width 100 --single-quote --no-bracket-spacing \
  --arrow-parens avoid -- *.js *.css
[[ $2 == --write ]] ||
  tsc --allowJs --checkJs --noEmit --strict --noImplicitAny false --skipLibCheck --target es2022 \
    --lib es2022,dom,dom.iterable ./*.js
