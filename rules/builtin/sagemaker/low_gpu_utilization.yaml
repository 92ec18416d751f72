name: sagemaker/low_gpu_utilization
description: >
  SageMaker's LowGPUUtilization: a GPU is underused, or its use fluctuates.
needs: >
  Use `rules exec`, or log the GPUs into the run's folder for three minutes or more: nvidia-smi
  --query-gpu=timestamp,index,utilization.gpu,memory.used,memory.total --format=csv -l 1 > gpu.csv
look_alikes: >
  It also fires on spare GPUs, and on pauses for evaluation. low_gpu_utilization does not.
params:
  threshold_p95:
    default: 70
    description: A GPU is underused if its 95th percentile is below this.
  threshold_p5: {default: 10, description: Its use fluctuates if its 5th percentile is below this.}
  window: {default: 500, description: The readings to look back over.}
  patience: {default: 1000, description: The readings to wait for first.}
select: {collection: gpu_utilization}
let:
  warm: count(value, so_far) > patience
  p95: quantile(value, 0.95, window)
  p5: quantile(value, 0.05, window)
when: if(warm, p95 < threshold_p95 or p5 < threshold_p5)
show: value
message: "GPU {device}: the 5th percentile of its utilization is {p5:.0f}%, and the 95th {p95:.0f}%"
advice: >-
  Raise the loader's num_workers or the batch size, and remove calls that wait for the GPU from each
  step.
