rule: sagemaker/step_outlier
tests:
  - name: fires at the eleventh slow step
    steps: 1200
    series:
      step_time: if(step % 100 == 99, 5, 1 + 0.1 * uniform)
    expect: [{step: 1099}]
  - name: is quiet on ten
    steps: 1050
    series:
      step_time: if(step % 100 == 99, 5, 1 + 0.1 * uniform)
    expect: []
