rule: exploding_gradient
tests:
  - name: fires on bursts that hurt the loss
    steps: 600
    series:
      loss: if(step < 300, 1 + exp(-step / 30), 2) * (1 + 0.02 * noise)
      grad_norm: exp(0.2 * noise) * if(step >= 300 and step % 2 == 0, 100, 1)
    expect: [{step: 304, severity: warning}]
  - name: fires on a thousandfold norm where no loss is logged
    steps: 600
    series:
      grad_norm: exp(0.2 * noise) * if(step >= 300, 1000, 1)
    expect: [{step: 302, severity: warning}]
  - name: fires on one layer's histograms
    steps: 600
    series:
      loss: if(step < 300, 1 + exp(-step / 30), 2) * (1 + 0.02 * noise)
      gradients/rnn.weight:
        elements: noise * if(step >= 310, 10, 0.01)
        histogram: true
        every: 50
    expect: [{step: 400}]
  - name: only notes bursts that clipping absorbs
    steps: 600
    series:
      loss: 1 + exp(-step / 30) + 0.02 * noise
      grad_norm: exp(0.2 * noise) * if(step >= 300 and step < 310, 30, 1)
    expect: [{severity: info}]
  - name: is quiet on a model that leaves its plateau
    steps: 600
    series:
      loss: 2.3 - greatest(step - 200, 0) / 250
      grad_norm: exp(0.1 * noise) * if(step > 200, 50, 1)
    expect: []
  - name: is quiet on one large gradient
    steps: 600
    series:
      loss: if(step < 300, 1 + exp(-step / 30), 2) * (1 + 0.02 * noise)
      grad_norm: exp(0.2 * noise) * if(step == 310, 1000, 1)
    expect: []
  - name: is quiet on tiny batches
    steps: 5000
    series:
      loss: 0.1 * exp(noise)
      grad_norm: exp(1.5 * noise)
    expect: []
  - name: is quiet on steps that a loss scaler skips
    steps: 600
    series:
      grad_norm: if(step >= 300 and step < 304, inf, exp(0.2 * noise))
    expect: []
