rule: overfit
tests:
  - name: fires where validation turns up and training goes on down
    steps: 2000
    series:
      loss: 0.02 + 2 * exp(-step / 200)
      val_loss: {value: 0.5 + 2 * exp(-step / 100) + step / 2000 + 0.005 * noise, every: 50}
    expect: [{step: [700, 1400], severity: warning}]
  - name: fires within 30 epochs
    steps: 30
    series:
      loss: exp(-step / 6)
      val_loss: 0.4 + exp(-step / 2) + step / 40 + 0.005 * noise
    expect: [{step: [10, 22], severity: warning}]
  - name: only notes a modest rise at a steady accuracy
    steps: 2000
    series:
      loss: 0.02 + 2 * exp(-step / 200)
      val_acc: {value: 0.9, every: 50}
      val_loss: {value: 0.5 + 2 * exp(-step / 50) + step / 8000, every: 50}
    expect: [{severity: info}]
  - name: is quiet on a wide gap
    steps: 2000
    series:
      loss: 0.02 + 2 * exp(-step / 200)
      val_loss: {value: 1 + exp(-step / 100) + 0.01 * noise, every: 50}
    expect: []
  - name: is quiet on noisy validation
    steps: 500
    series:
      loss: 0.1 + exp(-step / 200)
      val_loss: 0.5 * exp(0.3 * abs(noise))
    expect: []
  - name: is quiet where both rise
    steps: 2000
    series:
      loss: 0.5 + 2 * exp(-step / 100) + step / 1000
      val_loss: {value: 0.6 + 2 * exp(-step / 100) + step / 1000, every: 50}
    expect: []
  - name: is quiet where one part of three rises
    steps: 60
    series:
      train/box_loss: exp(-step / 30)
      val/box_loss: 1 + exp(-step / 9)
      val/cls_loss: 1 + exp(-step / 9)
      val/obj_loss: 1 + exp(-step) + step / 30
    expect: []
