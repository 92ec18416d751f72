name: small_kernels
description: >
  The GPU's kernels are so short that it finishes each before the host has launched the next.
needs: >
  A profile of two steps or more, with the GPU's activity.
look_alikes: >
  A small model has small kernels, and profiling slows each launch, so this is only a notice. Short
  kernels that keep the GPU busy, or a GPU that is idle for want of input, do not alert.
params:
  microseconds:
    default: 10
    description: Kernels are small if their median is shorter than this.
  busy_share:
    default: 0.7
    description: >
      They matter if the GPU is busy for less than this share of the time in which it has input.
  fewest_kernels:
    default: 20
    description: With fewer in a step, launching them is not what takes the time.
select: {name: profile/step_time}
with:
  typical: {name: profile/kernel_median, same: [worker, device, mode]}
  kernels: {name: profile/kernel_count, same: [worker, device, mode]}
  busy: {name: profile/busy, same: [worker, device, mode]}
  wait: {name: profile/input_wait, same: [worker, device, mode]}
let:
  fed: value - coalesce(wait.value, 0)
  launch_bound: >-
    if(known(kernels.value), kernels.value >= fewest_kernels and 1e6 * typical.value < microseconds
       and busy.value < busy_share * fed and fed > value / 2)
when: share(launch_bound, 5, at_least=2) > 0.5 and launch_bound
onset: launch_bound
show: 1e6 * typical.value
resolve_after: 10
severity: info
blame: {name: profile/top/short_kernels}
message: >-
  the median of a step's {kernels.value:d} kernels runs for {1e6 * typical.value:.1f} µs, and the GPU
  is busy for {busy.value / value:.0%} of its {1000 * value:.1f} ms
advice: >-
  Launch fewer and larger kernels: torch.compile (mode="reduce-overhead" adds CUDA graphs), a fused or
  foreach optimizer, jit_compile=True in TensorFlow, or a larger batch.
