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
  - name: fires on a GPU at 100% and low power once the losses stop
    steps: 700
    series:
      loss: if(step < 200, 1)
      utilization.memory [%]: {value: "if(step < 200, 40, 0)", devices: 1, has_steps: false}
      utilization.gpu [%]: {value: 100, devices: 1, has_steps: false}
      power.limit [W]: {value: 700, devices: 1, has_steps: false}
      power.draw [W]: {value: "if(step < 200, 600, 120) + noise", devices: 1, has_steps: false}
    expect: [{severity: critical, message: has read 100% for 301 s}]
  - name: fires on dcgm-exporter's readings alone, by the fall in power
    steps: 700
    series:
      DCGM_FI_DEV_GPU_UTIL: {value: 100, devices: 1, has_steps: false}
      DCGM_FI_DEV_POWER_USAGE: {value: "if(step < 200, 380, 85)", devices: 1, has_steps: false}
    expect: [{severity: critical}]
  - name: is quiet at low power while losses come
    steps: 700
    series:
      loss: 1
      utilization.memory [%]: {value: 0, devices: 1, has_steps: false}
      utilization.gpu [%]: {value: 100, devices: 1, has_steps: false}
      power.limit [W]: {value: 700, devices: 1, has_steps: false}
      power.draw [W]: {value: 120, devices: 1, has_steps: false}
    expect: []
  - name: is quiet on a light evaluation, which uses memory
    steps: 700
    series:
      loss: if(step < 200, 1)
      utilization.memory [%]: {value: 12, devices: 1, has_steps: false}
      utilization.gpu [%]: {value: 100, devices: 1, has_steps: false}
      power.limit [W]: {value: 700, devices: 1, has_steps: false}
      power.draw [W]: {value: "if(step < 200, 600, 200)", devices: 1, has_steps: false}
    expect: []
  - name: does not pass on a minute of a GPU's readings
    steps: 60
    series:
      utilization.gpu [%]: {value: 100, devices: 1, has_steps: false}
      power.draw [W]: {value: 600, devices: 1, has_steps: false}
    expect: no_data
