rule: sagemaker/overfit
tests:
  - name: fires on a gap of 12%
    params: {start_step: 20}
    steps: 50
    series:
      loss: 1
      val_loss: {value: 1.12, every: 10}
    expect: [{step: 20}]
  - name: is quiet on a gap of 8%
    steps: 50
    series:
      loss: 1
      val_loss: {value: 1.08, every: 10}
    expect: []
