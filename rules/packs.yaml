# Each pack's rules, by version. `default` means the last version and `default@1` the first.
# A released version never changes: add a new one instead.
default:
  1: [non_finite, vanishing_gradient, low_gpu_utilization]
