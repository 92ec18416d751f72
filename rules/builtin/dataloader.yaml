name: dataloader
description: >
  A node runs far more data loader processes than it has cores, or leaves most cores unused while
  the training loop waits for data.
needs: >
  Log the loader processes and the cores of a node as the scalars num_workers and cpu_count.
  SageMaker Debugger's profiler records both for PyTorch.
look_alikes: >
  Few processes are enough if no step waits for them. Loaders that wait for a network can outnumber
  the cores to advantage, so neither case is more than information.
thin: true
params:
  min_threshold: {default: 70, description: Fewer processes than this percentage of the cores are few.}
  max_threshold: {default: 200, description: More than this percentage are too many.}
  wait_share: {default: 0.1, description: The share of a step that may be spent waiting for data.}
select: {collection: [loader_processes, cpu_count]}  # Either can be logged first.
with:
  loaders: {collection: loader_processes, same: [worker]}
  host: {collection: cpu_count, same: [worker]}
  wait: {name: profile/input_wait, mode: train, otherwise: {collection: data_time, mode: train}, same: []}
  whole: {name: profile/step_time, mode: train, otherwise: {collection: step_time, mode: train}, same: []}
let:
  processes: if(collection == "loader_processes", value, loaders.value)
  cores: if(collection == "cpu_count", value, host.value)
  percent: 100 * processes / cores
  waits: median(wait.value, 20, at_least=3) > wait_share * median(whole.value, 20, at_least=3)
when: percent > max_threshold or (percent < min_threshold and coalesce(waits, false))
show: percent
severity: info
message: >-
  Loader processes number {processes:d} on {cores:d} cores{if(percent > max_threshold,
  ", where they compete", ", and steps wait for data")}
advice: Set num_workers to about the node's cores divided by its training processes.
