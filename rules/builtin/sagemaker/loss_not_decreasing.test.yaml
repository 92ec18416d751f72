rule: sagemaker/loss_not_decreasing
tests:
  - name: fires when the loss levels off
    steps: 100
    series:
      loss: greatest(2 - step / 50, 1)
    expect: [{step: 60}]
  - name: fires on a rise of over 5%
    every: 10
    series:
      loss: [2, 1, 1.06]
    expect: [{step: 20}]
  - name: is quiet on a fall of 0.2% and a rise of 4%
    every: 10
    series:
      loss: [1, 0.998, 1.038]
    expect: []
  - name: judges only the named series without the collection
    params: {use_losses_collection: false, tensor_regex: [objective], mode: TRAIN}
    steps: 50
    series: {loss: 1, objective: 2 - step / 50}
    expect: []
