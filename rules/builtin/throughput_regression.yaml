name: throughput_regression
description: >
  Steps take longer than in the baseline, even in the fastest tenth of the run.
needs: >
  A step time or a throughput, or else a training loss with times, that the baseline has too.
look_alikes: >
  Another kind of machine, or a busy one, is slower without any change to the code. Make the baseline
  where the gate runs, at several times of day, or switch this rule off on shared runners.
params:
  min_effect:
    default: 0.08
    description: The share by which steps must be slower. They must also be slower beyond the noise.
  confidence:
    default: 0.95
    description: Of the intervals, for all of the rule's series together.
  assumed_spread:
    default: 0.02
    description: The share by which good runs are taken to differ, while the baseline has under five.
select: {mode: train}
at: end
let:
  # The first steps compile, and fill caches.
  usual: compare("floor", 0.1, 1, confidence, assumed_spread)
  rate: compare("ceiling", 0.1, 1, confidence, assumed_spread)
  pace: compare("pace", 0.1, 1, confidence, assumed_spread)
show: value
advice: >-
  Profile a few steps before and after the change, and compare them with `rules profile NEW --diff
  OLD`. Look for a new .item() or copy in the loop, and for slower loading of data.
cases:
  - select: {any_of: [{collection: step_time}, {name: profile/step_time}]}
    when: usual.low > 0 and usual.change > min_effect
    worst: usual.low
    message: >-
      step time {usual.change:+.0%} ({usual.low:.0%} to {usual.high:.0%}): {name} is
      {usual.value:.4g} against the baseline's {usual.baseline:.4g}
  - select: {collection: throughput}
    when: rate.high < 0 and rate.change < -min_effect
    worst: -rate.high
    message: >-
      throughput {rate.change:+.0%} ({rate.low:.0%} to {rate.high:.0%}): {name} is
      {rate.value:.4g} against the baseline's {rate.baseline:.4g}
  - select: {collection: losses}
    prefer: {collection: total_loss}
    unless_run_has: {collection: [step_time, throughput], mode: train}
    when: pace.low > 0 and pace.change > min_effect
    worst: pace.low
    show: (time - previous(time)) / (step - previous(step))
    message: >-
      step time {pace.change:+.0%} ({pace.low:.0%} to {pace.high:.0%}), by the times of {name}:
      {pace.value:.3g} s against the baseline's {pace.baseline:.3g} s
caused_by: [input_bound, operation_regression]
