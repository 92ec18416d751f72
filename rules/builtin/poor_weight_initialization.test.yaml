rule: poor_weight_initialization
tests:
  - name: fires on activations that grow with depth
    steps: 600
    every: 50
    series:
      "activations/layer{layer}": {elements: noise * 8 ** layer, histogram: true, layers: 6}
    expect: [{step: 0, severity: warning}]
  - name: fires on large weights that saturate a layer
    steps: 600
    every: 50
    series:
      "weights/fc{layer}": {elements: 3 * fixed_noise, histogram: true, layers: 3}
      activations/tanh1: {elements: 1 - 2 / (exp(50 * noise) + 1), histogram: true}
    expect: [{step: 0, severity: warning}]
  - name: only notes large weights that do no visible harm
    steps: 600
    every: 50
    series:
      "weights/fc{layer}": {elements: fixed_noise, histogram: true, layers: 3}
      activations/relu1: {elements: "greatest(noise, 0)", histogram: true}
    expect: [{step: 0, severity: info}]
  - name: is quiet on a usual start
    steps: 600
    every: 50
    series:
      weights/embed: {elements: fixed_noise, histogram: true}
      "weights/fc{layer}": {elements: 0.1 * fixed_noise, histogram: true, layers: 3}
      "activations/layer{layer}": {elements: noise * 0.5 ** layer, histogram: true, layers: 6}
    expect: []
  - name: is quiet on a head that starts near zero
    steps: 600
    every: 50
    series:
      "activations/layer{layer}": {elements: noise, histogram: true, layers: 4}
      activations/head: {elements: 1e-5 * noise, histogram: true}
    expect: []
  - name: does not judge a log that starts later
    steps: [[500, 600]]
    every: 50
    series:
      "activations/layer{layer}": {elements: noise * 8 ** layer, histogram: true, layers: 6}
    expect: no_data
