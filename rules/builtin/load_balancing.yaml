name: load_balancing
description: >
  One GPU of a job does far less work than the busiest, for minutes on end or in a profile.
needs: >
  Use `rules exec`, or log the GPUs into the run's folder for three minutes or more: nvidia-smi
  --query-gpu=timestamp,index,utilization.gpu,memory.used,memory.total --format=csv -l 1 > gpu.csv
  Profiles of the same steps on each GPU work too.
look_alikes: >
  The stages of a pipeline, a GPU kept for inference, and another job on the same node all differ by
  design, so this is only a notice. A spare GPU does not alert. A GPU that waits in a collective reads
  100%, so the one that looks least busy can be the one that holds the others up.
params:
  ratio:
    default: 0.5
    description: >
      A GPU lags if its utilization, or its time computing, is below this share of the busiest one's.
  window:
    default: 10m or 600
    description: How far back to look.
  patience:
    default: 3m or 180
    description: How long the GPUs must have been watched.
caused_by: [straggler, input_bound, io_bottleneck, cpu_bottleneck, low_gpu_utilization]
cases:
  - select: {collection: gpu_utilization}
    with:
      memory: {collection: gpu_memory_used}
    let:
      works: coalesce(memory.value > 256, true) and share(value > 0, window, at_least=patience) >= 0.25
      average: if(works, mean(value, window, at_least=patience))
      busiest: max(average across workers)
    when: if(count(average across workers) >= 2, average < ratio * busiest and busiest - average > 25)
    show: average
    for: 1m or 60
    resolve_after: 1m or 60
    severity: info
    message: GPU {device} averages {average:.0f}% utilization, and the busiest {busiest:.0f}%
    advice: &give_the_same_work >-
      Give each GPU the same work: use DistributedDataParallel in the place of DataParallel, balance
      batches by tokens and not by examples, and split a pipeline's layers by their cost.

  - select: {name: profile/step_time}
    with:
      compute: {name: profile/compute, same: [worker, device, mode]}
    let:
      usual: median(if(known(value), compute.value), 10, at_least=2)
      busiest: max(usual across workers)
    when: if(count(usual across workers) >= 2, usual < ratio * busiest)
    show: compute.value
    resolve_after: 10
    severity: info
    blame: {name: profile/top/collectives}
    message: >-
      device {device} of worker {worker} computes for {1000 * usual:.1f} ms of each step, and the
      busiest for {1000 * busiest:.1f} ms
    advice: *give_the_same_work
