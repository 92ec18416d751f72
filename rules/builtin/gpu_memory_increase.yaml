name: gpu_memory_increase
description: >
  The GPU memory in use has risen steadily for half an hour.
needs: >
  Use `rules exec`, or log the GPUs into the run's folder for three minutes or more: nvidia-smi
  --query-gpu=timestamp,index,utilization.gpu,memory.used,memory.total --format=csv -l 1 > gpu.csv
look_alikes: >
  A caching allocator grows whenever it meets a longer batch, and gives memory back when it runs out,
  so this is only a notice. Single jumps, as at the start or the first evaluation, do not alert.
params:
  increase:
    default: 5
    description: The rise over the window, as a percentage of the level before it.
  window:
    default: 30m or 1800
    description: How long the rise must have gone on.
select: {collection: [gpu_memory_used, gpu_memory_allocated]}
let:
  level: min(value, 3m or 180)  # Leaves out peaks.
  before: previous(level, window)
  steady: share(level > previous(level, 3m or 180), window) >= 0.8
when: steady and level > before * (1 + increase / 100)
onset: level > previous(level, 6m or 360)
show: value
for: 3
resolve_after: 15m or 900
severity: info
message: "{name} has risen steadily from {before:.5g} to {level:.5g}"
advice: >-
  Look for tensors that outlive their step: a running sum of losses without .item() or .detach(),
  outputs kept for metrics, or an evaluation without torch.no_grad(). To see what holds the memory,
  use torch.cuda.memory._record_memory_history().
