rule: exploding_tensor
tests:
  - name: fires on weights that grow without bound
    steps: 600
    every: 50
    series:
      weights/fc1:
        elements: 0.05 * fixed_noise * 10 ** greatest(step / 50 - 4, 0)
        histogram: true
    expect: [{step: 500}]
  - name: is quiet on a bias that starts near zero
    steps: 600
    every: 50
    series:
      weights/adapter: {elements: fixed_noise * (1e-8 + step / 600), histogram: true}
    expect: []
  - name: is quiet on what was always large
    steps: 600
    every: 50
    series:
      activations/embed: {elements: 1e5 * noise, histogram: true}
    expect: []
