name: memory_regression
description: >
  The peak of memory is higher than in the baseline.
needs: >
  GPU memory from a GPU log, a profile or the trainer's own log, or the process's memory, that the
  baseline has too.
look_alikes: >
  What nvidia-smi reports includes the allocator's cache and other jobs on that GPU.
  torch.cuda.max_memory_allocated() is steadier.
params:
  min_effect:
    default: 0.03
    description: The share by which the peak must be higher, beyond the noise.
  confidence:
    default: 0.98
    description: Of the intervals, for all of the rule's series together.
  assumed_spread:
    default: 0.005
    description: The share by which good runs are taken to differ, while the baseline has under five.
select:
  any_of:
    - collection: [gpu_memory_used, gpu_memory_allocated, gpu_memory_percent, job_memory]
    - name: profile/peak_memory
    - kind: scalar
      regex: (?i)(?<![a-z])((max)?rss|pss|(peak|max)[_/ .]?mem(ory)?|mem(ory)?[_/ .]?peak)(?![a-z])
at: end
let:
  peak: compare("peak", 0, 1, confidence, assumed_spread)
when: peak.low > min_effect
worst: peak.low
show: value
message: >-
  peak memory {peak.change:+.0%} ({peak.low:.0%} to {peak.high:.0%}): {name} reached
  {peak.value:.5g} against the baseline's {peak.baseline:.5g}
advice: >-
  Look for activations that are no longer freed or recomputed, a wider type, longer sequences, and an
  evaluation without torch.no_grad().
caused_by: [gpu_memory_increase]
