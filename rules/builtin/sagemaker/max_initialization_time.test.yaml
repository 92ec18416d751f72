rule: sagemaker/max_initialization_time
tests:
  - name: fires when the time is up
    steps: 4000
    series:
      clock/seconds_before_first_step: step
    expect: [{step: 1201}]
  - name: is quiet on a slow start
    steps: 4000
    series:
      clock/seconds_before_first_step: if(step < 1200, step, 0)
    expect: []
