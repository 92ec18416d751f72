name: hang
description: >
  No new step has been logged for much longer than this job has ever paused. Or a GPU
  reads 100% at low power while no loss is logged, as it does in a collective that waits.
needs: >
  A job that is still running, under `rules watch` or `rules exec`.
look_alikes: >
  Evaluations, checkpoints and writers that buffer are learned as the job's own pauses, and a job
  gets longer until it has shown them. A job that ends without a sign looks the same as one that
  hangs: give --pid or --done-file. One whose learning rate had run out is only noted.
params:
  min_seconds:
    default: 300
    description: >
      The shortest silence that is a hang. It is three times that before the first evaluation, and
      twelve times before the third logged step.
  factor:
    default: 5
    description: How many times the longest earlier pause the silence must last.
  power_share:
    default: 0.45
    description: A GPU at 100% is only waiting if it draws less than this share of its power limit.
advice: >-
  A GPU at 100% can be a collective that waits for one rank. Run py-spy dump on each rank, the one
  furthest behind first, and look for a rank that has died, took another branch or ran out of data.
  Otherwise look for a stuck data loader or a full disk.
cases:
  - &silence
    select: {collection: clock, name: clock/seconds_without_step}
    with:
      pause: {name: clock/longest_pause, same: []}
      evaluated: {name: clock/has_evaluated, same: []}
      behind: {name: clock/steps_behind, same: []}
      rate: {name: clock/learning_rate_share, same: []}
    let:
      limit: >-
        coalesce(greatest(factor * pause.value, if(evaluated.value == 1, 1, 3) * min_seconds),
                 12 * min_seconds)
      run_out: coalesce(rate.value < 0.001, false)
    when: value > limit and not run_out
    onset: value > 0
    show: value
    severity: critical
    message: >-
      no new step for {value:.0f} s, since step {step:d}{if(behind.value > 0, "; ", "")}{worker}{
      if(behind.value > 0, " is furthest behind", "")}
  - <<: *silence
    when: value > limit and run_out
    severity: info

  - select: {collection: gpu_power}
    with:
      use: {collection: gpu_utilization}
      traffic: {collection: gpu_memory_traffic}
      cap: {collection: gpu_power_limit}
      loss: {collection: losses, same: []}
    let:
      peak: max(value, so_far)
      # Small models draw little too, but they use memory, and have never drawn much more.
      waits: >-
        use.value >= 99 and value < power_share * coalesce(cap.value, peak)
        and coalesce(traffic.value == 0, value < power_share * peak)
      waited: time - coalesce(last(if(not waits, time)), first(time))
      no_loss: if(known(loss.value), time - loss.time > min_seconds, true)
    when: >-
      if(known(waits) and time - first(time) > min_seconds, waits and waited > min_seconds and no_loss)
    onset: waits
    show: value
    severity: critical
    message: >-
      GPU {device} has read 100% for {waited:.0f} s while it draws only {value:.0f} W, so a kernel is
      waiting and not working
