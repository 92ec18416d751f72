rule: unchanged_tensor
tests:
  - name: fires on a layer that the optimizer lacks
    steps: 600
    every: 50
    series:
      fc1.weight: {elements: fixed_noise + step / 1000, histogram: true}
      fc1.weight/grad: {elements: 0.01 * noise, histogram: true}
      fc2.weight: {elements: fixed_noise, histogram: true}
      fc2.weight/grad: {elements: 0.01 * noise, histogram: true}
    expect: [{step: 100, series: fc2.weight, severity: warning}]
  - name: fires on norms
    steps: 600
    every: 50
    series:
      weight_norm/fc1: 3 + step / 1000
      weight_norm/fc2: 3
      "grad_norm/fc{layer}": {value: 0.1, layers: 3}
    expect: [{step: 100, series: weight_norm/fc2}]
  - name: fires where no step is ever taken
    steps: 1000
    every: 50
    series:
      fc1.weight: {elements: fixed_noise}
      fc1.weight/grad: {elements: 0.01 * noise, histogram: true}
    expect: [{step: 500, severity: warning}]
  - name: only notes checkpoints that are all the same
    steps: 3000
    every: 500
    series:
      fc1.weight: {elements: fixed_noise}
    expect: [{step: 1000, severity: info}]
  - name: is quiet on a frozen layer
    steps: 600
    every: 50
    series:
      fc1.weight: {elements: fixed_noise + step / 1000, histogram: true}
      fc1.weight/grad: {elements: 0.01 * noise, histogram: true}
      fc2.weight: {elements: fixed_noise, histogram: true}
    expect: []
  - name: is quiet on a layer that is frozen later
    steps: 600
    every: 50
    series:
      fc1.weight: {elements: fixed_noise + step / 1000, histogram: true}
      fc2.weight: {elements: "fixed_noise + least(step, 200) / 1000", histogram: true}
      fc2.weight/grad: {elements: "if(step <= 200, noise)", histogram: true}
    expect: []
  - name: is quiet while gradients accumulate
    steps: 400
    series:
      fc1.weight: {elements: fixed_noise + floor(step / 64), histogram: true}
      fc1.weight/grad: {elements: 0.01 * noise, histogram: true}
    expect: []
  - name: is quiet on a scale that bfloat16 cannot move
    steps: 600
    every: 50
    series:
      fc1.weight: {elements: fixed_noise + step / 1000, histogram: true}
      norm.weight: {elements: 1, dtype: bfloat16}
      norm.weight/grad: {elements: 0.01 * noise, histogram: true}
    expect: []
