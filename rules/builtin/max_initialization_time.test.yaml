rule: max_initialization_time
tests:
  - name: fires when the time is up
    steps: 4000
    series:
      clock/seconds_before_first_step: step
    expect: [{step: 3601}]
  - name: is quiet on a slow start
    steps: 4000
    series:
      clock/seconds_before_first_step: if(step < 3600, step, 0)
    expect: []
