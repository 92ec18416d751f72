rule: loss_zero
tests:
  - name: fires on a sudden zero
    steps: 600
    series:
      loss: if(step < 300, 2 + 0.1 * noise, 0)
    expect: [{step: 302, message: is exactly 0}]
  - name: fires on a loss that was never anything else
    steps: 100
    every: 10
    series:
      loss: 0
    expect: [{step: 20}]
  - name: fires on a leak
    steps: 600
    series:
      loss: if(step < 300, 2, 0.003) * (1 + 0.05 * noise)
    expect: [{step: 302, message: dropped}]
  - name: is quiet on a loss that rounds to zero by degrees
    steps: 600
    series:
      loss: round(1e4 * exp(-step / 30)) / 1e4
    expect: []
  - name: is quiet on fast learning at the start
    steps: 600
    series:
      loss: 1e-6 + 10 ** (-step)
    expect: []
  - name: is quiet on a hinge loss
    steps: 3000
    series:
      loss: if(uniform < step / 3000, 0, 0.3 * exp(0.3 * noise))
    expect: []
  - name: is quiet on an unused part
    steps: 600
    series:
      loss: (0.3 + 2 * exp(-step / 60)) * (1 + 0.03 * noise)
      loss_aux: 0
    expect: []
