rule: entropy_collapse
tests:
  - name: fires when entropy goes and nothing was learnt
    steps: 300
    series:
      reward: 0.2 + 0.02 * noise
      actor/entropy: 1.5 * exp(-step / 30)
    expect: [{severity: warning}]
  - name: reads the negative that Stable-Baselines3 logs, and only gives notice once the task is learnt
    steps: 600
    series:
      rollout/ep_rew_mean: least(20 + 5 * step, 500) + noise
      train/entropy_loss: -0.7 * exp(-step / 60)
    expect: [{severity: info}]
  - name: is quiet while the reward rises
    steps: 300
    series:
      reward: 0.2 + step / 400 + 0.02 * noise
      actor/entropy: 1.5 * exp(-step / 30)
    expect: []
  - name: is quiet on a fall to a fifth
    steps: 300
    series:
      reward: 0.2 + 0.02 * noise
      actor/entropy: 0.3 + 1.2 * exp(-step / 30)
    expect: []
  - name: does not pass without a reward
    steps: 300
    series:
      actor/entropy: 1.5
    expect: no_data
