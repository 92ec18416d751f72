name: sagemaker/load_balancing
description: >
  SageMaker's LoadBalancing: the histogram of one GPU's utilization differs from the others'.
needs: >
  Use `rules exec`, or log the GPUs into the run's folder for three minutes or more: nvidia-smi
  --query-gpu=timestamp,index,utilization.gpu,memory.used,memory.total --format=csv -l 1 > gpu.csv
look_alikes: >
  It also fires on spare GPUs, and on steady ones either side of a bucket's edge. load_balancing does
  not.
params:
  threshold:
    default: 0.5
    description: >
      The distance allowed, from 0 to 1: the share of the readings that would have to move, among five
      buckets, to match the other GPUs' mean.
  patience: {default: 1000, description: The readings to wait for first.}
select: {collection: gpu_utilization}
let:
  warm: count(value, so_far) > patience
  gpus: count(value across workers)
  a: share(value < 20, so_far)
  b: share(value >= 20 and value < 40, so_far)
  c: share(value >= 40 and value < 60, so_far)
  d: share(value >= 60 and value < 80, so_far)
  e: share(value >= 80, so_far)
  # The means include this GPU, which the last factor undoes.
  distance: >-
    (abs(a - mean(a across workers)) + abs(b - mean(b across workers)) + abs(c - mean(c across workers))
     + abs(d - mean(d across workers)) + abs(e - mean(e across workers))) / 2 * gpus / (gpus - 1)
when: if(warm and gpus >= 2, distance > threshold)
show: value
message: The utilization of GPU {device} is at a distance of {distance:.2f} from the others'
advice: >-
  Use DistributedDataParallel in the place of DataParallel, and give each GPU the same amount of work.
