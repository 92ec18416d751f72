name: batch_size
description: >
  A GPU's cores and its memory are both underused, so larger batches would fit and run faster.
needs: >
  Use `rules exec`, or log the GPUs into the run's folder for three minutes or more: nvidia-smi
  --query-gpu=timestamp,index,utilization.gpu,memory.used,memory.total --format=csv -l 1 > gpu.csv
look_alikes: >
  The batch size may be chosen for what the model learns, so this is only a notice. It is silent when
  the CPUs are known to be busy, and blind to frameworks that take all the memory at the start, as
  TensorFlow and JAX do.
params:
  gpu_threshold_p95:
    default: 70
    description: The GPU is underused if it stays below this percentage 95% of the time.
  gpu_memory_threshold_p95:
    default: 50
    description: The same for its memory. Below half, twice the batch is likely to fit.
  cpu_threshold_p95:
    default: 70
    description: The same for the CPUs, where they are logged.
  window:
    default: 10m or 600
    description: How far back to look.
  patience:
    default: 3m or 180
    description: How long the GPU must have been watched.
select: {collection: gpu_utilization}
with:
  used: {collection: gpu_memory_used}
  total: {collection: gpu_memory_total}
  free: {collection: gpu_memory_free}
  filled: {collection: gpu_memory_percent}
  cpu: {collection: cpu_utilization, same: []}
let:
  fullness: coalesce(filled.value, 100 * used.value / coalesce(total.value, used.value + free.value))
  memory_p95: quantile(fullness, 0.95, window, at_least=patience)
  p95: quantile(value, 0.95, window, at_least=patience)
  works: coalesce(used.value > 256, true) and share(value > 0, window, at_least=patience) >= 0.8
  cpu_is_free: coalesce(quantile(cpu.value, 0.95, window, at_least=patience) < cpu_threshold_p95, true)
when: >-
  if(works and known(memory_p95),
     p95 < gpu_threshold_p95 and memory_p95 < gpu_memory_threshold_p95 and cpu_is_free)
onset: value < gpu_threshold_p95
show: value
for: 1m or 60
resolve_after: 1m or 60
severity: info
message: GPU {device} stays under {p95:.0f}% utilization with {memory_p95:.0f}% of its memory in use
advice: >-
  Double the batch size and tune the learning rate again. If you accumulate gradients, accumulate
  fewer and larger batches, which changes nothing else. Or use a smaller GPU.
caused_by: [io_bottleneck, cpu_bottleneck, low_gpu_utilization]
