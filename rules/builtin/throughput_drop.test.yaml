rule: throughput_drop
tests:
  - name: fires once on a lasting slowdown
    steps: 3000
    series:
      step_time: if(step < 300, 0.1, 0.25) * (1 + 0.03 * noise)
    expect: [{step: [305, 325], resolved: false}]
  - name: ends when the speed is back
    steps: 3000
    series:
      tokens_per_second: if(step > 300 and step < 1500, 400, 1000) * (1 + 0.03 * noise)
    expect: [{resolved: true}]
  - name: fires within 30 epochs
    steps: 30
    series:
      samples_per_sec: if(step < 18, 1000, 400) * (1 + 0.03 * noise)
    expect: [{step: 24}]
  - name: is quiet on evaluations and checkpoints
    steps: 3000
    series:
      step_time: if(step % 100 < 3, 5, 0.1) * (1 + 0.03 * noise)
    expect: []
  - name: is quiet on a small slowdown
    steps: 1000
    series:
      step_time: if(step < 300, 0.1, 0.12) * (1 + 0.03 * noise)
    expect: []
  - name: is quiet on batches of very different lengths
    steps: 20000
    series:
      step_time: exp(0.5 * noise)
    expect: []
  - name: is quiet on a larger batch at the same rate
    steps: 600
    series:
      step_time: if(step < 300, 0.1, 0.2)
      tokens_per_second: 1000 + noise
    expect: []
