rule: sagemaker/overtraining
tests:
  - name: fires five saves after the training loss levels off
    steps: 30
    series:
      loss: greatest(2 - step / 10, 1)
    expect: [{step: 15}]
  - name: fires ten saves after the evaluation loss turns
    steps: 30
    series:
      loss: 4 - step / 10
      val_loss: 1 + abs(step - 10) / 10
    expect: [{step: 20, series: val_loss}]
  - name: is quiet on a slow fall
    steps: 30
    series: {loss: 2 - 0.003 * step, val_loss: 2 - 0.0015 * step}
    expect: []
