# A gate for CI:  rules run --config configs/ci.yaml path/to/logs
version: 1
packs: [default@1]  # Pinned, so that an upgrade cannot add a rule and fail the build.
fail_on: warning
rules:
  # A job that logs nothing for this rule ends in exit status 3, and does not pass unseen.
  - use: non_finite
    required: true

  # Short jobs on shared runners leave the GPU idle for reasons of their own.
  - use: low_gpu_utilization
    severity: info
