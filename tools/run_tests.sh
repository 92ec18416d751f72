#!/usr/bin/env bash
# Runs a build's GoogleTests, shared out among the cores unless some are picked.
# Usage: run_tests.sh BUILD_FOLDER [GOOGLETEST_ARGUMENT]...
set -euo pipefail

tests=$1/bin/trainrules_tests
shift
(($# == 0)) || exec "$tests" --gtest_brief=1 "$@"
shards=${JOBS:-$(nproc)}
seq 0 $((shards - 1)) | GTEST_TOTAL_SHARDS=$shards xargs -P "$shards" -I {} \
  env GTEST_SHARD_INDEX={} "$tests" --gtest_brief=1
