# Fails where a run parts from another with the same seed, and names the step and the tensor:
#   rules run --config configs/determinism.yaml second_run --baseline first_run
version: 1
packs: []
rules:
  - use: similar_across_runs
    severity: warning
    required: true
  # Speed and memory vary even so.
  - {use: throughput_regression, enabled: false}
  - {use: memory_regression, enabled: false}
  - {use: operation_regression, enabled: false}
