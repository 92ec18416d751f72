rule: loss_spike
tests:
  - name: fires on four bad batches
    steps: 600
    series:
      loss: 2 + 0.02 * noise + if(step >= 300 and step < 304, 4, 0)
    expect: [{step: 300, severity: info}, {step: 302, severity: warning, resolved: true}]
  - name: fires at once on a huge jump
    steps: 600
    series:
      loss: if(step == 300, 1e-1, 1e-4 * (1 + 0.05 * noise))
    expect: [{step: 300, severity: warning}]
  - name: fires on a negative loss
    steps: 600
    series:
      loss: -2 + 0.02 * noise + if(step >= 300 and step < 304, 4, 0)
    expect: [{severity: info}, {step: 302, severity: warning}]
  - name: only notes one bad batch
    steps: 600
    series:
      loss: 2 + 0.02 * noise + if(step == 300, 2, 0)
    expect: [{step: 300, severity: info}]
  - name: raises one alert for spikes that come close together
    steps: 600
    series:
      loss: 2 + 0.02 * noise + if(step > 300 and step % 50 == 0, 50, 0)
    expect: [{step: 350}]
  - name: is quiet on a small bump
    steps: 600
    series:
      loss: 2 + 0.02 * noise + if(step >= 300 and step < 304, 0.5, 0)
    expect: []
  - name: is quiet on tiny batches
    steps: 5000
    series:
      loss: 0.1 * exp(1.5 * noise)
    expect: []
  - name: is quiet on a jump from nearly zero
    steps: 600
    series:
      loss: (1e-5 + exp(-step / 20)) * (1 + 0.05 * noise) + if(step > 500 and step < 505, 0.01, 0)
    expect: []
  - name: is quiet on a fresh start
    steps: [[0, 400], [0, 400]]
    series:
      loss: (0.3 + 2 * exp(-step / 60)) * (1 + 0.03 * noise)
    expect: []
  - name: leaves an infinite loss to non_finite
    steps: 600
    series:
      loss: if(step == 300, inf, 2 + 0.02 * noise)
    expect: []
  - name: sees four bad batches late in a long run
    steps: 100000
    series:
      loss: 2 + 0.02 * noise + if(step >= 90000 and step < 90004, 4, 0)
    expect: [{step: 90000, severity: info}, {step: 90002, severity: warning, resolved: true}]
