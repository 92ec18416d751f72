name: sagemaker/dataloader
description: >
  SageMaker's Dataloader: a node's loader processes are too few or too many for its cores.
needs: >
  Log the loader processes and the cores of a node as the scalars num_workers and cpu_count.
  SageMaker Debugger's profiler records both for PyTorch.
look_alikes: >
  It also fires on a few processes that keep up with the training. dataloader does not.
params:
  min_threshold: {default: 70, description: The fewest processes as a percentage of the cores.}
  max_threshold: {default: 200, description: The most.}
select: {collection: [loader_processes, cpu_count]}  # Either can be logged first.
with:
  loaders: {collection: loader_processes, same: [worker]}
  host: {collection: cpu_count, same: [worker]}
let:
  processes: if(collection == "loader_processes", value, loaders.value)
  cores: if(collection == "cpu_count", value, host.value)
  percent: 100 * processes / cores
when: percent < min_threshold or percent > max_threshold
show: percent
message: Loader processes number {processes:d} on {cores:d} cores
advice: Set num_workers to about the node's cores divided by its training processes.
