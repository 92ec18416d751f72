name: sagemaker/cpu_bottleneck
description: >
  SageMaker's CPUBottleneck: for much of the time so far, the CPUs were busy and a GPU was idle.
needs: >
  Start the job with `rules exec`. Or log the host beside the GPUs every few seconds, from psutil,
  as cpu_percent, iowait_percent and ram_percent. W&B and MLflow record the first and the last.
look_alikes: >
  It also fires on spare GPUs and on long preparation of data. cpu_bottleneck does not.
params:
  threshold: {default: 50, description: The percentage of the readings at which that may be so.}
  gpu_threshold: {default: 10, description: A GPU is idle below this percentage.}
  cpu_threshold: {default: 90, description: The CPUs are busy above this percentage.}
  patience: {default: 1000, description: The readings to wait for first.}
select: {collection: gpu_utilization}
with:
  own_host: {collection: cpu_utilization, same: [worker]}
  any_host: {collection: cpu_utilization, same: []}
let:
  warm: count(value, so_far) > patience
  cpu: coalesce(own_host.value, any_host.value)
  waiting: 100 * share(if(known(cpu), value < gpu_threshold and cpu > cpu_threshold), so_far)
when: if(warm, waiting > threshold)
show: value
message: GPU {device} was idle beside busy CPUs {waiting:.0f}% of the time
advice: >-
  Prepare the data before training, move augmentation to the GPU, or use a machine with more cores.
