name: sagemaker/gpu_memory_increase
description: >
  SageMaker's GPUMemoryIncrease: the moving average of a GPU's memory in use rises.
needs: >
  Use `rules exec`, or log the GPUs into the run's folder for three minutes or more: nvidia-smi
  --query-gpu=timestamp,index,utilization.gpu,memory.used,memory.total --format=csv -l 1 > gpu.csv
look_alikes: >
  It also fires on one jump, as at the first evaluation. gpu_memory_increase does not.
params:
  increase: {default: 5, description: "The rise allowed, as a percentage of the window before."}
  window: {default: 10, description: The readings in the average.}
  patience: {default: 1000, description: The readings to wait for first.}
select: {collection: gpu_memory_used}
let:
  warm: count(value, so_far) > patience
  average: mean(value, window)
  before: previous(average, window)
when: if(warm, average > before * (1 + increase / 100))
show: value
message: GPU {device} went from {before:.0f} to {average:.0f} MiB in use
advice: >-
  Look for tensors that outlive their step, such as losses summed without .item(), or lower the batch
  size.
