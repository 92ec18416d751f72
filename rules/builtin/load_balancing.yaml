name: load_balancing
description: >
  One GPU of a job does far less work than the busiest, for minutes on end.
needs: >
  Log the GPUs into the run's folder, for three minutes or more: nvidia-smi
  --query-gpu=timestamp,index,utilization.gpu,memory.used,memory.total --format=csv -l 1 > gpu.csv
look_alikes: >
  The stages of a pipeline, a GPU kept for inference, and another job on the same node all differ by
  design, so this is only a notice. A spare GPU does not alert. A GPU that waits in a collective reads
  100%, so the one that looks least busy can be the one that holds the others up.
params:
  ratio:
    default: 0.5
    description: A GPU lags if its mean utilization is below this share of the busiest one's.
  window:
    default: 10m or 600
    description: How far back to look.
  patience:
    default: 3m or 180
    description: How long the GPUs must have been watched.
select: {collection: gpu_utilization}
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
advice: >-
  Give each GPU the same work: use DistributedDataParallel in the place of DataParallel, balance
  batches by tokens and not by examples, and split a pipeline's layers by their cost.
caused_by: [io_bottleneck, cpu_bottleneck, low_gpu_utilization]
