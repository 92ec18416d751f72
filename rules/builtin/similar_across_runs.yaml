name: similar_across_runs
description: >
  Names the first step and tensor at which the run parts from the baseline.
needs: >
  A baseline of one run, or of runs that agree to the last digit. A file keeps every step only if it
  was made with --exact.
look_alikes: >
  Any other seed parts at once, so this is a notice. Raise its severity for a test of determinism, as
  configs/determinism.yaml does. Tensors are compared by their mean, norm, minimum and maximum, which
  miss a mere reordering.
params:
  rtol:
    default: 1e-12
    description: The difference that is allowed, as a share of the baseline's value.
  atol:
    default: 0
    description: The difference that is allowed besides.
select:
  name: "*"
  except:
    - collection: [telemetry, profile, tfprof, clock, step_time, data_time, throughput, counters,
                   summaries, hyperparameters, bookkeeping]
    - {kind: scalar, regex: "(?i)time|elapsed|second|duration"}
let:
  size: coalesce(value, l2, max)
  expected: coalesce(baseline.value, baseline.l2, baseline.max)
  # Rounding in a mean near zero is small beside the elements, not beside the mean.
  allowed: atol + rtol * greatest(abs(coalesce(baseline.max, expected)), abs(coalesce(baseline.min, expected)))
  differs: >-
    is_finite(size) != is_finite(expected)
    or coalesce(abs(size - expected) > atol + rtol * abs(expected), false)
    or coalesce(abs(mean - baseline.mean) > allowed, false)
    or coalesce(abs(min - baseline.min) > allowed, false)
    or coalesce(abs(max - baseline.max) > allowed, false)
# A step's repeats are left out, as the baseline holds its first point.
when: if(known(size) and known(expected) and coalesce(changed(step), true), differs)
until: false
show: size
severity: info
message: "{name} parts from the baseline: {size:.10g} against {expected:.10g}"
advice: >-
  Seed Python, NumPy, the framework and the loader's workers, and call
  torch.use_deterministic_algorithms(True). The first tensor named is nearest to the cause.
