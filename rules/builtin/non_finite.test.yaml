rule: non_finite
tests:
  - name: fires on an infinite output of an operation
    series:
      "eager/RealDiv:0": {elements: "if(step == 2, inf, 1)", collections: [op_outputs]}
    steps: 4
    expect: [{step: 2, severity: critical, message: first output to hold infinite values}]
  - name: fires at once on loss
    steps: 20
    series:
      loss: if(step == 7, nan, 1)
    expect: [{step: 7, severity: critical}]
  - name: fires at once on val/loss
    steps: 20
    series:
      val/loss: if(step == 7, nan, 1)
    expect: [{step: 7, severity: critical}]
  - name: fires at once on loss_box
    steps: 20
    series:
      loss_box: if(step == 7, nan, 1)
    expect: [{step: 7, severity: critical}]
  - name: fires at once on weight_norm
    steps: 20
    series:
      weight_norm: if(step == 7, nan, 1)
    expect: [{step: 7, severity: critical}]
  - name: fires at once on weights/fc1/mean
    steps: 20
    series:
      weights/fc1/mean: if(step == 7, nan, 1)
    expect: [{step: 7, severity: critical}]
  - name: is quiet on steps that a loss scaler skips
    steps: 600
    series:
      loss: 1
      loss_scale: 1024
      grad_norm: if(step < 17 or step % 100 < 2, nan, 1)
    expect: []
  - name: is quiet on skipped steps where the scale is not logged
    steps: 600
    series:
      loss: 1
      grad_norm: if(step < 17 or step % 100 < 2, nan, 1)
    expect: []
  - name: fires on gradients that stay bad
    steps: 600
    series:
      grad_norm: if(step >= 300, nan, 1)
      loss_scale: 8
    expect: [{step: 304}]
  - name: needs fewer saves that lie far apart
    steps: 600
    every: 100
    series:
      grad_norm: if(step >= 300, nan, 1)
    expect: [{step: 500}]
  - name: fires on gradients that never settle
    steps: 600
    series:
      grad_norm: nan
    expect: [{step: 34}]
  - name: fires at once where the scale is at its floor
    steps: 600
    series:
      loss_scale: 1
      grad_norm: if(step >= 300, nan, 1)
    expect: [{step: 300}]
  - name: fires on gradients that keep going bad
    steps: 600
    series:
      grad_norm: if(step % 4 == 3, nan, 1)
    expect: [{step: 199}]
  - name: never passes gradients that were never finite
    series:
      grad_norm: [NaN, NaN, NaN]
    expect: no_data
  - name: is quiet on scores, and on what was never a number
    steps: 600
    series:
      bbox/APs: if(step > 5, nan, 1)
      val/iou_class_3: if(step > 5, nan, 1)
      losses/explained_variance: if(step > 5, nan, 1)
      valid_best_loss: inf
      mystery: nan
    expect: []
  - name: warns of any scalar that stops being a number
    steps: 600
    series:
      mystery: if(step > 5, nan, 1)
    expect: [{step: 10, severity: warning}]
  - name: allows a mask in activations, but no NaN
    steps: 2
    series:
      attention_output_0: {elements: "if(index > 0, 1, if(step == 0, -inf, nan))"}
    expect: [{step: 1}]
  - name: follows from a divergence
    steps: 600
    rule: [non_finite, loss_divergence]
    series:
      loss: if(step < 300, 2 + 0.02 * noise, if(step < 400, exp((step - 290) / 10), nan))
    expect: [loss_divergence, {rule: non_finite, step: 400, caused_by: loss_divergence}]
