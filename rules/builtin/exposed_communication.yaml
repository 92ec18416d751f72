name: exposed_communication
description: >
  Much of each step goes to collectives, such as all-reduce, while nothing computes.
needs: >
  A profile of two steps or more, with the GPU's activity.
look_alikes: >
  A collective includes the wait for its slowest peer, and a pipeline has bubbles by design, so this
  is only a notice. Communication that overlaps computing does not alert.
params:
  threshold:
    default: 0.2
    description: The share of a step that may go to communication alone.
caused_by: [straggler, input_bound]
select: {name: profile/step_time}
with:
  exposed: {name: profile/exposed_communication, same: [worker, device, mode]}
  compute: {name: profile/compute, same: [worker, device, mode]}
  busy: {name: profile/busy, same: [worker, device, mode]}
let:
  share_exposed: exposed.value / value
when: quantile(share_exposed, 0.25, 5, at_least=2) > threshold and share_exposed > threshold
onset: share_exposed > threshold
show: share_exposed
resolve_after: 10
severity: info
blame: {name: profile/top/collectives}
message: >-
  {share_exposed:.0%} of a {1000 * value:.1f} ms step is communication that nothing overlaps;
  {compute.value / value:.0%} is computing and {1 - busy.value / value:.0%} is idle
advice: >-
  If one rank shows little of it, the others are waiting for that one. Otherwise communicate less
  often (accumulate gradients under no_sync), send bfloat16, tune bucket_cap_mb or FSDP's prefetching,
  and check with NCCL_DEBUG=INFO that NVLink or InfiniBand is in use.
