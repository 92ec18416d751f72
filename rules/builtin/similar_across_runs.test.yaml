rule: similar_across_runs
tests:
  - name: names the first step and tensor
    steps: 100
    series:
      loss: 1 / (1 + step) + if(step > 41, 0.001, 0)
      fc{layer}.weight: {elements: "fixed_noise + if(step >= 41 and layer == 2 and index == 7, 0.0001, 0)", layers: 4}
    baseline: &first
      steps: 100
      series:
        loss: 1 / (1 + step)
        step_time: 1
        fc{layer}.weight: {elements: fixed_noise, layers: 4}
    expect: [{step: 41, series: fc2.weight, severity: info}]
  - name: is quiet on the same numbers at another speed and cadence
    steps: 100
    every: 7
    series:
      loss: 1 / (1 + step)
      step_time: 2
      fc{layer}.weight: {elements: fixed_noise, layers: 4}
    baseline: *first
    expect: []
  - name: takes a NaN for a difference
    steps: 100
    series: {loss: "if(step == 9, nan, 1 / (1 + step))"}
    baseline: *first
    expect: [{step: 9}]
  - name: allows what it is told to
    params: {rtol: 0.01}
    steps: 100
    series: {loss: 1.001 / (1 + step)}
    baseline: *first
    expect: []
  - name: does not judge by seeds that differ themselves
    steps: 100
    series: {loss: noise}
    baseline: {runs: 2, steps: 100, series: {loss: noise}}
    expect: no_data
