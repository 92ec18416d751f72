name: io_bottleneck
description: >
  A GPU waits for minutes on end while the host waits for its disks.
needs: >
  Start the job with `rules exec`. Or log the host beside the GPUs every few seconds, from psutil,
  as cpu_percent, iowait_percent and ram_percent. W&B and MLflow record the first and the last.
look_alikes: >
  Writing a checkpoint, or copying the data at the start, leaves the GPU idle for one stretch. Reads
  that keep the GPU fed do no harm. Neither alerts. Waits for network storage often do not count as
  I/O wait, so they can be missed.
params:
  threshold:
    default: 50
    description: The percentage of the time for which the GPU may wait on the disks.
  gpu_threshold:
    default: 50
    description: The GPU waits while its utilization is below this percentage.
  io_threshold:
    default: 20
    description: The host waits for its disks above this percentage of I/O wait, over all cores.
  window:
    default: 10m or 600
    description: How far back to look.
  patience:
    default: 3m or 180
    description: How long the GPU must have been watched.
select: {collection: gpu_utilization}
with:
  memory: {collection: gpu_memory_used}
  own_host: {collection: io_wait, same: [worker]}
  any_host: {collection: io_wait, same: []}  # Logs of one machine can differ in worker.
let:
  age: time - coalesce(own_host.time, any_host.time)
  io: if(coalesce(age <= 120, known(step)), coalesce(own_host.value, any_host.value))
  use: if(coalesce(memory.value > 256, true), value)
  waiting: 100 * share(if(known(io), use < gpu_threshold and io > io_threshold), window, at_least=patience)
  # One long pause is neither steadily slow nor in bursts.
  starved: >-
    share(use > 0, window, at_least=patience) >= 0.25
    and mean(use, window, at_least=patience) < gpu_threshold
    and (quantile(use, 0.95, window, at_least=patience) < 70
         or share(abs(use - previous(use)) > 30, window, at_least=patience) >= 0.1)
when: if(known(waiting), waiting > threshold and starved and count(use, window, at_least=1) >= 10)
onset: mean(value, 1m or 60, at_least=1) < gpu_threshold
show: value
for: 5
resolve_after: 1m or 60
message: GPU {device} waits for the disks {waiting:.0f}% of the time; I/O wait is now {io:.0f}%
advice: >-
  Copy the data to a local SSD, pack small files into large shards that are read in order, and raise
  the loader's prefetch_factor. If the job writes much, save checkpoints less often or in the
  background.
