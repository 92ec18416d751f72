rule: sagemaker/stalled_training
tests:
  - name: fires after half an hour
    steps: 2000
    series:
      clock/seconds_without_data: step
    expect: [{step: 1801}]
  - name: is quiet on a shorter pause
    steps: 4000
    series:
      clock/seconds_without_data: step % 1800
    expect: []
