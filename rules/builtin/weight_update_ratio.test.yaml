rule: weight_update_ratio
tests:
  - name: fires on weights that are thrown about
    steps: 60
    series:
      fc.weight: {elements: fixed_noise + 0.2 * noise}
    expect: [{severity: warning, step: [38, 42]}]
  - name: gives notice of weights that hardly move
    steps: 3000
    every: 500
    series:
      fc.weight: {elements: fixed_noise * (1 + 1e-9 * step)}
    expect: [{severity: info}]
  - name: is quiet on brisk, frozen and zero-initialised weights
    steps: 100
    series:
      fc.weight: {elements: fixed_noise + 0.05 * noise}
      frozen.weight: {elements: fixed_noise}
      lora_B.weight: {elements: 1e-4 * step * fixed_noise}
    expect: []
  - name: fires on a ratio that the hook measured
    steps: 500
    every: 100
    series:
      update_ratio/fc.weight: 0.3
    expect: [{severity: warning, step: 300}]
  - name: is quiet on usual ratios, those of biases, and a weight's norm
    steps: 500
    every: 100
    series:
      update_ratio/fc.weight: 0.002
      update_ratio/fc.bias: 0.3
      weight_norm/fc.weight: 5 + step
    expect: []
