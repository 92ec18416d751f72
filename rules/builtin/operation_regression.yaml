name: operation_regression
description: >
  An operation or a kernel takes longer than in the baseline's profiles, by enough to slow the step.
needs: >
  A profile of a few steps, in this run and in those of the baseline.
look_alikes: >
  Another GPU or library version runs other kernels. One that is new is not judged by itself, but
  counts in the total.
params:
  min_effect:
    default: 0.05
    description: The share by which the operation must be slower, beyond the noise.
  confidence:
    default: 0.98
    description: Of the intervals, for all of the rule's series together.
  assumed_spread:
    default: 0.02
    description: The share by which good runs are taken to differ, while the baseline has under five.
  min_share:
    default: 0.02
    description: The share of the time of all operations, or all kernels, that it must have added.
select: {collection: operation_time}
with:
  operations: {name: profile/operation_time_total, same: [worker]}
  kernels: {name: profile/kernel_time_total, same: [worker]}
at: end
let:
  usual: compare("median", 0, 1, confidence, assumed_spread)
  added: (usual.value - usual.baseline) / if(name matches "*kernel*", kernels.value, operations.value)
  is_total: name matches "*_total"
when: usual.low > min_effect and (is_total or added >= min_share)
worst: if(is_total, 0, added)
show: value
message: >-
  {label}{if(is_total, if(name matches "*kernel*", "all kernels", "all operations"), "")}
  {usual.change:+.0%} ({usual.low:.0%} to {usual.high:.0%}): {1000 * usual.value:.3g} ms against the
  baseline's {1000 * usual.baseline:.3g} ms
advice: >-
  `rules profile NEW --diff OLD` lists every change. Look for other shapes, types or memory layouts
  of its inputs, and for more calls of it.
