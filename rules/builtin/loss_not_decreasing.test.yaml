rule: loss_not_decreasing
tests:
  - name: fires on a loss that never falls
    steps: 600
    series:
      loss: 2.3 + 0.01 * noise
    expect: [{step: 400, message: has not fallen}]
  - name: fires on a negative loss too
    steps: 600
    series:
      loss: -5 + 0.02 * noise
    expect: [{step: 400}]
  - name: fires within 25 epochs
    steps: 25
    series:
      loss: 0.69 + 0.001 * noise
      val_loss: 0.69 + 0.003 * noise
    expect: [{step: 19}]
  - name: fires on a noisy loss where validation stands still
    steps: 2000
    every: 40
    series:
      loss: 1e12 * exp(0.3 * noise)
      val_loss: 1e12 - 1000 * step
    expect: [{series: val_loss}]
  - name: fires on a noisy loss where validation only jitters
    steps: 600
    series:
      loss: exp(0.2 * noise)
      val_loss: {value: 1 + 0.003 * noise, every: 50}
    expect: [{series: loss}]
  - name: fires on a loss that freezes
    steps: 100
    series:
      loss: if(step < 30, 3 - step / 20 + 0.1 * noise, 1)
    expect: [{step: 50, message: frozen}]
  - name: ends when the loss leaves its plateau
    steps: 1500
    series:
      loss: 2.3 - greatest(step - 700, 0) / 500 + 0.01 * noise
    expect: [{step: 400, resolved: true}]
  - name: is quiet on a long plateau after learning
    steps: 5000
    series:
      loss: (0.3 + 2 * exp(-step / 60)) * (1 + 0.03 * noise)
    expect: []
  - name: is quiet on a slow fall
    steps: 3000
    series:
      loss: 2 - step / 4000 + 0.02 * noise
    expect: []
  - name: is quiet on a fall within the first points
    steps: 2000
    series:
      loss: 1 + exp(-step) + 0.03 * noise
    expect: []
  - name: is quiet while the rate warms up
    steps: 1000
    series:
      lr: step / 1e6
      loss: 2.3 + 0.01 * noise
    expect: []
  - name: is quiet on a log that starts mid-run
    steps: [[90000, 92000]]
    series:
      loss: 2 + 0.02 * noise
    expect: []
  - name: is quiet on a loss that converges to a constant
    steps: 600
    series:
      loss: 0.5 + exp(-step / 10)
    expect: []
  - name: is quiet on a loss that is rounded to a constant
    steps: 600
    series:
      loss: round(100 * (0.2 + exp(-step / 20))) / 100
    expect: []
  - name: is quiet on a value that is repeated for an epoch
    steps: 2000
    series:
      loss: 1 + 1 / (1 + floor(step / 100))
    expect: []
  - name: is quiet on one part that stands still
    steps: 600
    series:
      loss_box: (0.3 + 2 * exp(-step / 60)) * (1 + 0.03 * noise)
      loss_mask: 0.7 + 0.003 * noise
    expect: []
  - name: does not judge a GAN
    steps: 600
    series:
      loss_G: 0.7 + 0.003 * noise
      loss_D: 1.4 + 0.003 * noise
    expect: no_data
  - name: does not judge reinforcement learning
    steps: 600
    series:
      episode_reward: step
      loss: 0.7 + 0.003 * noise
    expect: no_data
