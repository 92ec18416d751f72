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
  - name: fires on one slow step of a profile
    steps: 8
    series: {profile/step_time: "if(step == 5, 0.5, 0.1) + 0.001 * noise"}
    expect: [{step: 5, severity: info}]
  - name: is quiet on a profile's slow first step
    steps: 8
    series: {profile/step_time: "if(step == 0, 0.5, 0.1) + 0.001 * noise"}
    expect: []
