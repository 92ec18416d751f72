rule: vanishing_gradient
tests:
  - name: fires on a layer far below the others
    steps: 600
    series:
      grad_norm/fc1: 1e-10
      grad_norm/fc2: 0.1
    expect: [{step: 20, series: grad_norm/fc1}]
  - name: fires on saves far apart
    steps: 2000
    every: 500
    series:
      grad_norm/fc1: 1e-10
      grad_norm/fc2: 0.1
    expect: [{step: 1000}]
  - name: fires on histograms
    steps: 300
    every: 50
    series:
      "gradients/fc{layer}.weight":
        elements: noise * 0.01 ** (5 - layer)
        histogram: true
        layers: 5
    expect: [{step: 100, series: gradients/fc0.weight}]
  - name: fires where all are tiny while the loss is high
    steps: 600
    series:
      loss: 2.3
      grad_norm: 1e-9
    expect: [{step: 20}]
  - name: is quiet on a model that has fitted its data
    steps: 600
    series:
      loss: exp(-step / 20)
      "grad_norm/fc{layer}": {value: exp(-step / 20), layers: 2}
    expect: []
  - name: is quiet on a bias, a frozen layer and a small gradient
    steps: 600
    series:
      grad_norm/conv.bias: 1e-10
      grad_norm/frozen: 0
      grad_norm/small: 1e-6
      grad_norm/head: 0.1
    expect: []
  - name: compares whole steps in a long run, also with a layer that comes late
    steps: 20000
    series:
      grad_norm/late: if(step > 15000, 5e-8)
      grad_norm/fc1: 1e-5
    expect: []
