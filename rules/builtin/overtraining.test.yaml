rule: overtraining
tests:
  - name: notes a long wait for a new best
    steps: 60
    series:
      val_loss: 1 + greatest(10 - step, 0)
    expect: [{step: [20, 22], severity: info}]
  - name: is quiet on slow progress
    steps: 200
    series:
      val_loss: 1 - step / 4000
    expect: []
  - name: is quiet on a short wait late in the run
    steps: 100
    series:
      val_loss: 1 + greatest(70 - step, 0)
    expect: []
