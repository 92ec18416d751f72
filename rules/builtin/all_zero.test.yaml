rule: all_zero
tests:
  - name: fires on a layer that is cut off
    steps: 600
    every: 25
    series:
      gradients/conv1.weight: {elements: "if(step < 200, noise, 0)", histogram: true}
      gradients/fc.weight: {elements: noise, histogram: true}
    expect: [{step: 250, severity: warning, series: gradients/conv1.weight}]
  - name: fires on a norm
    steps: 600
    series:
      grad_norm/conv1: if(step < 200, 1, 0)
    expect: [{step: 250}]
  - name: takes a percentage for full tensors
    steps: 600
    every: 25
    params: {threshold: 90}
    series:
      gradients/embed: {elements: "if(step < 200 or index < 5, noise, 0)"}
    expect: [{step: 250}]
  - name: only notes a gradient that was always zero
    steps: 600
    every: 25
    series:
      gradients/unused: {elements: 0, histogram: true}
    expect: [{severity: info}]
  - name: is quiet on the first steps behind a layer that starts at zero
    steps: 200
    series:
      gradients/fc1: {elements: "if(step < 5, 0, noise)", histogram: true}
    expect: []
  - name: is quiet on a perfect fit
    steps: 600
    series:
      loss: greatest(1 - step / 200, 0)
      grad_norm: if(step < 200, 1, 0)
    expect: []
