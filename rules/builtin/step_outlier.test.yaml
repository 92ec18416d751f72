rule: step_outlier
tests:
  - name: fires on a loader that stalls every eighth step
    steps: 300
    series:
      step_time: 0.2 + 0.005 * noise + if(step % 8 == 0, 1.5, 0)
    expect: [{severity: info, step: [100, 130]}]
  - name: is quiet on an evaluation in every tenth point
    steps: 1000
    series:
      step_time: 200 + 5 * noise + if(step % 10 == 0, 9000, 0)
    expect: []
  - name: is quiet on uneven batches and on a lasting change of pace
    steps: 2000
    series:
      step_time: exp(0.4 * noise) * if(step > 1000, 5, 1)
    expect: []
