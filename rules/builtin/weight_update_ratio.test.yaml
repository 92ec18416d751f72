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
