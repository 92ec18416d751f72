rule: learning_rate_zero
tests:
  - name: fires on a schedule that ends early
    steps: 600
    series:
      lr: 1e-3 * greatest(1 - step / 120, 0)
    expect: [{step: 149}]
  - name: fires within 25 epochs
    steps: 25
    series:
      lr: 0.1 * greatest(1 - step / 8, 0)
    expect: [{step: 12}]
  - name: fires on a rate that was always zero
    steps: 600
    series:
      lr: 0
      loss: 2 + 0.1 * noise
    expect: [{step: 150}]
  - name: is quiet on a warm-up and a decay to zero
    steps: 601
    series:
      lr: 1e-3 * least(greatest(step - 5, 0) / 100, (600 - step) / 500)
    expect: []
  - name: is quiet on one frozen group
    steps: 600
    series:
      lr/pg0: 0
      lr/pg1: 1e-3
    expect: []
  - name: is quiet on a rate that is rounded to zero at its end
    steps: 2000
    series:
      lr: round(10 * (1 - step / 2000)) / 1e4
    expect: []
  - name: is quiet on a rate that is always rounded to zero
    steps: 600
    series:
      lr: 0
      loss: (0.3 + 2 * exp(-step / 60)) * (1 + 0.03 * noise)
    expect: []
