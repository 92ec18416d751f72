name: low_gpu_utilization
description: >
  A GPU that a job holds is underused, busy only in bursts, or idle, for minutes on end. Or, as
  a notice, it computes for little of each step of a profile.
needs: >
  Use `rules exec`, or log the GPUs into the run's folder for three minutes or more: nvidia-smi
  --query-gpu=timestamp,index,utilization.gpu,memory.used,memory.total --format=csv -l 1 > gpu.csv
  A profile of two steps or more works too.
look_alikes: >
  Start-up, evaluation and checkpoints leave a GPU idle for a while. A node can have GPUs that the
  job does not use, and the log can go on after the job has ended. A MIG device reports no
  utilization. None of these alerts.
params:
  threshold_p95:
    default: 70
    description: A GPU is underused if it stays below this percentage 95% of the time.
  threshold_mean:
    default: 50
    description: >
      A GPU that works in bursts, or is profiled, is starved if it averages below this percentage.
  window:
    default: 10m or 600
    description: How far back to look. A GPU that does nothing at all is given this long.
  patience:
    default: 3m or 180
    description: How long a GPU that does work must have been watched.
  held_mib:
    default: 256
    description: A job holds a GPU if over this much of its memory is in use.
caused_by: [input_bound, straggler, exposed_communication, small_kernels, io_bottleneck,
            cpu_bottleneck]
cases:
  - select: {collection: gpu_utilization}
    with:
      memory: {collection: gpu_memory_used}
    let:
      # Without memory readings, work shows that a GPU is held; if no GPU works, all are suspect.
      active: share(value > 0, 60, at_least=1) >= 0.25
      nothing_works: max(max(value, so_far) across devices) == 0
      held: coalesce(memory.value > held_mib, active or nothing_works)
      use: if(held, value)
      p95: quantile(use, 0.95, window, at_least=patience)
      average: mean(use, window, at_least=patience)
      # Only readings of a held GPU count, so they must fill most of the window.
      watched: >-
        share(held, window, at_least=patience) >= 0.8 and count(use, window, at_least=patience) >= 10
      working: share(use > 0, window, at_least=patience) >= 0.25
      bursts: share(abs(use - previous(use)) > 30, window, at_least=patience) >= 0.1
      underused: p95 < threshold_p95 and (working or known(mean(use, window)))
      starved: bursts and average < threshold_mean
    when: if(held and watched, if(underused or starved, true, if(working or p95 >= threshold_p95, false)))
    onset: value < threshold_p95
    show: value
    for: 5
    resolve_after: 1m or 60
    message: >-
      GPU {device} {if(not working, "is idle", if(underused, "is underused", "works only in bursts"))}:
      utilization averages {average:.0f}%, and its 95th percentile is {p95:.0f}%
    advice: >-
      The GPU is waiting, most often for data: raise the loader's num_workers, set pin_memory, and
      move decoding out of the loop. Otherwise use larger batches, and remove .item() and .cpu() calls
      from each step. If it does nothing at all, check that the job has not hung or fallen back to the
      CPU.

  # Profiling slows the host, and so leaves a GPU more idle than it usually is.
  - select: {name: profile/step_time}
    with:
      compute: {name: profile/compute, same: [worker, device, mode]}
      exposed: {name: profile/exposed_communication, same: [worker, device, mode]}
      copy: {name: profile/copy, same: [worker, device, mode]}
      wait: {name: profile/input_wait, same: [worker, device, mode]}
      busy: {name: profile/busy, same: [worker, device, mode]}
    let:
      percent: 100 * compute.value / value
      waiting: coalesce(wait.value, 0)
    when: quantile(percent, 0.75, 10, at_least=2) < threshold_mean and percent < threshold_mean
    onset: percent < threshold_mean
    show: percent
    resolve_after: 10
    severity: info
    blame: {name: profile/top/host_operations}
    message: >-
      the device computes for {percent:.0f}% of a {1000 * value:.1f} ms step (collectives
      {exposed.value / value:.0%}, copies {copy.value / value:.0%}, input wait
      {wait.value / value:.0%}, other idle time {greatest(1 - (busy.value + waiting) / value, 0):.0%})
    advice: >-
      If it waits for the host, use larger batches, remove .item() and .cpu() calls from each step,
      and try torch.compile or CUDA graphs. If it copies, set pin_memory and non_blocking. `rules
      profile` lists what the host does meanwhile.
