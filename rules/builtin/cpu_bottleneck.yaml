name: cpu_bottleneck
description: >
  A GPU waits for minutes on end while the host's CPUs are all busy.
needs: >
  Start the job with `rules exec`. Or log the host beside the GPUs every few seconds, from psutil,
  as cpu_percent, iowait_percent and ram_percent. W&B and MLflow record the first and the last.
look_alikes: >
  Preparing data at the start, and scoring an evaluation on the CPU, leave the GPU idle for one
  stretch. Busy CPUs beside a busy GPU are well used. None of these alerts. W&B's "cpu" is the use of
  one process, so it can miss busy loader workers.
params:
  threshold:
    default: 50
    description: The percentage of the time for which the GPU may wait on busy CPUs.
  gpu_threshold:
    default: 50
    description: The GPU waits while its utilization is below this percentage.
  cpu_threshold:
    default: 90
    description: The CPUs are busy above this percentage of all cores.
  window:
    default: 10m or 600
    description: How far back to look.
  patience:
    default: 3m or 180
    description: How long the GPU must have been watched.
select: {collection: gpu_utilization}
with:
  memory: {collection: gpu_memory_used}
  own_host: {collection: cpu_utilization, same: [worker]}
  any_host: {collection: cpu_utilization, same: []}  # Logs of one machine can differ in worker.
let:
  age: time - coalesce(own_host.time, any_host.time)
  cpu: if(coalesce(age <= 120, known(step)), coalesce(own_host.value, any_host.value))
  use: if(coalesce(memory.value > 256, true), value)
  waiting: 100 * share(if(known(cpu), use < gpu_threshold and cpu > cpu_threshold), window, at_least=patience)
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
message: GPU {device} waits for the CPUs {waiting:.0f}% of the time; they are now {cpu:.0f}% busy
advice: >-
  More loader workers will not help, as no core is free. Decode, resize or tokenise the data once
  before training, move augmentation to the GPU, set OMP_NUM_THREADS=1 so that the workers do not
  compete, or use a machine with more cores for each GPU.
