rule: loss_scale_collapse
tests:
  - name: fires on a scale that keeps halving
    steps: 600
    series:
      loss_scale: 65536 / 2 ** greatest(step - 300, 0)
    expect: [{step: 308, resolved: false}]
  - name: fires on a coarse log
    steps: 5000
    every: 500
    series:
      loss_scale: if(step < 3000, 65536, 64)
    expect: [{step: 3000}]
  - name: fires on a first descent that never ends
    steps: 40
    series:
      loss_scale: 65536 / 2 ** step
    expect: [{step: 16}]
  - name: is quiet on the first descent
    steps: 600
    series:
      loss_scale: 2 ** greatest(32 - floor(step / 2), 14)
    expect: []
  - name: is quiet on the first descent in a coarse log
    steps: 2000
    every: 100
    series:
      loss_scale: if(step == 0, 2 ** 32, 4096)
    expect: []
  - name: is quiet on a sawtooth at a low scale
    steps: 2000
    series:
      loss_scale: if(step == 0, 128, 2 ** (floor(step / 100) % 4 - 1))
    expect: []
  - name: is quiet on a constant 1
    steps: 600
    series:
      loss_scale: 1
    expect: []
