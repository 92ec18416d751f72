rule: replica_divergence
tests:
  - name: names the rank that drifts
    steps: 600
    every: 50
    series:
      fc1.weight:
        elements: fixed_noise + if(worker == 2 and step >= 200, 0.01 * noise, 0)
        histogram: true
        workers: 4
    expect: [{step: 250, worker: rank_2}]
  - name: fires on norms
    steps: 600
    every: 50
    series:
      weight_norm/fc1: {value: "3 + worker * greatest(step - 200, 0) / 1e4", workers: 2}
    expect: [{step: 300}]
  - name: is quiet on replicas that train together
    steps: 600
    every: 50
    series:
      fc1.weight: {elements: fixed_noise + step / 100, workers: 4}
    expect: []
  - name: is quiet on running statistics and on shards that start as zeros
    steps: 600
    every: 50
    series:
      fc1.weight: {elements: fixed_noise, histogram: true, workers: 2}
      bn.running_mean: {elements: fixed_noise + step * noise, histogram: true, workers: 2}
      fc1.bias: {elements: step * noise, histogram: true, workers: 2}
    expect: []
  - name: does not judge shards
    steps: 600
    every: 50
    series:
      fc1.weight: {elements: noise, histogram: true, workers: 2}
    expect: no_data
  - name: does not judge one worker
    steps: 600
    every: 50
    series:
      fc1.weight: {elements: noise, histogram: true}
    expect: no_data
