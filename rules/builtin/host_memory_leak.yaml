name: host_memory_leak
description: >
  The host's memory in use has risen steadily for half an hour, at a rate that will exhaust it.
  Under `rules exec`, a minute of steady growth of the job's own memory during training is a notice.
needs: >
  Start the job with `rules exec`. Or log the host beside the GPUs every few seconds, from psutil,
  as cpu_percent, iowait_percent and ram_percent. W&B and MLflow record the first and the last.
look_alikes: >
  A cache or a replay buffer rises in the same way until it is full, so this is only a notice until
  little memory is left. Peaks at checkpoints, and a rise that levels off, do not alert. A container's
  limit can be far below the host's memory: `rules exec` knows it, and otherwise set `limit`.
params:
  limit:
    default: 100
    description: The percentage of the host's memory at which the job is killed.
  notice_hours:
    default: 6
    description: A notice is raised if the limit will be reached within this many hours.
  warning_hours:
    default: 1
    description: A warning is raised within this many, once nine tenths of the limit are in use.
  fast_window:
    default: 1m
    description: How long the job's own memory must have grown while it trains.
  fast_block:
    default: 10s
    description: It must have grown within four fifths of the stretches of this length.
advice: >-
  Make sure that a recent checkpoint exists. Look for a list that keeps tensors or batches from each
  step (store loss.item(), not loss), and for large Python lists in the dataset, which each loader
  worker slowly copies: hold them in NumPy or Arrow arrays.
cases:
  - &slow
    select: {collection: host_memory_percent}
    let:
      level: min(value, 3m)  # Leaves out peaks.
      steady: share(level > previous(level, 3m), 30m) >= 0.8
      # The lesser of two rates, so that a rise that slows down is taken at its latest.
      hourly: >-
        3600 * least((level - previous(level, 30m)) / (time - previous(time, 30m)),
                     (level - previous(level, 6m)) / (time - previous(time, 6m)))
      hours_left: if(hourly > 0, greatest(limit - level, 0) / hourly, inf)
    onset: level > previous(level, 6m)
    show: value
    for: 3
    resolve_after: 15m
    message: >-
      {name} is {value:.0f}% and rises by {hourly:.2g} points an hour, which leaves about
      {60 * hours_left:.0f} minutes
    when: steady and hours_left < notice_hours
    severity: info
  - <<: *slow
    when: if(known(steady), steady and hours_left < warning_hours and level > 0.9 * limit)
    severity: warning

  # A fast leak ends the job before half an hour has passed.
  - &fast
    select: {collection: job_memory}
    with:
      left: {collection: host_memory_left}
      loss: {collection: losses, same: []}
    let:
      level: min(value, fast_block)
      # Loading the data and the model, before the first step, is no leak.
      steady: share(level > previous(level, fast_block) and known(loss.value), fast_window) >= 0.8
      per_minute: >-
        60 * least((level - previous(level, fast_window)) / (time - previous(time, fast_window)),
                   (level - previous(level, fast_block)) / (time - previous(time, fast_block)))
      minutes_left: if(per_minute > 0, left.value / per_minute, inf)
    when: if(known(steady), steady and minutes_left < 60 * notice_hours)
    onset: level > previous(level, fast_block)
    show: value
    for: 3
    resolve_after: 15m
    severity: info
    message: >-
      the job holds {value:.0f} MiB and takes {per_minute:.0f} more a minute, which leaves about
      {minutes_left:.0f} minutes
  - <<: *fast
    when: if(known(steady), steady and minutes_left < 60 * warning_hours and left.value < value / 9)
    severity: warning
