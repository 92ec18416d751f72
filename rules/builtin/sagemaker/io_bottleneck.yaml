name: sagemaker/io_bottleneck
description: >
  SageMaker's IOBottleneck: for much of the time so far, the host waited for I/O and a GPU was idle.
needs: >
  Start the job with `rules exec`. Or log the host beside the GPUs every few seconds, from psutil,
  as cpu_percent, iowait_percent and ram_percent. W&B and MLflow record the first and the last.
look_alikes: >
  It also fires on spare GPUs and on long copies of data. io_bottleneck does not.
params:
  threshold: {default: 50, description: The percentage of the readings at which that may be so.}
  gpu_threshold: {default: 10, description: A GPU is idle below this percentage.}
  io_threshold: {default: 50, description: The host waits above this percentage of I/O wait.}
  patience: {default: 1000, description: The readings to wait for first.}
select: {collection: gpu_utilization}
with:
  own_host: {collection: io_wait, same: [worker]}
  any_host: {collection: io_wait, same: []}
let:
  warm: count(value, so_far) > patience
  io: coalesce(own_host.value, any_host.value)
  waiting: 100 * share(if(known(io), value < gpu_threshold and io > io_threshold), so_far)
when: if(warm, waiting > threshold)
show: value
message: GPU {device} was idle while the host waited for I/O {waiting:.0f}% of the time
advice: Copy the data to a local SSD, pack small files into shards, and read further ahead.
