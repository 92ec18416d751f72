name: straggler
description: >
  One device computes for much longer than its peers in each step, and they wait for it in their
  collectives. The length of a step cannot show this, since collectives make it the same for all.
needs: >
  A profile of the same two steps or more from each rank, in one folder, with the GPU's activity.
look_alikes: >
  The stages of a pipeline, and batches of uneven length, differ by design, so this is only a notice.
  Devices that never communicate are not compared.
params:
  ratio:
    default: 0.75
    description: A device lags if its peers compute for less than this share of its own time.
select: {name: profile/step_time}
with:
  compute: {name: profile/compute, same: [worker, device, mode]}
  communication: {name: profile/communication, same: [worker, device, mode]}
let:
  own: if(known(value) and communication.value > 0, compute.value)
  devices: count(own across workers)
  # The median of two is half its own.
  peers: if(devices == 2, min(own across workers), median(own across workers))
  lags: if(devices >= 2, peers < ratio * own)
when: share(lags, 10, at_least=2) > 0.75 and lags
onset: lags
show: own
resolve_after: 10
severity: info
blame: {name: profile/top/kernels}
message: >-
  device {device} of worker {worker} computes for {1000 * own:.1f} ms of a {1000 * value:.1f} ms step,
  and its peers for {1000 * peers:.1f} ms
advice: >-
  Compare its kernels with a peer's: rules profile THIS_TRACE --diff OTHER_TRACE. If all are slower,
  check that GPU's clocks and temperature, and for another process on it. If only some are, balance
  the batches by tokens, or the layers by their cost.
