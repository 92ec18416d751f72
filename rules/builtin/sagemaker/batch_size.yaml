name: sagemaker/batch_size
description: >
  SageMaker's BatchSize: the CPUs, a GPU and its memory are all underused.
needs: >
  Start the job with `rules exec`. Or log the host beside the GPUs every few seconds, from psutil,
  as cpu_percent, iowait_percent and ram_percent. W&B and MLflow record the first and the last.
look_alikes: >
  It also fires on spare GPUs, and is blind to frameworks that take all the memory at the start.
params:
  cpu_threshold_p95:
    default: 70
    description: The CPUs are underused if their 95th percentile is below this.
  gpu_threshold_p95: {default: 70, description: The same for a GPU.}
  gpu_memory_threshold_p95: {default: 70, description: The same for its memory.}
  window: {default: 500, description: The readings to look back over.}
  patience: {default: 1000, description: The readings to wait for first.}
select: {collection: gpu_utilization}
with:
  used: {collection: gpu_memory_used}
  total: {collection: gpu_memory_total}
  free: {collection: gpu_memory_free}
  filled: {collection: gpu_memory_percent}
  own_host: {collection: cpu_utilization, same: [worker]}
  any_host: {collection: cpu_utilization, same: []}
let:
  warm: count(value, so_far) > patience
  fullness: coalesce(filled.value, 100 * used.value / coalesce(total.value, used.value + free.value))
  gpu: quantile(value, 0.95, window)
  memory: quantile(fullness, 0.95, window)
  cpu: quantile(coalesce(own_host.value, any_host.value), 0.95, window)
when: >-
  if(warm and known(cpu) and known(memory),
     cpu < cpu_threshold_p95 and gpu < gpu_threshold_p95 and memory < gpu_memory_threshold_p95)
show: value
message: "GPU {device} stays under {gpu:.0f}%, its memory under {memory:.0f}% and the CPUs under {cpu:.0f}%"
advice: Raise the batch size, or use a smaller machine.
