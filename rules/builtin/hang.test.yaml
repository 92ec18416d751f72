rule: hang
tests:
  - name: fires after five minutes
    steps: 1000
    series:
      clock/longest_pause: 20
      clock/has_evaluated: 1
      clock/steps_behind: 0
      clock/seconds_without_step: step
    expect: [{step: 301, severity: critical}]
  - name: fires once for each stall
    steps: 1000
    series:
      clock/longest_pause: 20
      clock/has_evaluated: 1
      clock/seconds_without_step: step % 400
    expect: [{step: 301, resolved: true}, {step: 701, resolved: true}]
  - name: gives a job longer before its first evaluation
    steps: 1000
    series:
      clock/longest_pause: 20
      clock/has_evaluated: 0
      clock/seconds_without_step: step
    expect: [{step: 901}]
  - name: gives a job longer while its pace is unknown
    steps: 4000
    series:
      clock/has_evaluated: 0
      clock/seconds_without_step: step
    expect: [{step: 3601}]
  - name: only notes a job whose schedule has run out
    steps: 1000
    series:
      clock/longest_pause: 20
      clock/has_evaluated: 1
      clock/learning_rate_share: 0
      clock/seconds_without_step: step
    expect: [{severity: info}]
  - name: is quiet on a job that has long pauses
    steps: 2900
    series:
      clock/longest_pause: 600
      clock/has_evaluated: 1
      clock/seconds_without_step: step
    expect: []
