rule: stalled_training
tests:
  - name: fires after half an hour
    steps: 2000
    series:
      clock/longest_pause: 20
      clock/seconds_without_data: step
    expect: [{step: 1801}]
  - name: is quiet on a job that logs once an hour
    steps: 7000
    series:
      clock/longest_pause: 3600
      clock/seconds_without_data: step
    expect: []
