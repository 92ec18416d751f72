name: suspected_corruption
description: >
  One worker's loss or gradient norm is non-finite or far above its peers', more often than bad
  batches would fall to one worker by chance. Its hardware may be computing wrongly.
needs: >
  Log each worker's own loss or gradient norm, before they are averaged, into a folder for each rank
  (rank_0, rank_1, ...). It takes three workers or more.
look_alikes: >
  Bad batches strike workers at random, and a stage of a pipeline always differs. Neither alerts. A
  bad shard that only one worker reads looks the same as bad hardware, and only a replay tells.
params:
  factor:
    default: 10
    description: A value is wild at this many times the workers' median.
  chance:
    default: 0.001
    description: >
      How unlikely it must be that luck gave one worker so many. With 8 workers that takes 5 wild
      values, and with 1,024 it takes 2.
select: {collection: [losses, grad_norm], kind: scalar, mode: train}
let:
  workers: count(known(value) across workers)
  peers: median(abs(value) across workers)
  wild: not is_finite(value) or (peers > 0 and abs(value) > factor * peers)
  alone: wild and count(wild across workers) == 1
  own: count(alone and not coalesce(previous(alone), false), so_far)
  everyone: sum(own across workers)
when: if(workers >= 3, own >= 2 and own >= 0.75 * everyone and workers ** (1 - own) < chance)
show: value
message: >-
  {name} was wild on {worker} alone {own:d} times, against {everyone - own:d} on all other workers
advice: >-
  Replay one of these steps on the same GPU and on another. If the results differ, take the node out
  and run dcgmi diag -r 3 on it, then resume from before the first wild value. If they agree, look at
  this worker's data.
