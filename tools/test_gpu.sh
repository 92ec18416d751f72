#!/usr/bin/env bash
# Builds the CUPTI library and examples/cuda, and checks the library on a GPU. It needs only the
# CUDA toolkit, its host compiler and CMake, and installs nothing. The logs stay in build-gpu/logs.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/.."
export LC_ALL=C

readonly BUILD=$PWD/build-gpu
readonly LIBRARY=$BUILD/library/bin/libtrainrules_cupti.so LOOPS=$BUILD/example/loops LOGS=$BUILD/logs
readonly ROUNDS=3

if (($# > 1)) || [[ ${1:---build-only} != --build-only ]]; then
  echo "Usage: ./dev test-gpu [--build-only]" >&2
  exit 2
fi

PATH=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin
for program in cmake nvcc; do
  if ! command -v "$program" >/dev/null; then
    echo "test-gpu: $program was not found; install CMake and the CUDA toolkit, or set CUDA_HOME" >&2
    exit 1
  fi
done

build() {
  cmake -S "$1" -B "$BUILD/$2" -DCMAKE_BUILD_TYPE=Release --log-level=WARNING >/dev/null
  cmake --build "$BUILD/$2" --parallel "${JOBS:-$(nproc)}" >/dev/null
}

# Runs a loop with the library: traced NAME DUTY LOOP STEPS.
traced() {
  CUDA_INJECTION64_PATH=$LIBRARY NVTX_INJECTION64_PATH=$LIBRARY TRAINRULES_CUPTI_DIR=$LOGS/$1 \
    TRAINRULES_CUPTI_DUTY=$2 "$LOOPS" "$3" "$4" >"$LOGS/$1.txt"
}

failed=0

# Holds a log against what the loop printed: compare NAME LEAST_STEPS LEAST_BUSY MOST_BUSY.
compare() {
  awk -v name="$1" -v least_steps="$2" -v least_busy="$3" -v most_busy="$4" \
    -f tools/compare_cupti_log.awk "$LOGS/$1.txt" "$LOGS/$1"/*.jsonl || failed=1
}

# Prints the median times without and with tracing, of runs that take turns.
time_both() {
  local round middle=$(((ROUNDS + 1) / 2))p plain=() with=()
  for ((round = 0; round < ROUNDS; round++)); do
    plain+=("$("$LOOPS" "$1" "$2" | sed -n 's/^seconds //p')")
    traced "timed-$1" 1 "$1" "$2"
    with+=("$(sed -n 's/^seconds //p' "$LOGS/timed-$1.txt")")
  done
  echo "$(printf '%s\n' "${plain[@]}" | sort -g | sed -n "$middle")" \
    "$(printf '%s\n' "${with[@]}" | sort -g | sed -n "$middle")"
}

echo "Building in $BUILD"
build collectors/cupti library
build examples/cuda example
(($# == 0)) || exit 0

unset CUDA_INJECTION64_PATH NVTX_INJECTION64_PATH TRAINRULES_CUPTI_STEP TRAINRULES_CUPTI_WINDOW
if ! "$LOOPS" saturated 1 >/dev/null; then
  echo "test-gpu: both are built, but nothing was checked" >&2
  exit 1
fi
nvidia-smi --list-gpus 2>/dev/null | sed 's/ (UUID.*//' || true
rm -rf "$LOGS"
mkdir -p "$LOGS"

traced starved 1 starved 40
compare starved 39 0 0.6
traced saturated 1 saturated 200
compare saturated 199 0.9 1
TRAINRULES_CUPTI_WINDOW=0.2 traced in-windows 0.25 saturated 400
compare in-windows 10 0.9 1

times=$(time_both saturated 200)
awk '{
  share = $2 / $1 - 1
  printf "%s overhead: %+.2f%% on the saturated loop, traced throughout (limit 2%%)\n",
    (share < 0.02 ? "ok    " : "FAILED"), 100 * share
  exit !(share < 0.02)
}' <<<"$times" || failed=1

# No limit holds here: this is the worst case, and the reason for resting between windows.
times=$(time_both tiny 200)
awk -v launches=200000 '{
  printf "       a launch of a tiny kernel takes %.2f us, and %.2f us while it is traced\n",
    1e6 * $1 / launches, 1e6 * $2 / launches
}' <<<"$times"
exit "$failed"
