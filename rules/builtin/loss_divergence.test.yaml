rule: loss_divergence
tests:
  - name: fires on a slow rise
    steps: 1500
    series:
      loss: (1 + exp(-step / 60)) * (1 + 0.03 * noise) + greatest(step - 600, 0) / 300
    expect: [{step: [750, 900], resolved: false}]
  - name: fires within 25 epochs
    steps: 25
    series:
      loss: if(step < 12, 0.3 + exp(-step / 2), 2.3) * (1 + 0.01 * noise)
    expect: [{step: [16, 19]}]
  - name: fires on a negative loss that returns to zero
    steps: 600
    series:
      loss: if(step < 400, -10 + 10 * exp(-step / 30), 0) + 0.1 * noise
    expect: [{step: [420, 440]}]
  - name: fires on a coarse log
    steps: 40000
    every: 500
    series:
      loss: if(step < 30000, 2 + 8 * exp(-step / 1000), 7) + 0.02 * noise
    expect: [{step: [31000, 33000]}]
  - name: ends when the loss is back
    steps: 1000
    series:
      loss: if(step > 400 and step < 500, 6, 2) + 0.02 * noise
    expect: [{resolved: true}]
  - name: is quiet on a short spike
    steps: 600
    series:
      loss: if(step > 400 and step < 410, 9, 2) + 0.02 * noise
    expect: []
  - name: is quiet on restarts of the schedule
    steps: 2000
    series:
      loss: (0.05 + 2 * exp(-step / 30) + 0.3 * exp(-(step % 500) / 150)) * (1 + 0.05 * noise)
    expect: []
  - name: is quiet on a KL term that rises
    steps: 600
    series:
      recon_loss: (0.3 + 2 * exp(-step / 60)) * (1 + 0.03 * noise)
      kl_loss: step / 30
    expect: []
  - name: is quiet on a part where the total falls
    steps: 600
    series:
      loss_depth: 1 + step / 30
      loss: (0.3 + 2 * exp(-step / 60)) * (1 + 0.03 * noise)
    expect: []
  - name: is quiet on a job that resumes from an earlier step
    steps: [[0, 400], [20, 600]]
    series:
      loss: (0.3 + 2 * exp(-step / 60)) * (1 + 0.03 * noise)
    expect: []
  - name: fires at once late in a long run
    steps: 100000
    series:
      loss: if(step < 90000, 2, 6) + 0.02 * noise
    expect: [{step: [90000, 90035]}]
