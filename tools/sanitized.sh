#!/usr/bin/env bash
# Builds with Clang's sanitizers, into a folder of their own, and runs the tests or the fuzzers.
# Usage: sanitized.sh CLANG test-sanitized|test-threads [--build-only | GOOGLETEST_ARGUMENT...]
#        sanitized.sh CLANG fuzz [SECONDS [TARGET]...]
set -euo pipefail
cd "$(dirname "$0")/.."

clang=$1
mode=$2
shift 2
jobs=${JOBS:-$(nproc)}

# The fuzzers have their own build, since their counters slow the tests too much for CI.
case $mode in
  test-sanitized) folder=build-address sanitizers=address,undefined ;;
  test-threads) folder=build-thread sanitizers=thread ;;
  fuzz) folder=build-fuzz sanitizers=address,undefined,fuzzer-no-link ;;
esac
flags="-O1 -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS -fsanitize=$sanitizers"
flags+=" -fno-sanitize-recover=all -fno-sanitize-coverage=stack-depth -w"
cmake -S . -B "$folder" -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER="$clang" \
  -DCMAKE_CXX_FLAGS="$flags" -DTRAINRULES_CUPTI=OFF --log-level=WARNING >/dev/null

export UBSAN_OPTIONS=print_stacktrace=1
# One test forks a watcher, which starts threads.
export TSAN_OPTIONS="halt_on_error=1 die_after_fork=0 suppressions='$PWD/tools/tsan.supp' ${TSAN_OPTIONS:-}"
if [[ $mode != fuzz ]]; then
  cmake --build "$folder" --parallel "$jobs" --target trainrules_tests >&2
  [[ ${1:-} != --build-only ]] || exit 0
  ln -sfn ../build/test-programs "$folder/test-programs"
  exec tools/run_tests.sh "$folder" "$@"
fi

cmake --build "$folder" --parallel "$jobs" --target trainrules_fuzz >&2
seconds=${1:-300}
targets=("${@:2}")
if ((${#targets[@]} == 0)); then
  # Without a target, it lists them.
  mapfile -t targets < <("$folder/bin/trainrules_fuzz" 2>&1 | sed -n 's/^  //p')
fi
mkdir -p "$folder/corpus"
# shellcheck disable=SC2016  # The inner shell expands them.
printf '%s\n' "${targets[@]}" | xargs -P "$jobs" -I {} bash -c '
  "$0/bin/trainrules_fuzz" "$0/corpus/$2" -max_total_time="$1" -timeout=60 \
    -artifact_prefix="$0/corpus/$2/" >"$0/corpus/$2.log" 2>&1
  status=$?
  echo "$2: $(tail -n 1 "$0/corpus/$2.log")"
  exit $((status != 0))' "$folder" "$seconds" {}
