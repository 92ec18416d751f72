name: step_outlier
description: >
  Again and again, a step takes several times as long as usual. In a profile, one such step is
  enough.
needs: >
  Log the duration of each step: writer.add_scalar("step_time", seconds, step). A profile of four
  steps or more works too.
look_alikes: >
  Evaluations and checkpoints slow a step now and then, and batches of uneven length take uneven
  times, so this is only a notice. A slow start, or a lasting change of pace, does not alert.
thin: true
params:
  factor:
    default: 3
    description: A slow step takes this many times the median.
  stddev:
    default: 6
    description: It also lies this many robust standard deviations above the median.
  n_outliers:
    default: 10
    description: The separate stalls allowed in the last 100 points.
caused_by: [input_bound, io_bottleneck, cpu_bottleneck, throughput_drop]
cases:
  - select: {collection: step_time, mode: train}
    let:
      usual: median(previous(value), 100, at_least=20)
      # The last few points follow a change of pace sooner than the hundred do.
      slow: >-
        value > factor * greatest(usual, median(previous(value), 9))
        and value > usual + stddev * 1.4826 * mad(previous(value), 100, at_least=20)
      stalls: count(slow and not previous(slow), 100, at_least=20)
    when: stalls > n_outliers
    until: stalls <= n_outliers / 2
    onset: stalls > 0
    show: value
    for: 10
    resolve_after: 20
    severity: info
    message: "{name} jumped to over {factor} times its usual {usual:.3g} in {stalls:d} of the last 100 points"
    advice: >-
      If the stalls come at a fixed interval, match it: the loader's num_workers means too slow a loader,
      and otherwise look at logging, evaluation and checkpoints. If not, look for recompiles on new
      shapes, Python's garbage collector (gc.freeze()) and shared storage.

  # A profile has too few steps to wait for a pattern, and can say what the slow one did.
  - select: {name: profile/step_time, mode: train}
    with:
      wait: {name: profile/input_wait, same: [worker, device, mode]}
      busy: {name: profile/busy, same: [worker, device, mode]}
    let:
      usual: median(previous(value), 100, at_least=3)
    when: >-
      value > factor * usual
      and value > usual + stddev * 1.4826 * mad(previous(value), 100, at_least=3)
    show: value
    resolve_after: 20
    severity: info
    blame: {name: profile/top/host_operations}
    message: >-
      the step took {1000 * value:.1f} ms, and usually takes {1000 * usual:.1f} ms (input wait
      {wait.value / value:.0%}, device busy {busy.value / value:.0%})
    advice: >-
      If it waited for input, look for the start of an epoch, and set persistent_workers. Otherwise
      look for a recompile on a new shape, a checkpoint, or Python's garbage collector (gc.freeze()).
